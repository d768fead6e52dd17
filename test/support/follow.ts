import { desiredOf, rootsOf } from '../../agent/desired.ts'
import type { BerthClient } from '../../client/client.ts'
import { Follower } from '../../client/follower.ts'
import { type Api, agent } from './api.ts'

/**
 * Follows topics as a host's agent does. `sync()` sends heartbeats until nothing is left to read and every topic is
 * watched, and returns the updates that came. Run `settle(world)` first, since changes come by way of the stream.
 */
export function follow(api: Api, host: string, roots = rootsOf({ host, dhcp: {} })) {
  const exchanges = []
  const link = { deliver: (_request, send) => send() }
  async function send(request) {
    const answer = await link.deliver(request, async () => (await api.client(agent(host))).hosts.sync(host, request))
    exchanges.push({ request, answer })
    return answer
  }
  const follower = new Follower({ roots, send, watch: true, now: () => api.world.runtime.clock.now() })
  return {
    follower,
    exchanges,
    /** Replace `deliver` to lose or change requests and answers. */
    link,
    values: follower.values.bind(follower),
    desired: () => comparable(desiredOf(follower, {}, { host, dhcp: {} })),
    async sync(heartbeat = {}) {
      const from = exchanges.length
      for (let round = 0; round < 3; round++) {
        await follower.sync({ host: {}, ...heartbeat })
        if (exchanges.at(-1).answer.topics.length === 0) break
      }
      return exchanges.slice(from).flatMap(({ answer }) => answer.topics)
    },
  }
}

/** What a host should have, by the routes that list each part whole. */
export async function fullRead(client: BerthClient, host: string) {
  const { servers, metadata } = await client.hosts.dhcp(host)
  const served = []
  for (const server of servers) served.push({ ...server, leases: await client.hosts.dhcpLeases(host, server.id) })
  return comparable({
    dhcp: { servers: served, metadata },
    plumbing: await client.services.plumbing(host),
    storage: await client.shares.storage(host),
    peers: (await client.hosts.peers(host)).flatMap((peer) =>
      peer.tunnel_types.includes('vxlan') ? peer.tunnel_ip : [],
    ),
  })
}

/** Without what differs between two ways to read the same state. Peers count only if the host has a tunnel to plug. */
export function comparable({ dhcp, plumbing, storage, peers }) {
  const parts = {
    dhcp: dhcp && { metadata: dhcp.metadata, servers: dhcp.servers.map(({ leases_version: _, ...server }) => server) },
    plumbing: plumbing && { segments: plumbing.segments, blocked_taps: [...plumbing.blocked_taps].sort() },
    storage: storage && { servers: storage.servers, forwarders: storage.forwarders },
  }
  const tunnels = JSON.stringify(parts).includes('"network_type":"vxlan"')
  return { ...parts, peers: tunnels ? [...(peers ?? [])].sort() : undefined }
}
