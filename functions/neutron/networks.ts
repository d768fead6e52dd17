import { flag, integerFrom, LARGEST_INTEGER, listOf, objectOf, setOf, text } from '../../contract/neutron/values.ts'
import { zonesOfNetwork } from '../../core/dhcp/pinning.ts'
import {
  createNetwork,
  createNetworks,
  deleteNetwork,
  listNetworks,
  type NewNetwork,
  updateNetwork,
} from '../../core/network/networks.ts'
import { getTopology, isRouted, type Topology } from '../../core/network/topology/topology.ts'
import { requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { badRequest } from './errors.ts'
import {
  type CreateBody,
  type Field,
  type Fields,
  ownedFields,
  searchable,
  type UpdateBody,
  writable,
} from './fields.ts'
import { byFlag, byNumber, exactly, numbersIn, ownedNarrowing } from './filters.ts'
import { type Provider, providerEntries, providerOf, specOf } from './provider.ts'
import type { ResourceType } from './resource.ts'

const MOST_ZONE_HINTS = 32

const PROVIDER_KEYS = Object.keys(providerEntries) as (keyof Provider)[]

/** Shown while the network has at most one segment. As filters, all three must be met by the same segment. */
function providerField<K extends keyof Provider>(
  key: K,
): Field<Topology> & Record<'create' | 'update', (typeof providerEntries)[K]> {
  return {
    show: ({ segments }) => (segments.length > 1 ? undefined : providerOf(segments[0])[key]),
    admin: true,
    ...writable(providerEntries[key]),
    filter(_values, _name, query) {
      const wanted = PROVIDER_KEYS.filter((name) => query.has(name)).map((name) => ({
        name,
        values: new Set(name === 'provider:segmentation_id' ? numbersIn(query.getAll(name), name) : query.getAll(name)),
      }))
      const meets = (provider: Provider): boolean =>
        wanted.every(({ name, values }) => values.has(String(provider[name] ?? '')))
      return (_shown, { segments }) => segments.map(providerOf).some(meets)
    },
  }
}

const fields = {
  ...ownedFields<Topology>(({ network }) => network),
  admin_state_up: { show: ({ network }) => network.adminStateUp, ...writable(flag), filter: byFlag, sort: true },
  status: { show: () => 'ACTIVE', ...searchable },
  shared: { show: ({ network }) => network.shared, ...writable(flag), filter: byFlag },
  'router:external': { show: ({ network }) => network.external, ...writable(flag), filter: byFlag },
  mtu: {
    show: ({ network }) => network.mtu,
    ...writable(integerFrom(0, LARGEST_INTEGER)),
    filter: byNumber,
    sort: true,
  },
  subnets: { show: ({ subnets }) => subnets.map((subnet) => subnet.id) },
  l2_adjacency: { show: (topology) => !isRouted(topology) },
  'provider:network_type': providerField('provider:network_type'),
  'provider:physical_network': providerField('provider:physical_network'),
  'provider:segmentation_id': providerField('provider:segmentation_id'),
  segments: {
    show: ({ segments }) => (segments.length > 1 ? segments.map(providerOf) : undefined),
    admin: true,
    ...writable(listOf(objectOf(providerEntries))),
  },
  availability_zone_hints: {
    show: ({ network }) => network.zoneHints,
    create: setOf(text, MOST_ZONE_HINTS),
    filter: exactly,
  },
  availability_zones: { load: zonesOfNetwork },
  ipv4_address_scope: { show: () => null },
  ipv6_address_scope: { show: () => null },
} satisfies Fields<Topology>

/** An MTU of 0 asks for the default. */
function settingsOf(body: UpdateBody<typeof fields>): Omit<NewNetwork, 'segments'> {
  const { name, description, admin_state_up: adminStateUp, shared, 'router:external': external } = body
  return { name, description, adminStateUp, shared, external, mtu: body.mtu || undefined }
}

function newNetwork(body: CreateBody<typeof fields>): NewNetwork {
  const single = PROVIDER_KEYS.some((key) => (body[key] ?? '') !== '')
  if (single && body.segments?.length) {
    throw badRequest('Give segments or provider attributes, not both.', 'SegmentsSetInConjunctionWithProviders')
  }
  const segments = single ? [body] : body.segments
  return {
    ...settingsOf(body),
    projectId: body.project_id,
    zoneHints: body.availability_zone_hints,
    segments: segments?.length ? segments.map(specOf) : undefined,
  }
}

/** Tools send a network's wiring back with other changes, which is fine as long as it is what it was. */
async function requireSameWiring(ctx: Context, id: string, body: UpdateBody<typeof fields>): Promise<void> {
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

export const networkResource: ResourceType<Topology, typeof fields> = {
  name: 'network',
  collection: 'networks',
  fields,
  idOf: ({ network }) => network.id,
  list: (ctx, query, walk) => listNetworks(ctx, ownedNarrowing(query), walk),
  get: (ctx, id) => getTopology(ctx, id),
  create: (ctx, body) => createNetwork(ctx, newNetwork(body)),
  createMany: (ctx, bodies) => createNetworks(ctx, bodies.map(newNetwork)),
  async update(ctx, id, body, revision) {
    const { 'provider:segmentation_id': segmentationId, ...rest } = body
    await requireSameWiring(ctx, id, rest)
    return updateNetwork(ctx, id, { ...settingsOf(body), segmentationId: segmentationId ?? undefined }, revision)
  },
  remove: deleteNetwork,
  tags: { read: async (ctx, id) => (await getTopology(ctx, id)).network, write: updateNetwork },
}
