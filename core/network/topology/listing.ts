import type { Context } from '../../platform/context.ts'
import { grantedEntries } from '../../platform/rbac/grants.ts'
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

/** Where the subnets of the networks that are shared with the caller are listed. */
export async function sharedEntries(ctx: Context): Promise<(readonly ['network', string])[]> {
  const [open, granted] = await Promise.all([sharedWithAll(ctx), grantedEntries(ctx, 'network', 'access_as_shared')])
  return [...open.map(({ id }) => id), ...granted.map(([, id]) => id)].map((id) => ['network', id])
}

/** Where the ports of the networks that the caller shares with others are listed. */
export async function hostedEntries(ctx: Context): Promise<(readonly ['network', string])[]> {
  const { projectId } = ctx.caller
  const [open, granting] = await Promise.all([sharedWithAll(ctx), collect(networks.by(ctx, 'granting', projectId))])
  const own = [...open, ...granting.map(({ data }) => data)].filter((network) => network.projectId === projectId)
  return [...new Set(own.map(({ id }) => id))].map((id) => ['network', id])
}

async function sharedWithAll(ctx: Context): Promise<Network[]> {
  return (await collect(networks.by(ctx, 'shared', 'true'))).flatMap(({ data }) => (data.shared ? data : []))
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
