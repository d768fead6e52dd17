import { badRequest } from '../../contract/neutron/error.ts'
import type { Checked } from '../../contract/neutron/fields.ts'
import { type NetworkView, network, PROVIDER_KEYS, type Provider, providerOf } from '../../contract/neutron/networks.ts'
import { zonesOfNetwork } from '../../core/dhcp/pinning.ts'
import { isExternal } from '../../core/network/model.ts'
import {
  createNetwork,
  createNetworks,
  deleteNetwork,
  listNetworks,
  type NewNetwork,
  updateNetwork,
} from '../../core/network/networks.ts'
import { scopeOfNetwork } from '../../core/network/pools/affinity.ts'
import { getTopology, isRouted, type Topology } from '../../core/network/topology/topology.ts'
import { asSeenBy, requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { mapped } from '../http/page.ts'
import { ownedNarrowing } from './filters.ts'
import type { Reading } from './lists.ts'
import { serveResource } from './resource.ts'
import { wiringOf } from './segments.ts'

type Wiring = Provider & { segments?: Provider[] }

function view(ctx: Context, { network, segments, subnets }: Topology): NetworkView {
  return { ...asSeenBy(ctx, network), external: isExternal(network), segments, subnets, routed: isRouted({ subnets }) }
}

/** An MTU of 0 asks for the default. */
function withoutWiring<Body extends Wiring & { mtu?: number }>(body: Body): Omit<Body, keyof Wiring> {
  const rest = { ...body, mtu: body.mtu || undefined }
  for (const key of [...PROVIDER_KEYS, 'segments'] as const) delete rest[key]
  return rest
}

function newNetwork(body: Checked<typeof network.fields, 'create'>): NewNetwork {
  const single = PROVIDER_KEYS.some((key) => (body[key] ?? '') !== '')
  if (single && body.segments?.length) {
    throw badRequest('Give segments or provider attributes, not both.', 'SegmentsSetInConjunctionWithProviders')
  }
  const segments = (single ? [body] : body.segments)?.map((given) =>
    wiringOf(given['provider:network_type'], given['provider:physical_network'], given['provider:segmentation_id']),
  )
  return { ...withoutWiring(body), segments }
}

/** Tools send a network's wiring back with other changes, which is fine as long as it is what it was. */
async function requireSameWiring(ctx: Context, id: string, body: Wiring): Promise<void> {
  const given = PROVIDER_KEYS.filter((key) => body[key] !== undefined)
  if (given.length === 0 && !body.segments) return
  const present = (await getTopology(ctx, id)).segments.map(providerOf)
  requireRole(ctx, 'admin', 'Setting the provider attributes of a network')
  const isPresent = (wanted: Provider): boolean =>
    present.some((segment) => PROVIDER_KEYS.every((key) => wanted[key] === undefined || wanted[key] === segment[key]))
  const listed = body.segments ?? present
  if (listed.length === present.length && [body, ...listed].every(isPresent)) return
  throw badRequest(`The segments of network ${id} cannot be changed here. Add or delete a segment.`, 'InvalidInput')
}

export const networkReading: Reading<NetworkView> = {
  list: (ctx, query, walk) => mapped(listNetworks(ctx, ownedNarrowing(query), walk), (each) => view(ctx, each)),
  get: async (ctx, id) => view(ctx, await getTopology(ctx, id)),
  load: {
    availability_zones: (ctx, { segments, subnets, ...network }) => zonesOfNetwork(ctx, { network, segments, subnets }),
    ipv4_address_scope: (ctx, { subnets }) => scopeOfNetwork(ctx, subnets, 4),
    ipv6_address_scope: (ctx, { subnets }) => scopeOfNetwork(ctx, subnets, 6),
  },
}

export const networkEndpoints = serveResource(network, {
  ...networkReading,
  create: async (ctx, body) => view(ctx, await createNetwork(ctx, newNetwork(body))),
  createMany: async (ctx, bodies) => (await createNetworks(ctx, bodies.map(newNetwork))).map((each) => view(ctx, each)),
  async update(ctx, id, { 'provider:segmentation_id': segmentationId, ...body }, revision) {
    await requireSameWiring(ctx, id, body)
    return view(
      ctx,
      await updateNetwork(ctx, id, { ...withoutWiring(body), segmentationId: segmentationId ?? undefined }, revision),
    )
  },
  remove: deleteNetwork,
  tags: { read: (ctx, id) => networkReading.get(ctx, id), write: updateNetwork },
})
