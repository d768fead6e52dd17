import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import { inventories } from '../../network/allocation/inventory.ts'
import { type Gauge, gaugeKey } from '../../network/history/utilization.ts'
import { type Network, type Segment, type Subnet, subnets } from '../../network/model.ts'
import { findTopologies, type Topology } from '../../network/topology/topology.ts'
import { type Context, nearDeadline, perInstance } from '../../platform/context.ts'
import { collect, getRows } from '../../platform/store/read.ts'

// Measuring a subnet reads up to 64 items. Its gauge is rewritten whenever addresses come or go, so an instance keeps
// each measurement for as long as the gauge is unchanged.

export interface Fill {
  readonly network: Network
  readonly segment: Segment | undefined
  readonly subnet: Subnet
  /** The size of its pools, and what is left of them. */
  readonly total: bigint
  readonly free: bigint
  readonly drained: boolean
}

/** For a subnet that has no gauge, or is too large for one to follow. */
const UNGAUGED_MS = 600_000

const measured = perInstance(
  () => new LRUCache<string, { version: string; total: bigint; free: bigint }>({ max: 50_000 }),
)

/** Every subnet, but for those that there was no time to measure. The next call goes on with them. */
export async function fills(ctx: Context): Promise<{ fills: Fill[]; unmeasured: number }> {
  const networkIds = (await collect(subnets.all(ctx))).map(({ data }) => data.networkId)
  const topologies = [...(await findTopologies(ctx, networkIds)).values()]
  const all = topologies.flatMap((topology) => topology.subnets)
  const gauges = await getRows<Gauge>(
    ctx,
    all.map(({ id }) => gaugeKey(id)),
  )
  const versions = new Map(
    all.map((subnet, n) => {
      const change = gauges[n]?.data.margin ? gauges[n].stamp : Math.floor(ctx.clock.now() / UNGAUGED_MS)
      return [subnet.id, `${subnet.createdAt} ${subnet.revision} ${change}`]
    }),
  )
  await pMap(topologies, (topology) => measure(ctx, topology, versions), { concurrency: 4 })
  const found = topologies.flatMap(({ network, segments, subnets }) => {
    const byId = new Map(segments.map((segment) => [segment.id, segment]))
    return subnets.flatMap((subnet): Fill[] => {
      const { version, total = 0n, free = 0n } = measured(ctx).get(subnet.id) ?? {}
      const segment = byId.get(subnet.segmentId ?? '')
      const drained = subnet.drained || segment?.drained === true
      return version === versions.get(subnet.id) ? [{ network, segment, subnet, total, free, drained }] : []
    })
  })
  return { fills: found, unmeasured: all.length - found.length }
}

async function measure(ctx: Context, topology: Topology, versions: ReadonlyMap<string, string>): Promise<void> {
  const stale = topology.subnets.filter(({ id }) => measured(ctx).get(id)?.version !== versions.get(id))
  if (stale.length === 0 || nearDeadline(ctx)) return
  for (const [id, { total, free }] of await inventories(ctx, topology, stale)) {
    measured(ctx).set(id, { version: versions.get(id) ?? '', total, free })
  }
}

/** What automatic allocation draws from for one family: a segment's subnets, or those of a network that is not routed. */
export interface Supply extends Pick<Fill, 'network' | 'segment' | 'total' | 'free'> {
  readonly family: Subnet['family']
}

/** Drained subnets count for nothing. */
export function supplies(all: readonly Fill[]): Supply[] {
  const sums = new Map<string, Supply>()
  for (const { network, segment, subnet, total, free } of all.filter(({ drained }) => !drained)) {
    const key = `${segment?.id ?? network.id} ${subnet.family}`
    const sum = sums.get(key) ?? { network, segment, family: subnet.family, total: 0n, free: 0n }
    sums.set(key, { ...sum, total: sum.total + total, free: sum.free + free })
  }
  return [...sums.values()]
}
