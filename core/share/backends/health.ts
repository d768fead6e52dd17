import type { HostView } from '../../hosts/heartbeats.ts'

/** What keeps a storage host from serving any share. */
export function outageOf(name: string, host: HostView | undefined): string | undefined {
  if (!host?.alive) return `The agent of host ${name} is silent.`
  return host.problems.find(({ unit }) => ['host', 'share-dir', 'export ids'].includes(unit))?.reason
}

/** What keeps one of a host's share servers from serving. */
export function faultOf(serverId: string, name: string, host: HostView | undefined): string | undefined {
  return outageOf(name, host) ?? host?.problems.find(({ unit }) => unit === `share-${serverId}`)?.reason
}

/** The first fault of any of a host's share servers or shares. */
export function anyFaultOf(name: string, host: HostView | undefined): string | undefined {
  return outageOf(name, host) ?? host?.problems.find(({ unit }) => /^(share|forward|folder)\b/.test(unit))?.reason
}
