import { isAdmin, projectFor, requireOwner, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { idTaken, refusal } from '../platform/errors.ts'
import { charge } from '../platform/quota/usage.ts'
import { dropPolicies, grantedEntries } from '../platform/rbac/grants.ts'
import { sumOf } from '../platform/store/item.ts'
import { byAny, type Entries, narrowest, type Wanted } from '../platform/store/lookup.ts'
import { newResource, patched, requireRevision } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { defineCreator, type Identified } from '../platform/tasks/bulk.ts'
import { releaseSegmentation } from './allocation/segmentation.ts'
import { networkError } from './errors.ts'
import { type Network, networks, type Segment, segments } from './model.ts'
import { renumber } from './segments/segments.ts'
import { type SegmentSpec, wireSegment } from './segments/wiring.ts'
import { planFlags } from './sharing.ts'
import { retireNetworkTask } from './subnets/retirement.ts'
import { changeTopology } from './topology/change.ts'
import { TopologyEdit } from './topology/edit.ts'
import { ownEntries, withTopologies } from './topology/listing.ts'
import { chooseMtu } from './topology/mtu.ts'
import { canSeeNetwork, requireVisible, type Topology } from './topology/topology.ts'

export type NetworkChange = Partial<
  Pick<
    Network,
    'name' | 'description' | 'tags' | 'adminStateUp' | 'shared' | 'external' | 'mtu' | 'portSecurity' | 'dnsDomain'
  >
>

export interface NewNetwork extends NetworkChange, Partial<Pick<Network, 'id' | 'projectId' | 'zoneHints'>> {
  /** Without any, the network gets one segment from the project's ranges. */
  readonly segments?: readonly SegmentSpec[]
}

export interface NetworkFilter {
  readonly id?: Wanted
  readonly projectId?: Wanted
  readonly name?: Wanted
}

/** What fits in the transaction that creates the network. More can be added afterwards. */
const MAX_SEGMENTS_AT_CREATION = 18

export const networkCreator = defineCreator<NewNetwork, Topology, Network>({
  collection: networks,
  upgrade: (stored) => ({
    ...stored,
    network: networks.upgrade(stored.network),
    segments: stored.segments.map(segments.upgrade),
  }),
  limit: 100,
  groupSize: 1,
  revealSize: 1,
  commit: (ctx, group, finish) =>
    transact(ctx, async (tx) => {
      const results = await Promise.all(group.map(async (input) => (await planNetwork(tx, input)).stored))
      finish(tx, results)
      return results
    }),
  async reveal(ctx, staged) {
    for (const { data } of staged) {
      await changeTopology(ctx, data.id, (edit) => edit.network.bulkId && edit.revealNetwork())
    }
  },
  async erase(ctx, staged) {
    for (const { data } of staged) {
      await changeTopology(ctx, data.id, (edit) => {
        for (const segment of edit.stored.segments) {
          edit.segments.delete(segment.id, 'erase')
          releaseSegmentation(edit.tx, segment)
        }
        edit.deleteNetwork('erase')
        charge(edit.tx, data.projectId, 'network', -1)
      })
    }
  },
})

export const createNetwork = networkCreator.one
export const createNetworks = networkCreator.many

export async function planNetwork(tx: Transaction, input: Identified<NewNetwork>): Promise<TopologyEdit> {
  const { ctx } = tx
  const projectId = projectFor(ctx, input.projectId, 'Creating a network')
  if (input.shared || input.external) requireRole(ctx, 'admin', 'Creating a shared or external network')
  if (input.segments?.length) requireRole(ctx, 'admin', "Choosing a network's segments")
  const specs = input.segments?.length ? input.segments : [{}]
  if (specs.length > MAX_SEGMENTS_AT_CREATION) {
    const limit = `A network can be created with up to ${MAX_SEGMENTS_AT_CREATION} segments, not ${specs.length}.`
    throw refusal('too_large', `${limit} Add the others to it afterwards.`)
  }
  const wired: Segment[] = []
  for (const [n, spec] of specs.entries()) {
    const segment = await wireSegment(tx, { id: input.id, projectId }, wired, {
      ...spec,
      id: spec.id ?? ctx.random.uuid(),
    })
    // A millisecond apart, so that they are always shown in the order in which they were given.
    wired.push({ ...segment, createdAt: (wired[0]?.createdAt ?? segment.createdAt) + n })
  }
  const { name = '', description = '', tags = [], adminStateUp = true, shared = false, external = false } = input
  const mtu = await chooseMtu(ctx, { segments: wired, subnets: [] }, input.mtu)
  const network: Network = {
    ...newResource(ctx, input.id),
    ...{ projectId, name, description, tags, adminStateUp, shared, external, mtu },
    zoneHints: input.zoneHints ?? [],
    dnsDomain: input.dnsDomain ?? '',
    portSecurity: input.portSecurity === undefined ? true : input.portSecurity,
  }
  const row = networks.insert(tx, network, idTaken('network', input.id))
  const edit = new TopologyEdit(tx, { network: row, segments: [], subnets: [] })
  for (const segment of wired) edit.segments.add(segment, idTaken('segment', segment.id))
  edit.finish()
  charge(tx, projectId, 'network', 1)
  return edit
}

/** A `segmentationId` moves a network of one segment to another id of the same type. */
export function updateNetwork(
  ctx: Context,
  id: string,
  { segmentationId, ...change }: NetworkChange & { readonly segmentationId?: number },
  revision?: number,
): Promise<Topology> {
  return changeTopology(ctx, id, async (edit, visible) => {
    const topology = requireVisible(ctx, id, visible)
    const { network } = topology
    requireOwner(ctx, network, 'Changing a network')
    requireRevision(network, revision)
    if ([segmentationId, ...Object.values(change)].every((value) => value === undefined)) return topology
    const segments = segmentationId === undefined ? topology.segments : await renumber(edit, topology, segmentationId)
    const { shared, external, ...plain } = change
    const next = await planFlags(edit, patched(network, plain), { shared, external })
    edit.updateNetwork({ ...next, mtu: next.mtu === network.mtu ? next.mtu : await chooseMtu(ctx, topology, next.mtu) })
    return { ...topology, segments, network: edit.network.data }
  })
}

/** The network is gone for every reader once this is accepted. Its subnets, segments and DHCP ports go with it. */
export function deleteNetwork(ctx: Context, id: string, revision?: number): Promise<void> {
  return changeTopology(ctx, id, async (edit, visible) => {
    const { network } = requireVisible(ctx, id, visible)
    requireOwner(ctx, network, 'Deleting a network')
    requireRevision(network, revision)
    const guards = await edit.readCounts(edit.guardKeys)
    if (sumOf(guards, 'ports') > sumOf(guards, 'dhcp')) {
      const cause = 'There are one or more ports still in use on the network. Delete them first.'
      throw networkError('network_in_use', `Network ${id} cannot be deleted. ${cause}`)
    }
    edit.updateNetwork({ retiring: true })
    dropPolicies(edit.tx, network)
    edit.followUp(retireNetworkTask, id)
  })
}

export async function* listNetworks(
  ctx: Context,
  filter: NetworkFilter = {},
  walk: Walk = {},
): AsyncGenerator<Topology> {
  requireRole(ctx, 'reader', 'Listing networks')
  const filters = [
    ['id', filter.id],
    ['name', filter.name],
    ['project', filter.projectId],
  ] as const
  const direct = isAdmin(ctx) || filter.id
  const granted = direct ? [] : await grantedEntries(ctx, 'network')
  const visible = (names?: Wanted): Entries<'own_name' | 'project' | 'shared'> => [
    ...ownEntries(ctx, names),
    ['shared', 'true'],
    ...granted,
  ]
  const rows = direct
    ? (narrowest(ctx, networks, filters, walk) ?? networks.all(ctx, walk))
    : byAny(ctx, networks, visible(filter.name), walk, () => visible())
  for await (const [, topology] of withTopologies(ctx, rows, ({ id }) => id, walk)) {
    if (canSeeNetwork(ctx, topology.network)) yield topology
  }
}
