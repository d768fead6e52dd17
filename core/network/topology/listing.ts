import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { indexable, type Wanted } from '../../platform/store/lookup.ts'
import { collect, inBatches } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Network, networks, ownName } from '../model.ts'
import { findTopologies, type Topology } from './topology.ts'

const BATCH = 500
const TOPOLOGIES_HELD = 1000

/** Where the caller's own resources are listed: those with one of these names, or all of them. */
export function ownEntries(ctx: Context, names: Wanted): (readonly ['own_name' | 'project', string])[] {
  const { projectId } = ctx.caller
  if (!indexable(names)) return [['project', projectId]]
  return [...new Set(names)].map((name) => ['own_name', ownName({ projectId, name }) ?? ''])
}

/** Where the subnets or ports of the chosen shared networks are listed. */
export async function sharedEntries(
  ctx: Context,
  chosen: (network: Network) => boolean = () => true,
): Promise<(readonly ['network', string])[]> {
  const rows = await collect(networks.by(ctx, 'shared', 'true'))
  return rows.filter(({ data }) => data.shared && chosen(data)).map(({ data }) => ['network', data.id])
}

/** Pairs each resource with its network's topology, and leaves out those whose network has gone. */
export async function* withTopologies<T>(
  ctx: Context,
  rows: AsyncIterable<Row<T>>,
  networkOf: (resource: T) => string,
  { pageSize = BATCH }: Walk,
): AsyncGenerator<[T, Topology]> {
  const known = new Map<string, Topology>()
  for await (const batch of inBatches(rows, Math.min(pageSize, BATCH))) {
    if (known.size > TOPOLOGIES_HELD) known.clear()
    const unknown = batch.map(({ data }) => networkOf(data)).filter((id) => !known.has(id))
    for (const [id, topology] of await findTopologies(ctx, unknown)) known.set(id, topology)
    for (const { data } of batch) {
      const topology = known.get(networkOf(data))
      if (topology) yield [data, topology]
    }
  }
}
