import { hosts } from '../../hosts/model.ts'
import { projects } from '../../identity/model.ts'
import { listNetworks } from '../../network/networks.ts'
import { addressScopes, subnetPools } from '../../network/pools/model.ts'
import { listPorts } from '../../network/ports/lists.ts'
import { segmentRanges } from '../../network/segments/ranges/model.ts'
import { findTopology, type Topology } from '../../network/topology/topology.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { storedInForce } from '../../platform/rbac/reading.ts'
import type { Row } from '../../platform/store/item.ts'
import type { Resource } from '../../platform/store/resource.ts'
import { addressGroups } from '../../security/model.ts'
import type { Entry, Part } from './model.ts'
import { groupEntries, ruleEntries } from './security.ts'

/** An entry, with the cursor after which the next one comes. It may have more fields than its type says. */
export type Listed = readonly [cursor: string, entry: Entry]

export interface Selection {
  readonly after?: string
  /** For ports only. */
  readonly networkId?: string
}

const READ_AHEAD = 1000

export function listEntries(ctx: Context, part: Part, { after, networkId }: Selection = {}): AsyncGenerator<Listed> {
  requireRole(ctx, 'admin', 'Exporting')
  const walk = { after, pageSize: READ_AHEAD }
  switch (part) {
    case 'projects':
      return each(projects.all(ctx, walk), (project) => ({ kind: 'project', ...project }))
    case 'hosts':
      return each(hosts.all(ctx, walk), (host) => ({ kind: 'host', ...host }))
    case 'segment_ranges':
      return each(segmentRanges.all(ctx, walk), (range) => ({ kind: 'segment_range', ...range }))
    case 'address_scopes':
      return each(addressScopes.all(ctx, walk), (scope) => ({ kind: 'address_scope', ...scope }))
    case 'subnet_pools':
      return each(subnetPools.all(ctx, walk), (pool) => ({ kind: 'subnet_pool', ...pool }))
    case 'networks':
      return networkEntries(ctx, after)
    case 'address_groups':
      return each(addressGroups.all(ctx, walk), (group) => ({ kind: 'address_group', ...group }))
    case 'security_groups':
      return groupEntries(ctx, walk)
    case 'security_group_rules':
      return ruleEntries(ctx, walk)
    case 'rbac_policies':
      return each(storedInForce(ctx, walk), (policy) => ({ kind: 'rbac_policy', ...policy }))
    case 'ports':
      return portEntries(ctx, { after, networkId })
  }
}

async function* each<T extends Resource>(
  rows: AsyncIterable<Row<T>>,
  entry: (data: T) => Entry,
): AsyncGenerator<Listed> {
  for await (const { data } of rows) yield [data.id, entry(data)]
}

/** One network may fill more than a page, so a cursor names a network and a place within it. */
async function* networkEntries(ctx: Context, cursor = ''): AsyncGenerator<Listed> {
  const [after, place] = cursor.split('/')
  const begun = after ? await findTopology(ctx, after) : undefined
  if (begun) yield* membersOf(begun).slice(Number(place) + 1)
  for await (const topology of listNetworks(ctx, {}, { after: after || undefined, pageSize: 100 })) {
    yield* membersOf(topology)
  }
}

/** In order of creation, which is the order in which addresses are drawn from them. */
function membersOf({ network, segments, subnets }: Topology): Listed[] {
  const entries: Entry[] = [
    { kind: 'network', ...network },
    ...segments.map((segment): Entry => ({ kind: 'segment', ...segment })),
    ...subnets.map((subnet): Entry => ({ kind: 'subnet', ...subnet })),
  ]
  return entries.map((entry, place) => [`${network.id}/${place}`, entry])
}

async function* portEntries(ctx: Context, { after, networkId }: Selection): AsyncGenerator<Listed> {
  const filter = { networkId: networkId === undefined ? undefined : [networkId] }
  for await (const port of listPorts(ctx, filter, { after, pageSize: READ_AHEAD })) {
    yield [port.id, { kind: 'port', ...port, addresses: port.fixedIps.map(({ address }) => address) }]
  }
}
