import type { Domain } from '../platform/domain.ts'
import { checkIdentity } from './check.ts'
import { cleanUpTask } from './clean-up.ts'
import { credentials, projects, users } from './model.ts'
import { authTokenSettings } from './outside/settings.ts'
import { identitySettings } from './settings.ts'

export const identityDomain: Domain = {
  collections: [projects, users, credentials],
  tasks: [cleanUpTask],
  checks: { identity: checkIdentity },
  settings: [identitySettings, authTokenSettings],
}
