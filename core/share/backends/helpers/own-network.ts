import { formatPrefix, parsePrefix } from '../../../ip/prefix.ts'
import { networks, subnets } from '../../../network/model.ts'
import { createNetwork, deleteNetwork } from '../../../network/networks.ts'
import { createSubnet } from '../../../network/subnets/subnets.ts'
import { findTopology } from '../../../network/topology/topology.ts'
import type { Context } from '../../../platform/context.ts'
import { derivedId } from '../../../platform/store/resource.ts'
import { shareError } from '../../errors.ts'
import { type NewPlace, type Place, SHARE_PROJECT } from './helper.ts'
import { unlessDone } from './repeatable.ts'

// The network that a helper asks Berth to make. Its id follows from the server's, so it is found without a record.

function networkIdOf(serverId: string, shareSubnetId: string | null): string {
  return derivedId('server-network', serverId, shareSubnetId ?? 'admin')
}

export async function makeOwnNetwork(
  ctx: Context,
  serverId: string,
  shareSubnetId: string | null,
  { cidr, gateway, segment }: NewPlace,
): Promise<Place> {
  const block = parsePrefix(cidr)
  if (!block) throw shareError('network_unusable', `The network helper gave ${cidr}, which is no subnet.`)
  const networkId = networkIdOf(serverId, shareSubnetId)
  const subnetId = derivedId(networkId, 'subnet')
  const owned = { projectId: SHARE_PROJECT, name: `share-server-${serverId}` }
  const hasNetwork = async (): Promise<boolean> => (await findTopology(ctx, networkId)) !== undefined
  const hasSubnet = async (): Promise<boolean> => (await subnets.get(ctx, subnetId)) !== undefined
  const segments = segment && [segment]
  await unlessDone(createNetwork(ctx, { ...owned, id: networkId, portSecurity: null, segments }), hasNetwork)
  const shape = { family: block.family, cidr: formatPrefix(block), gateway, dhcp: false }
  await unlessDone(createSubnet(ctx, { ...owned, ...shape, id: subnetId, networkId }), hasSubnet)
  return { networkId, subnetIds: [subnetId] }
}

export async function deleteOwnNetwork(ctx: Context, serverId: string, shareSubnetId: string | null): Promise<void> {
  const id = networkIdOf(serverId, shareSubnetId)
  if (await networks.get(ctx, id)) await unlessDone(deleteNetwork(ctx, id))
}
