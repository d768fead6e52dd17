import { fabricOf, type Segment, segments } from '../network/model.ts'
import { getSegment } from '../network/segments/segments.ts'
import { withTopologies } from '../network/topology/listing.ts'
import { requireHostAccess, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { byAny } from '../platform/store/lookup.ts'
import type { Walk } from '../platform/store/shards.ts'
import { fabricsOf, type Host, hostsOn } from './model.ts'
import { requireHost } from './reports.ts'
import { tunnelHosts } from './topics/peers.ts'

/** The hosts that reach a segment, silent and disabled ones included, in order of name. */
export async function segmentHosts(ctx: Context, segmentId: string): Promise<Host[]> {
  requireRole(ctx, 'admin', "Listing a segment's hosts")
  return hostsOn(ctx, fabricOf(await getSegment(ctx, segmentId)))
}

/** The segments that a host reaches, in order of id. */
export async function* hostSegments(ctx: Context, name: string, walk: Walk = {}): AsyncGenerator<Segment> {
  if (!ctx.caller.observing) requireHostAccess(ctx, name, "Listing a host's segments")
  const fabrics = fabricsOf((await requireHost(ctx, name)).data).map((fabric) => ['fabric', fabric] as const)
  const rows = byAny(ctx, segments, fabrics, walk)
  for await (const [segment] of withTopologies(ctx, rows, ({ networkId }) => networkId, walk)) yield segment
}

/** The other hosts that share a tunnel type with this one. */
export async function* tunnelPeers(ctx: Context, name: string): AsyncGenerator<Host> {
  requireHostAccess(ctx, name, "Listing a host's tunnel peers")
  const { tunnelTypes } = (await requireHost(ctx, name)).data
  const seen = new Set([name])
  for (const type of tunnelTypes) {
    for await (const peer of tunnelHosts(ctx, type)) {
      if (!seen.has(peer.name)) yield peer
      seen.add(peer.name)
    }
  }
}
