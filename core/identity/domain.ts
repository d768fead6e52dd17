import type { Domain } from '../platform/domain.ts'
import { checkIdentity } from './check.ts'
import { credentials, projects, users } from './model.ts'
import { identitySettings } from './settings.ts'
import { tidyTask } from './tidy.ts'

export const identityDomain: Domain = {
  collections: [projects, users, credentials],
  tasks: [tidyTask],
  checks: { identity: checkIdentity },
  settings: [identitySettings],
}
