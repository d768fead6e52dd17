import { type Assignment, groups } from '../../dhcp/model.ts'
import { dhcpHostsOf } from '../../dhcp/pinning.ts'
import type { Context } from '../../platform/context.ts'
import { collect } from '../../platform/store/read.ts'

export interface AssignedServer extends Assignment {
  /** Null on a network that is not routed. */
  readonly segmentId: string | null
  readonly alive: boolean
}

/** A network's DHCP servers, each with the segment that it serves. For admins. */
export async function networkDhcpServers(ctx: Context, networkId: string): Promise<AssignedServer[]> {
  const living = new Set((await dhcpHostsOf(ctx, networkId)).filter((host) => host.alive).map((host) => host.name))
  return (await collect(groups.by(ctx, 'network', networkId))).flatMap(({ data: { segmentId, seats } }) =>
    seats.map(({ portId, host }) => ({ portId, host, segmentId, alive: host !== null && living.has(host) })),
  )
}
