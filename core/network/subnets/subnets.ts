import { canSee, isAdmin, owns, requireOwner, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal, notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { sumOf } from '../../platform/store/item.ts'
import { byAny, byIds, type Entries, indexable, narrowest, type Wanted, within } from '../../platform/store/lookup.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import { patched, requireRevision } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import { indexMigration, isMigrated } from '../../platform/tasks/migrations.ts'
import { laneKey } from '../allocation/lane.ts'
import { networkError } from '../errors.ts'
import { DHCP_OWNER, isSelfAddressed, networks, type Port, ports, type Subnet, subnets } from '../model.ts'
import { segmentOfAddresses } from '../ports/eligibility.ts'
import { networkChangedTask } from '../ports/follow-up.ts'
import { findPortHolder } from '../ports/held.ts'
import { changeTopology } from '../topology/change.ts'
import type { TopologyEdit } from '../topology/edit.ts'
import { ownEntries, sharedEntries, withTopologies } from '../topology/listing.ts'
import { findTopology, type Topology } from '../topology/topology.ts'
import { announce, subnetCreator } from './create.ts'
import { requireMayMove, requireServiceTypesFit, requireUnmixed, routesBetweenSegments } from './placement.ts'
import { retireSubnetTask } from './retirement.ts'
import { requireNameServersFit, requireWellFormed } from './shape.ts'
import { type SubnetView, subnetView } from './view.ts'

export type SubnetChange = Partial<
  Pick<
    Subnet,
    | 'name'
    | 'description'
    | 'tags'
    | 'segmentId'
    | 'gateway'
    | 'pools'
    | 'dhcp'
    | 'dnsServers'
    | 'hostRoutes'
    | 'serviceTypes'
  >
>

export interface SubnetFilter {
  readonly id?: Wanted
  readonly networkId?: Wanted
  readonly projectId?: Wanted
  readonly name?: Wanted
  /** In their canonical spelling. */
  readonly cidr?: Wanted
}

export const cidrMigration = indexMigration(subnets, 'cidr')

export const createSubnet = subnetCreator.one
export const createSubnets = subnetCreator.many

export async function getSubnet(ctx: Context, id: string): Promise<SubnetView> {
  const { networkId } = (await subnets.require(ctx, id)).data
  const { topology, subnet } = locate(ctx, id, await findTopology(ctx, networkId))
  return subnetView(ctx, topology, subnet)
}

export function updateSubnet(ctx: Context, id: string, change: SubnetChange, revision?: number): Promise<SubnetView> {
  return changeSubnet(ctx, id, 'Changing a subnet', revision, async (edit, topology, subnet) => {
    if (Object.values(change).every((value) => value === undefined)) return subnetView(ctx, topology, subnet)
    // A client that adds one route sends back all that it read, the derived ones too.
    const derived = new Set(
      routesBetweenSegments(topology, subnet).map((route) => `${route.destination} ${route.nexthop}`),
    )
    const hostRoutes = change.hostRoutes?.filter((route) => !derived.has(`${route.destination} ${route.nexthop}`))
    const next = patched(subnet, { ...change, hostRoutes })
    if (next.segmentId !== subnet.segmentId) {
      requireRole(ctx, 'admin', "Choosing a subnet's segment")
      await requireMayMove(ctx, edit.stored, subnet, next.segmentId)
      edit.updateNetwork()
    }
    requireServiceTypesFit(next, subnet)
    requireUnmixed(edit.stored, next)
    requireWellFormed(next)
    requireNameServersFit(next, subnet.dnsServers)
    // An update also unstages the subnet, so the bulk request's task will skip it.
    if (edit.subnets.row(id).bulkId) announce(edit, next)
    const mattersToDhcp = next.dhcp !== subnet.dhcp || next.segmentId !== subnet.segmentId || change.pools !== undefined
    if (mattersToDhcp) edit.followUp(networkChangedTask, subnet.networkId)
    return subnetView(ctx, topology, edit.subnets.update(next))
  })
}

/** The subnet is gone for every reader once this is accepted. DHCP and SLAAC addresses are taken off their ports. */
export function deleteSubnet(ctx: Context, id: string, revision?: number): Promise<void> {
  return changeSubnet(ctx, id, 'Deleting a subnet', revision, async (edit, _, subnet) => {
    if (await isNeeded(edit, subnet)) {
      const cause = 'One or more ports have an IP allocation from this subnet. Delete them, or their addresses, first.'
      throw networkError('subnet_in_use', `Subnet ${id} cannot be deleted. ${cause}`)
    }
    edit.subnets.update({ ...subnet, retiring: true })
    edit.updateNetwork()
    edit.followUp(retireSubnetTask, id)
  })
}

async function isNeeded(edit: TopologyEdit, subnet: Subnet): Promise<boolean> {
  const lanes = edit.guardKeys.length === 0 ? [] : await edit.readCounts(EVERY_SLOT.map((n) => laneKey(subnet, n)))
  if (sumOf(lanes, 'used') <= sumOf(lanes, 'dhcp')) return false
  if (!isSelfAddressed(subnet)) return true
  if (!(await edit.mayListPorts())) return false
  const { stored } = edit
  for await (const { data: port } of ports.by(edit.tx.ctx, 'subnet', subnet.id)) {
    await requireNoHolderNeeds(edit.tx.ctx, subnet, port)
    // A port's addresses are what keep it in its rack, so it must not lose its last one.
    const others = port.fixedIps.filter(({ subnetId }) => subnetId !== subnet.id)
    if (subnet.segmentId !== null && !segmentOfAddresses(stored, others) && port.deviceOwner !== DHCP_OWNER) return true
  }
  return false
}

async function requireNoHolderNeeds(ctx: Context, { id }: Subnet, port: Port): Promise<void> {
  const holder = await findPortHolder(ctx, port)
  const needed = port.fixedIps.find((fixedIp) => fixedIp.subnetId === id && holder?.needs(fixedIp))
  if (!holder || !needed) return
  const cause = `Port ${port.id} is held by ${holder.name}, which needs ${needed.address}.`
  throw networkError('subnet_in_use', `Subnet ${id} cannot be deleted. ${cause} ${holder.remedy}`)
}

export async function* listSubnets(
  ctx: Context,
  filter: SubnetFilter = {},
  walk: Walk = {},
): AsyncGenerator<SubnetView> {
  requireRole(ctx, 'reader', 'Listing subnets')
  const filters = [
    ['id', filter.id],
    ['network', await existingNetworks(ctx, filter.networkId)],
    ['name', filter.name],
    ['project', filter.projectId],
  ] as const
  const rows =
    (filter.id ? undefined : await byCidr(ctx, filter.cidr, walk)) ??
    (isAdmin(ctx) || filter.id || indexable(filter.networkId)
      ? (narrowest(ctx, subnets, filters, walk) ?? subnets.all(ctx, walk))
      : await forMember(ctx, filter.name, walk))
  for await (const [subnet, topology] of withTopologies(ctx, rows, ({ networkId }) => networkId, walk)) {
    if (subnet.retiring || (filter.cidr && !filter.cidr.includes(subnet.cidr))) continue
    if (canSeeSubnet(ctx, topology, subnet)) yield subnetView(ctx, topology, subnet)
  }
}

/** Every project may have a 192.168.0.0/24, so the index serves only while it lists no more than this. */
const MOST_WITH_CIDR = 50

async function byCidr(ctx: Context, cidrs: Wanted, walk: Walk): Promise<AsyncGenerator<Row<Subnet>> | undefined> {
  if (!cidrs || cidrs.length > FAN_OUT || !(await isMigrated(ctx, cidrMigration))) return undefined
  const listed = (cidr: string): Promise<string[] | undefined> =>
    within(MOST_WITH_CIDR, (pageSize) => subnets.idsBy(ctx, 'cidr', cidr, { pageSize }))
  const found = await Promise.all(cidrs.map(listed))
  return found.every((ids) => ids !== undefined) ? byIds(ctx, subnets, found.flat(), walk) : undefined
}

/** Each network costs a call, so a long list of them is first cut to those that exist. */
async function existingNetworks(ctx: Context, ids: Wanted): Promise<Wanted> {
  if (!indexable(ids) || ids.length <= FAN_OUT) return ids
  return (await networks.getMany(ctx, ids)).map(({ data }) => data.id)
}

/** The project's own subnets, and those of shared networks. */
async function forMember(ctx: Context, names: Wanted, walk: Walk): Promise<AsyncGenerator<Row<Subnet>>> {
  const shared = await sharedEntries(ctx)
  const visible = (only?: Wanted): Entries<'own_name' | 'project' | 'network'> => [...ownEntries(ctx, only), ...shared]
  return byAny(ctx, subnets, visible(names), walk, () => visible())
}

function canSeeSubnet(ctx: Context, { network }: Topology, subnet: Subnet): boolean {
  return owns(ctx, subnet) || canSee(ctx, network)
}

function locate(ctx: Context, id: string, topology: Topology | undefined): { topology: Topology; subnet: Subnet } {
  const subnet = topology?.subnets.find((candidate) => candidate.id === id)
  if (!topology || !subnet || !canSeeSubnet(ctx, topology, subnet)) throw notFound('subnet', id)
  return { topology, subnet }
}

async function changeSubnet<T>(
  ctx: Context,
  id: string,
  action: string,
  revision: number | undefined,
  plan: (edit: TopologyEdit, topology: Topology, subnet: Subnet) => Promise<T>,
): Promise<T> {
  const { networkId } = (await subnets.require(ctx, id)).data
  try {
    return await changeTopology(ctx, networkId, (edit, visible) => {
      const { topology, subnet } = locate(ctx, id, visible)
      requireOwner(ctx, topology.network, action)
      requireRevision(subnet, revision)
      return plan(edit, topology, subnet)
    })
  } catch (error) {
    throw isRefusal(error, 'network_not_found') ? notFound('subnet', id) : error
  }
}
