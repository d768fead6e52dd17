import { hostReports } from '../network/ports/bindings/hosts.ts'
import type { Domain } from '../platform/domain.ts'
import { hostHealth, hosts } from './model.ts'
import { followHostTask, readReport } from './port-status.ts'
import { dhcpSettings } from './settings.ts'
import { silenceSweep } from './silence.ts'
import { boundPortTopic } from './topics/bound-ports.ts'
import { noticeReaction } from './topics/notices.ts'
import { peerTopic } from './topics/peers.ts'
import { configSignal, hostSignal, networkSignal, portSignal } from './topics/signals.ts'

export const hostsDomain: Domain = {
  collections: [hosts, hostHealth],
  settings: [dhcpSettings],
  tasks: [followHostTask],
  reactions: [boundPortTopic, peerTopic, hostSignal, networkSignal, portSignal, configSignal]
    .map(({ reaction }) => reaction)
    .concat(noticeReaction),
  sweeps: [silenceSweep],
  hooks: [hostReports.with(readReport)],
}
