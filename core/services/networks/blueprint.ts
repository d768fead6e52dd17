import { formatAddress } from '../../ip/address.ts'
import { prefix } from '../../ip/prefix.ts'
import { requireUnclaimed } from '../../network/allocation/segmentation.ts'
import type { Subnet } from '../../network/model.ts'
import { createNetwork, type NewNetwork, planNetwork } from '../../network/networks.ts'
import { type NewSubnet, planSubnet } from '../../network/subnets/create.ts'
import { createSubnet } from '../../network/subnets/subnets.ts'
import type { Topology } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'
import { requireRoom } from '../../platform/quota/usage.ts'
import { Transaction } from '../../platform/store/transaction.ts'
import type { Identified } from '../../platform/tasks/bulk.ts'
import type { ServiceNetwork } from '../model.ts'
import type { NetworkSpec } from '../plugin.ts'

export interface Blueprint extends NetworkSpec {
  readonly external?: boolean
  readonly vpn?: ServiceNetwork['vpn']
}

/** The network and subnets to create for a blueprint, in order. */
export interface Parts {
  readonly network: Identified<NewNetwork> & { readonly projectId: string }
  readonly subnets: readonly Identified<NewSubnet>[]
}

export function partsOf(ctx: Context, id: string, projectId: string, blueprint: Blueprint): Parts {
  const { name, shared, external, mtu, segment, dhcp = false } = blueprint
  const subnets = (blueprint.subnets ?? []).map(({ cidr, gateway: chosen, pools, dns }): Identified<NewSubnet> => {
    const { family, length, first } = prefix(cidr)
    // An IPv6 subnet's default gateway would be the subnet-router anycast address, which no host should have as its
    // own.
    const gateway =
      chosen === undefined && family === 6 && length < 127 ? formatAddress({ family, value: first + 1n }) : chosen
    const mode = family === 4 || !dhcp ? undefined : length === 64 ? 'slaac' : 'dhcpv6-stateful'
    const subnet = { networkId: id, projectId, name, family, cidr, gateway, pools, dhcp, dnsServers: dns }
    return { ...subnet, id: ctx.random.uuid(), ipv6RaMode: mode, ipv6AddressMode: mode, anyNameServers: true }
  })
  return {
    network: { id, projectId, name, shared, external, mtu, segments: segment && [segment], portSecurity: null },
    subnets,
  }
}

/**
 * Throws the errors that {@link build} would throw now, but writes nothing. It plans the same writes on a transaction
 * that is never committed, and then checks what only a commit would: the segment's claim and the quotas.
 */
export async function dryRun(ctx: Context, { network, subnets }: Parts): Promise<void> {
  const edit = await planNetwork(new Transaction(ctx, 1), network)
  for (const subnet of subnets) await planSubnet(edit, edit.stored, subnet)
  const { projectId } = network
  await requireRoom(ctx, { projectId, resource: 'network' }, 1)
  // Check only a segment that the caller asked for. If Berth picked the id, the real create picks a free one again.
  const [asked] = network.segments ?? []
  const [segment] = edit.stored.segments
  if (segment && (asked?.type === 'flat' || asked?.segmentationId)) await requireUnclaimed(ctx, segment)
  await requireRoom(ctx, { projectId, resource: 'subnet' }, subnets.length)
}

/** One transaction for the network, and one for each subnet. */
export async function build(ctx: Context, parts: Parts): Promise<Topology> {
  const built = await createNetwork(ctx, parts.network)
  const subnets: Subnet[] = []
  for (const subnet of parts.subnets) subnets.push(await createSubnet(ctx, subnet))
  return { ...built, subnets }
}
