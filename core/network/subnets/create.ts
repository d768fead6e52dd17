import { type Address, address } from '../../ip/address.ts'
import { holds, prefix } from '../../ip/prefix.ts'
import { projectFor, requireOwner, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { idTaken, refusal } from '../../platform/errors.ts'
import { charge } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource } from '../../platform/store/resource.ts'
import { defineCreator, type Identified } from '../../platform/tasks/bulk.ts'
import { networkError } from '../errors.ts'
import { isSelfAddressed, type Subnet, subnets } from '../model.ts'
import { reservePrefix } from '../pools/prefixes.ts'
import { addSlaacAddressesTask, networkChangedTask, unlessGone } from '../ports/follow-up.ts'
import { changeTopology } from '../topology/change.ts'
import type { TopologyEdit } from '../topology/edit.ts'
import { requireVisible, type Topology } from '../topology/topology.ts'
import { requireFits, requireServiceTypesFit } from './placement.ts'
import { dropSubnet } from './retirement.ts'
import { defaultGateway, defaultPools, requireNameServersFit, requireWellFormed } from './shape.ts'
import { type SubnetView, subnetView } from './view.ts'

const LINK_LOCAL = prefix('fe80::/10')

type Chosen = Omit<Subnet, 'revision' | 'createdAt' | 'updatedAt' | 'secrets' | 'retiring'>

/** It needs a `cidr`, a `subnetPoolId` (or 'default'), or both. An empty list of pools means none. */
export interface NewSubnet extends Partial<Chosen> {
  readonly networkId: string
  readonly family: Subnet['family']
  /** The size of block to take from the subnet pool. */
  readonly prefixLength?: number
  /** Takes name servers of the other IP version, which exports and plug-ins may have. */
  readonly anyNameServers?: boolean
  /** Takes `network:routed` together with a segment, which exports and Neutron may have. */
  readonly anyServiceTypes?: boolean
}

export const subnetCreator = defineCreator<NewSubnet, SubnetView, Subnet>({
  collection: subnets,
  upgrade: subnets.upgrade,
  limit: 100,
  groupSize: 1,
  revealSize: 1,
  async commit(ctx, [input], finish) {
    if (!input) return []
    return changeTopology(ctx, input.networkId, async (edit, visible) => {
      const results = [await planSubnet(edit, requireVisible(ctx, input.networkId, visible), input)]
      finish(edit.tx, results)
      return results
    })
  },
  reveal: (ctx, staged) =>
    eachStaged(ctx, staged, (edit, subnet) => {
      edit.subnets.reveal(subnet.id)
      if (!edit.network.data.retiring) announce(edit, subnet)
    }),
  erase: (ctx, staged) => eachStaged(ctx, staged, (edit, subnet) => dropSubnet(edit, subnet, 'erase')),
})

export async function planSubnet(
  edit: TopologyEdit,
  topology: Topology,
  input: Identified<NewSubnet>,
): Promise<SubnetView> {
  const { ctx } = edit.tx
  const projectId = projectFor(ctx, input.projectId, 'Creating a subnet')
  requireOwner(ctx, topology.network, 'Adding a subnet to a network')
  if (input.segmentId) requireRole(ctx, 'admin', "Choosing a subnet's segment")
  const { cidr, poolId } = await blockFor(edit, projectId, input)
  const gateway = input.gateway === undefined ? defaultGateway(prefix(cidr), poolId !== null) : input.gateway
  const subnet: Subnet = {
    ...newResource(ctx, input.id, 0),
    projectId,
    networkId: input.networkId,
    segmentId: input.segmentId ?? null,
    name: input.name ?? '',
    description: input.description ?? '',
    tags: input.tags ?? [],
    family: input.family,
    cidr,
    gateway,
    pools: input.pools ?? defaultPools(prefix(cidr), gateway),
    dhcp: input.dhcp ?? true,
    dnsServers: input.dnsServers ?? [],
    hostRoutes: input.hostRoutes ?? [],
    ipv6RaMode: input.ipv6RaMode ?? null,
    ipv6AddressMode: input.ipv6AddressMode ?? null,
    serviceTypes: input.serviceTypes ?? [],
    subnetPoolId: poolId,
    drained: input.drained ?? false,
  }
  if (edit.subnets.rows.has(subnet.id)) throw idTaken('subnet', subnet.id)()
  requireWellFormed(subnet)
  if (!input.anyNameServers) requireNameServersFit(subnet)
  if (!input.anyServiceTypes) requireServiceTypesFit(subnet)
  await requireFits(edit.tx, edit.stored, subnet)
  edit.subnets.add(subnet, idTaken('subnet', subnet.id))
  charge(edit.tx, projectId, 'subnet', 1)
  if (!ctx.bulkId) announce(edit, subnet)
  return subnetView(ctx, topology, subnet)
}

async function blockFor(
  { tx }: TopologyEdit,
  projectId: string,
  input: Identified<NewSubnet>,
): Promise<{ cidr: string; poolId: string | null }> {
  const { id, family, cidr, prefixLength, subnetPoolId } = input
  if (cidr !== undefined && prefixLength !== undefined) {
    throw refusal('invalid', `Give a CIDR or a prefix length, not both: ${cidr} has a length already.`)
  }
  if (subnetPoolId) {
    const around = addressInside(input)
    return reservePrefix(tx, { subnetId: id, projectId, family, poolId: subnetPoolId, cidr, prefixLength, around })
  }
  if (cidr === undefined) throw refusal('invalid', 'A subnet needs a CIDR, or a subnet pool to take one from.')
  if (prefix(cidr).family !== family) {
    throw networkError('invalid_subnet', `The CIDR ${cidr} is not IPv${family}, as the subnet is.`)
  }
  return { cidr, poolId: null }
}

/** An address that says where the subnet is meant to lie. A link-local gateway suits any block. */
function addressInside({ family, gateway, pools }: NewSubnet): Address | undefined {
  const given = [gateway, pools?.[0]?.start].flatMap((text) => (text ? address(text) : []))
  return given.find((each) => each.family === family && !holds(LINK_LOCAL, each))
}

/** Revises the network and queues the tasks that a new subnet needs. */
export function announce(edit: TopologyEdit, subnet: Subnet): void {
  edit.updateNetwork()
  if (isSelfAddressed(subnet)) edit.followUp(addSlaacAddressesTask, subnet.id)
  if (subnet.dhcp) edit.followUp(networkChangedTask, subnet.networkId)
}

async function eachStaged(
  ctx: Context,
  staged: readonly Row<Subnet>[],
  plan: (edit: TopologyEdit, subnet: Subnet) => void | Promise<void>,
): Promise<void> {
  for (const { data } of staged) {
    // A deleted network takes its subnets with it.
    await changeTopology(ctx, data.networkId, async (edit) => {
      if (edit.subnets.rows.get(data.id)?.bulkId) await plan(edit, data)
    }).catch(unlessGone)
  }
}
