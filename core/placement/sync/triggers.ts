import { isDeepStrictEqual } from 'node:util'
import { fabricsOf, type Host, hosts } from '../../hosts/model.ts'
import { type Port, ports, type Segment, type Subnet, segments, subnets } from '../../network/model.ts'
import { rootKey } from '../../network/topology/topology.ts'
import { whenChanged } from '../../platform/config/changes.ts'
import { CONFIG_CACHE_MS } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import type { Change, Reaction, Sweep } from '../../platform/domain.ts'
import { subjectOf } from '../../platform/events/changes.ts'
import { batched, untilReadable } from '../../platform/events/reactions.ts'
import { byAny } from '../../platform/store/lookup.ts'
import { collect } from '../../platform/store/read.ts'
import { derivedId, type Resource } from '../../platform/store/resource.ts'
import { transact } from '../../platform/store/transaction.ts'
import { transactGetRows } from '../../platform/store/transactional-read.ts'
import { enqueue, type TaskType } from '../../platform/tasks/task.ts'
import { isSyncOn, placementSettings } from '../settings.ts'
import { requestSync, syncStates } from './queue.ts'
import { countsAsReserved } from './segment.ts'

const RESYNC_MS = 3600_000
const SEGMENTS_PER_RUN = 200

export const syncReaction: Reaction = batched({
  name: 'placement.sync',
  kinds: ['segment', 'subnet', 'port', 'host'],
  async reactAll(ctx, changes) {
    if (!isSyncOn(await placementSettings.read(ctx))) return
    await requestAll(ctx, await segmentsTouched(ctx, changes))
  },
})

/**
 * Syncs every segment when the settings change, and once an hour. That repairs drift that causes no event: a restored
 * Placement, or a compute host that Nova learnt of after Berth did.
 */
export const resyncSweep: Sweep = {
  name: 'placement.resync',
  async run(ctx) {
    const settings = await placementSettings.read(ctx)
    const on = isSyncOn(settings)
    const { auth_url, region_name, placement_url, nova_url } = settings
    const hour = Math.floor(ctx.clock.now() / RESYNC_MS)
    const round = JSON.stringify([auth_url, region_name, placement_url, nova_url, hour])
    await whenChanged(ctx, 'placement', { value: on ? derivedId(round) : 'off', initial: 'off' }, (tx) => {
      // The delay covers the events that an instance with the old settings skips.
      if (on) enqueue(tx, resyncTask, { subject: 'placement', input: { after: '' }, delayMs: CONFIG_CACHE_MS })
    })
  },
}

export const resyncTask: TaskType<{ readonly after: string }> = {
  type: 'placement.resync',
  async run(ctx, { subject, input }) {
    const [synced, all] = await Promise.all([collect(syncStates.all(ctx)), collect(subnets.all(ctx))])
    const ids = new Set([...synced.map(({ data }) => data.id), ...all.flatMap(({ data }) => providerOf(data))])
    const rest = [...ids].filter((id) => id > input.after).sort()
    const batch = rest.splice(0, SEGMENTS_PER_RUN)
    await requestAll(ctx, batch)
    const after = batch.at(-1)
    if (after && rest.length > 0) await transact(ctx, (tx) => enqueue(tx, resyncTask, { subject, input: { after } }))
  },
}

async function requestAll(ctx: Context, segmentIds: readonly string[]): Promise<void> {
  for (const id of new Set(segmentIds)) await requestSync(ctx, id)
}

async function segmentsTouched(ctx: Context, changes: readonly Change[]): Promise<string[]> {
  const of = <T extends Resource>(kind: string): Change<T>[] =>
    changes.filter((change) => change.kind === kind) as Change<T>[]
  const drains = of<Segment>('segment').filter(
    ({ before, after }) => before && after && before.drained !== after.drained,
  )
  const members = [...of<Subnet>('subnet').map(subjectOf), ...drains.map(subjectOf)]
  const networkIds = new Set(members.map(({ networkId }) => networkId))
  await Promise.all([
    untilReadable(ctx, ports, of<Port>('port'), ['subnet']),
    untilReadable(ctx, hosts, of<Host>('host'), ['fabric']),
    transactGetRows(ctx, [...networkIds].map(rootKey)),
  ])
  const subnetIds = of<Port>('port').flatMap((change) => difference(change, reservedBy).map(({ subnetId }) => subnetId))
  const fabrics = of<Host>('host').flatMap((change) =>
    difference(change, (host) => (host.enabled ? fabricsOf(host) : [])),
  )
  const entries = [...new Set(fabrics)].map((fabric) => ['fabric', fabric] as const)
  const reached = (await collect(byAny(ctx, segments, entries, {}))).map(({ data }) => data.id)
  return [
    ...drains.map((change) => subjectOf(change).id),
    ...of<Subnet>('subnet').flatMap(({ before, after }) =>
      [before, after].flatMap((subnet) => (subnet ? providerOf(subnet) : [])),
    ),
    ...(await subnets.getMany(ctx, subnetIds)).flatMap(({ data }) => providerOf(data)),
    // A segment that has no state yet gets one from its subnet's event, whose sync will see these hosts.
    ...(await syncStates.getMany(ctx, reached)).map(({ data }) => data.id),
  ]
}

function reservedBy(port: Port): Port['fixedIps'] {
  return countsAsReserved(port.deviceOwner) ? port.fixedIps : []
}

/** The segment that needs a provider for this subnet's sake, if any. */
function providerOf({ segmentId }: Subnet): string[] {
  return segmentId === null ? [] : [segmentId]
}

/** What a change added to a list, and what it took away. */
function difference<T extends Resource, Item>(
  { before, after }: Change<T>,
  list: (resource: T) => readonly Item[],
): Item[] {
  const [was, is] = [before ? list(before) : [], after ? list(after) : []]
  const without = (items: readonly Item[], others: readonly Item[]): Item[] =>
    items.filter((item) => !others.some((other) => isDeepStrictEqual(item, other)))
  return [...without(was, is), ...without(is, was)]
}
