import { formatAddress } from '../../../../ip/address.ts'
import { formatPrefix, netmask } from '../../../../ip/prefix.ts'
import { type SegmentationClaim, segmentationKey } from '../../../../network/allocation/segmentation.ts'
import { networks, type Pool, segments, subnets } from '../../../../network/model.ts'
import { createNetwork, deleteNetwork, updateNetwork } from '../../../../network/networks.ts'
import { createSubnet, deleteSubnet, updateSubnet } from '../../../../network/subnets/subnets.ts'
import { findTopologies, loadState, type Topology } from '../../../../network/topology/topology.ts'
import type { Context } from '../../../../platform/context.ts'
import { type BerthError, isRefusal, refusal } from '../../../../platform/errors.ts'
import { getRow } from '../../../../platform/store/read.ts'
import { derivedId } from '../../../../platform/store/resource.ts'
import { shareError } from '../../../errors.ts'
import type { Section } from '../../sections.ts'
import { type HelperPlugin, type Place, SHARE_PROJECT } from '../helper.ts'
import { unlessDone } from '../repeatable.ts'
import { type FlatNetwork, readFlatOptions } from './options.ts'

/** Marks the networks that flat helpers have made. */
export const FLAT_TAG = 'berth:flat-helper'

export function flatNetworkId(section: string): string {
  return derivedId('flat-helper', section)
}

/** What the section of a flat helper that has been opened describes. */
export function flatNetworkOf({ name, values: { plugin: _, ...options } }: Section): FlatNetwork {
  return readFlatOptions(options, name)
}

/**
 * The id of the network that already uses a helper's segment. Flat helpers' own networks do not count, because a new
 * configuration replaces them.
 */
export async function conflictingNetwork(ctx: Context, wanted: FlatNetwork): Promise<string | undefined> {
  const claim = await getRow<SegmentationClaim>(ctx, segmentationKey(wanted))
  const networkId = claim && (await segments.get(ctx, claim.data.segmentId, { staged: true }))?.data.networkId
  const network = networkId ? (await networks.get(ctx, networkId))?.data : undefined
  return network?.projectId === SHARE_PROJECT && network.tags.includes(FLAT_TAG) ? undefined : networkId
}

/** A range of an existing flat network. It is kept as an ordinary network and subnet. */
export const flat: HelperPlugin = {
  plugin: 'network-helper',
  name: 'flat',
  aliases: [
    'manila.network.simple.FlatNetworkHelper',
    'manila.network.standalone_network_plugin.StandaloneNetworkPlugin',
  ],
  open(options, section) {
    const wanted = readFlatOptions(options, section)
    const { block, type, physicalNetwork, segmentationId } = wanted
    return {
      modes: ['flat_multi_svm'],
      fixed: {
        network: formatAddress({ family: block.family, value: block.first }),
        netmask: formatAddress(netmask(block)),
        gateway: wanted.gateway,
        network_type: type,
        segmentation_id: String(segmentationId ?? ''),
        physical_network: options.physical_network ?? '',
        mtu: String(wanted.mtu ?? ''),
      },
      range: {
        family: block.family,
        addresses: wanted.addresses,
        wire: wanted.segmentStated ? [type, physicalNetwork, segmentationId].filter(Boolean).join(' ') : null,
      },
      locate: (ctx) => reconcile(ctx, section, wanted),
    }
  },
}

/** Brings the helper's network into line with its options. When it already is, this costs one read of its topology. */
export async function reconcile(ctx: Context, section: string, wanted: FlatNetwork): Promise<Place> {
  const { block, gateway, mtu, type, physicalNetwork, segmentationId } = wanted
  const networkId = flatNetworkId(section)
  const cidr = formatPrefix(block)
  const id = derivedId(networkId, cidr, gateway)
  const text = (value: bigint): string => formatAddress({ family: block.family, value })
  const pools: Pool[] = wanted.addresses.map(({ first, last }) => ({ start: text(first), end: text(last) }))
  const described = { projectId: SHARE_PROJECT, name: `share-helper-${section}`, tags: [FLAT_TAG] }

  let topology = (await findTopologies(ctx, [networkId])).get(networkId)
  if (topology && !hasSegment(topology, wanted)) {
    await unlessDone(deleteNetwork(ctx, networkId))
    topology = undefined
  }
  if (!topology) {
    const spec = {
      ...described,
      id: networkId,
      mtu,
      segments: [{ type, physicalNetwork, segmentationId }],
      portSecurity: null,
    }
    const exists = async (): Promise<boolean> => (await findTopologies(ctx, [networkId])).has(networkId)
    await unlessDone(createNetwork(ctx, spec), exists).catch((error: unknown) => explain(ctx, wanted, error))
  } else if (mtu !== undefined && topology.network.mtu !== mtu) await updateNetwork(ctx, networkId, { mtu })

  for (const old of topology?.subnets ?? []) if (old.id !== id) await unlessDone(deleteSubnet(ctx, old.id))
  const subnet = topology?.subnets.find((each) => each.id === id)
  if (!subnet) {
    if ((await loadState(ctx, networkId))?.members.subnets.some(({ data }) => data.retiring))
      throw stillDeleting('subnet')
    const spec = { ...described, id, networkId, family: block.family, cidr, gateway, pools, dhcp: false }
    await unlessDone(createSubnet(ctx, spec), async () => (await subnets.get(ctx, id)) !== undefined)
  } else if (JSON.stringify(subnet.pools) !== JSON.stringify(pools)) await updateSubnet(ctx, id, { pools })
  return { networkId, subnetIds: [id] }
}

/** A conflict with an earlier configuration's network is temporary, as that is being deleted. Any other is permanent. */
async function explain(ctx: Context, wanted: FlatNetwork, cause: unknown): Promise<never> {
  if (!isRefusal(cause, 'conflict', 'flat_network_in_use', 'vlan_in_use', 'tunnel_id_in_use')) throw cause
  if (await conflictingNetwork(ctx, wanted)) {
    const message = "Another network has the segment of the back end's network. An admin must move one of them."
    throw shareError('network_unusable', `${cause.message} ${message}`, { cause })
  }
  throw stillDeleting('network')
}

/** A temporary error, so that the job is retried. A permanent one would fail the share server. */
function stillDeleting(what: 'network' | 'subnet'): BerthError {
  return refusal('overloaded', `The flat helper's earlier ${what} is still being removed.`)
}

export function hasSegment({ segments: [segment] }: Topology, wanted: FlatNetwork): boolean {
  return (
    segment?.type === wanted.type &&
    segment.physicalNetwork === wanted.physicalNetwork &&
    segment.segmentationId === wanted.segmentationId
  )
}
