import { createHash } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import { canSee, hasGrant } from '../../platform/access.ts'
import { type Context, perInstance } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Collection } from '../../platform/store/collection.ts'
import { type Key, keyPart, type Row } from '../../platform/store/item.ts'
import { collect, FAN_OUT, getRow, getRows } from '../../platform/store/read.ts'
import type { Resource } from '../../platform/store/resource.ts'
import { backOff, Retry } from '../../platform/store/retry.ts'
import { withoutStaged } from '../../platform/store/staging.ts'
import { type Network, networks, type Segment, type Subnet, segments, subnets } from '../model.ts'

/** A network with its segments and subnets, each in order of creation, as they all were at one moment. */
export interface Topology {
  readonly network: Network
  readonly segments: readonly Segment[]
  readonly subnets: readonly Subnet[]
}

/** The one item that every change of a topology writes. Port writes never touch it: they check a guard instead. */
export interface Root {
  /**
   * Every guard holds this number, except while the topology is locked. It starts at random and rises with each change
   * but one of labels, so it identifies one topology even if the network is deleted and its id is reused.
   */
  readonly epoch: number
  /** Of the members' ids and revisions. Members that match it were not read in the middle of a change. */
  readonly digest: string
  /** The slots that have a guard. */
  readonly slots: readonly number[]
  /** The lock (stored as `seal`). Its holder is raising the guards to `epoch`. After `until`, another may take it. */
  readonly seal?: { readonly holder: string; readonly epoch: number; readonly until: number }
}

/** The stored rows of a topology, those that are staged or retiring included. */
export interface Members {
  readonly network: Row<Network>
  readonly segments: readonly Row<Segment>[]
  readonly subnets: readonly Row<Subnet>[]
}

export interface TopologyState {
  readonly root: Row<Root>
  readonly members: Members
  /** Set in the cache when a guard has shown the root to be out of date. */
  readonly stale?: true
}

export function rootKey(networkId: string): Key {
  return { pk: `topology#${keyPart(networkId)}`, sk: 'root' }
}

export function firstEpoch(ctx: Context): number {
  return ctx.random.below(2 ** 47)
}

export function digestOf(members: Members): string {
  const lines = rowsOf(members).map(({ data, bulkId }) => `${data.id} ${data.revision} ${bulkId ?? ''}`)
  return createHash('sha256').update(lines.sort().join('\n')).digest('base64url').slice(0, 22)
}

export function rowsOf(members: Members): Row<Resource>[] {
  return [members.network, ...members.segments, ...members.subnets]
}

/** What this instance last saw of each network. It may be stale, so it must be checked against a guard or the root. */
export const topologyCache = perInstance(
  () =>
    new LRUCache<string, TopologyState>({
      maxSize: 30_000,
      sizeCalculation: ({ members }) => 1 + members.segments.length + members.subnets.length,
    }),
)

/** The current state. It costs one read if the network has not changed since this instance last saw it. */
export async function loadState(ctx: Context, networkId: string): Promise<TopologyState | undefined> {
  return stateUnder(ctx, networkId, await getRow<Root>(ctx, rootKey(networkId)))
}

/** How long members may disagree with their root before damage is suspected, and before it is reported. */
const SUSPECT_MS = 500
const DAMAGED_MS = 6000

async function stateUnder(ctx: Context, id: string, first: Row<Root> | undefined): Promise<TopologyState | undefined> {
  const cache = topologyCache(ctx)
  let seen = { digest: first?.data.digest, since: ctx.clock.now(), searched: false }
  for (let attempt = 1, root = first; root; attempt++, root = await getRow<Root>(ctx, rootKey(id))) {
    const { epoch, digest } = root.data
    if (seen.digest !== digest) seen = { digest, since: ctx.clock.now(), searched: false }
    const waited = ctx.clock.now() - seen.since
    const search = waited >= SUSPECT_MS && !seen.searched
    seen.searched ||= search
    const known = cache.get(id)
    const unchanged = known?.root.data.epoch === epoch && known.root.data.digest === digest
    const members = unchanged ? known.members : await readMembers(ctx, id, search)
    if (members && (unchanged || digestOf(members) === digest)) {
      if (search) ctx.log.warn({ requestId: ctx.requestId, networkId: id }, 'an index of a network may be damaged')
      cache.set(id, { root, members })
      return { root, members }
    }
    const mismatch = new Retry(`the segments and subnets of network ${id} are not those that it lists`)
    await backOff(waited < DAMAGED_MS ? ctx : { ...ctx, deadline: 0 }, attempt, mismatch)
  }
  cache.delete(id)
  return undefined
}

/** With `search`, this bypasses the indexes and reads every network's segments and subnets. */
async function readMembers(ctx: Context, id: string, search: boolean): Promise<Members | undefined> {
  async function read<T extends Segment | Subnet, I extends string>(
    collection: Collection<T, I | 'network'>,
  ): Promise<Row<T>[]> {
    if (!search) return collect(collection.by(ctx, 'network', id, { staged: true }))
    const found: Row<T>[] = []
    for await (const row of collection.all(ctx, { staged: true })) if (row.data.networkId === id) found.push(row)
    return found
  }
  const [network, segmentRows, subnetRows] = await Promise.all([
    networks.get(ctx, id, { staged: true }),
    read(segments),
    read(subnets),
  ])
  return network && { network, segments: segmentRows, subnets: subnetRows }
}

const views = new WeakMap<Members, Topology>()

/** The topology as readers see it: without what is staged or being deleted. */
export async function viewOf(ctx: Context, members: Members): Promise<Topology | undefined> {
  const known = views.get(members)
  if (known) return known
  const staged = rowsOf(members).filter((row) => row.bulkId)
  const committed = new Set((await withoutStaged(ctx, staged)).map((row) => row.data.id))
  const exists = (row: Row<Resource & { retiring?: true }>): boolean =>
    !row.data.retiring && (!row.bulkId || committed.has(row.data.id))
  if (!exists(members.network)) return undefined
  const view = topologyOf({ ...members, subnets: members.subnets.filter(exists) })
  if (staged.length === 0) views.set(members, view)
  return view
}

/** The members as plain data, none left out. */
export function topologyOf(members: Members): Topology {
  const inOrder = <T extends Resource>(rows: readonly Row<T>[]): T[] =>
    rows.map((row) => row.data).sort((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1))
  return { network: members.network.data, segments: inOrder(members.segments), subnets: inOrder(members.subnets) }
}

/** The topologies of those networks that exist, whoever is asking. */
export async function findTopologies(ctx: Context, networkIds: readonly string[]): Promise<Map<string, Topology>> {
  const ids = [...new Set(networkIds)]
  const roots = await getRows<Root>(ctx, ids.map(rootKey))
  const found = await pMap(
    ids,
    async (id, n) => {
      const state = await stateUnder(ctx, id, roots[n])
      const topology = state && (await viewOf(ctx, state.members))
      return topology ? [[id, topology] as const] : []
    },
    { concurrency: FAN_OUT },
  )
  return new Map(found.flat())
}

export async function findTopology(ctx: Context, networkId: string): Promise<Topology | undefined> {
  const state = await loadState(ctx, networkId)
  return state && viewOf(ctx, state.members)
}

export async function getTopology(ctx: Context, networkId: string): Promise<Topology> {
  return requireVisible(ctx, networkId, await findTopology(ctx, networkId))
}

export function requireVisible(ctx: Context, networkId: string, topology: Topology | undefined): Topology {
  if (!topology || !canSeeNetwork(ctx, topology.network)) throw notFound('network', networkId)
  return topology
}

export function canSeeNetwork(ctx: Context, network: Network): boolean {
  const external = network.external || hasGrant(network, 'access_as_external', ctx.caller.projectId)
  return canSee(ctx, external ? { projectId: network.projectId, shared: true } : network)
}

/** On a routed network each subnet belongs to one segment, so an address works only where that segment reaches. */
export function isRouted({ subnets }: Pick<Topology, 'subnets'>): boolean {
  return subnets.some((subnet) => subnet.segmentId !== null)
}
