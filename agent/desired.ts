import type { Follower } from '../client/follower.ts'
import type { DhcpLease, DhcpServer, HostDhcp } from '../client/hosts.ts'
import type { Plumbing } from '../client/services-types.ts'
import type { Storage } from '../client/shares.ts'
import type { BoundPort } from '../contract/native/bound-ports.ts'
import { joinPlumbing } from '../contract/native/feeds.ts'
import { type Security, tapsOf } from './desired-ports.ts'
import { type AgentOptions, digest } from './options.ts'

export interface ServedNetwork extends DhcpServer {
  readonly leases: readonly DhcpLease[]
}

/** What Berth last said that the host should have. A part is missing until Berth has answered for it once. */
export interface Desired {
  readonly dhcp?: { readonly servers: readonly ServedNetwork[]; readonly metadata: HostDhcp['metadata'] }
  readonly plumbing?: Pick<Plumbing, 'segments' | 'blocked_taps'>
  readonly storage?: Pick<Storage, 'servers' | 'forwarders'>
  readonly ports?: readonly BoundPort[]
  readonly security?: Security
  /** The other ends of VXLAN tunnels. */
  readonly peers?: readonly string[]
}

type Options = Pick<AgentOptions, 'host' | 'dhcp' | 'plugPorts'>
type Copies = Pick<Follower, 'values' | 'failures'>

/** The topics from which all that the host follows is reached. */
export function rootsOf({ host, dhcp, plugPorts }: Options): string[] {
  return [
    ...(dhcp ? [`dhcp/${host}`] : []),
    ...(plugPorts ? [`ports/${host}`] : []),
    `plumbing/${host}`,
    `storage/${host}`,
  ]
}

/** Puts the desired state together from the topics. What has not been read yet stays as it was in `last`. */
export function desiredOf(copies: Copies, last: Desired, options: Options): Desired {
  const { host } = options
  const peers = copies.values('peers', 'vxlan')?.filter(({ name }) => name !== host)
  return {
    dhcp: options.dhcp ? (dhcpOf(copies, last.dhcp, host) ?? last.dhcp) : { servers: [], metadata: null },
    ...tapsOf(copies, plumbingOf(copies, host) ?? last.plumbing, last, options),
    storage: storageOf(copies, host) ?? last.storage,
    peers: peers?.map((peer) => peer.tunnel_ip) ?? last.peers,
  }
}

function dhcpOf(copies: Copies, last: Desired['dhcp'], host: string): Desired['dhcp'] {
  const servers = copies.values('dhcp', host)?.map((server): ServedNetwork => {
    const served = new Set(server.subnets.map(({ id }) => id))
    const lists = [...served].map((id) => copies.values('leases', id))
    const leases = lists.every((list) => list !== undefined)
      ? [...new Map(lists.flat().map((lease) => [lease.port_id, lease])).values()]
          .map((lease) => ({ ...lease, fixed_ips: lease.fixed_ips.filter((ip) => served.has(ip.subnet_id)) }))
          .sort((a, b) => (a.port_id < b.port_id ? -1 : 1))
      : (last?.servers.find(({ id }) => id === server.id)?.leases ?? [])
    return { ...server, leases, leases_version: digest(leases, 16) }
  })
  const proxies = servers?.length ? copies.values('metadata', host) : []
  return servers && { servers, metadata: (proxies ? proxies[0] : last?.metadata) ?? null }
}

function plumbingOf(copies: Copies, host: string): Desired['plumbing'] {
  const pieces = copies.values('plumbing', host)
  if (!pieces) return undefined
  const { segments, blocked_taps } = joinPlumbing(host, pieces)
  const routed = segments.map((segment) => {
    if (!segment.gateway) return segment
    const floating = copies.values('floating', segment.network_id)
    return floating && { ...segment, gateway: { ...segment.gateway, floating: [...floating] } }
  })
  // Joining again leaves an address that has just moved between two networks in one of them.
  const whole = routed.every((segment) => segment !== undefined)
  return whole
    ? { segments: joinPlumbing(host, [{ segments: routed, blocked_taps }]).segments, blocked_taps }
    : undefined
}

function storageOf(copies: Copies, host: string): Desired['storage'] {
  const pieces = copies.values('storage', host)
  if (!pieces) return undefined
  const servers = pieces
    .flatMap((piece) => piece.servers)
    .map((server) => {
      const exports = copies.values('exports', server.id)
      return exports && { ...server, exports: [...exports] }
    })
  const forwarders = pieces.flatMap((piece) => piece.forwarders)
  return servers.every((server) => server !== undefined) ? { servers, forwarders } : undefined
}
