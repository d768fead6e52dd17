import { hostReports } from '../network/ports/bindings/hosts.ts'
import type { Domain } from '../platform/domain.ts'
import { hosts } from './model.ts'
import { followHostTask, readReport } from './port-status.ts'
import { dhcpSettings } from './settings.ts'

export const hostsDomain: Domain = {
  collections: [hosts],
  settings: [dhcpSettings],
  tasks: [followHostTask],
  hooks: [hostReports.with(readReport)],
}
