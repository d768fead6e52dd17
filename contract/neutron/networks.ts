import * as v from 'valibot'
import { type Network, SEGMENT_TYPES, type Segment, type Subnet } from '../../core/network/model.ts'
import * as saved from '../inventory/values.ts'
import { dnsDomainField } from './dns.ts'
import {
  type Field,
  type Fields,
  number,
  ownedFields,
  searchable,
  searchableNumber,
  string,
  stringOrNull,
  strings,
  writable,
} from './fields.ts'
import { byFlag, exactly, numbersIn } from './filters.ts'
import { defineResource } from './resource.ts'
import { portSecurityField } from './security-groups.ts'
import { physicalNetwork, segmentationId } from './segments.ts'
import { flag, integerFrom, LARGEST_INTEGER, listOf, objectOf, setOf, text, textUpTo } from './values.ts'

export interface NetworkView extends Network {
  readonly segments: readonly Segment[]
  readonly subnets: readonly Subnet[]
  readonly routed: boolean
}

const MOST_ZONE_HINTS = 32

/** Where a segment lies, as a network is given it and as it shows it. */
const GIVEN = {
  'provider:network_type': v.nullish(textUpTo(32)),
  'provider:physical_network': v.optional(physicalNetwork),
  'provider:segmentation_id': v.optional(segmentationId),
}
const SHOWN = {
  'provider:network_type': v.nullable(v.picklist(SEGMENT_TYPES)),
  'provider:physical_network': stringOrNull,
  'provider:segmentation_id': v.nullable(number),
}

export type Provider = v.InferOutput<v.ObjectSchema<typeof GIVEN, undefined>>

export const PROVIDER_KEYS = Object.keys(GIVEN) as (keyof Provider)[]

export function providerOf(segment: Segment | undefined): Required<Provider> {
  return {
    'provider:network_type': segment?.type ?? null,
    'provider:physical_network': segment?.physicalNetwork ?? null,
    'provider:segmentation_id': segment?.segmentationId ?? null,
  }
}

function valuesIn(query: URLSearchParams, name: keyof Provider): string[] {
  return name === 'provider:segmentation_id' ? numbersIn(query.getAll(name), name) : query.getAll(name)
}

type ProviderField<K extends keyof Provider> = Pick<Field<NetworkView>, 'show' | 'filter'> &
  Record<'create' | 'update', (typeof GIVEN)[K]> & { type: (typeof SHOWN)[K]; admin: true }

/** Shown while the network has at most one segment. As filters, all three must be met by the same segment. */
function providerField<K extends keyof Provider>(key: K): ProviderField<K> {
  return {
    show: ({ segments }) => (segments.length > 1 ? undefined : providerOf(segments[0])[key]),
    type: SHOWN[key],
    admin: true,
    ...writable(GIVEN[key]),
    filter(_values, _name, query) {
      const wanted = PROVIDER_KEYS.filter((name) => query.has(name)).map(
        (name) => [name, new Set(valuesIn(query, name))] as const,
      )
      const meets = (provider: Provider): boolean =>
        wanted.every(([name, values]) => values.has(String(provider[name] ?? '')))
      return (_shown, { segments }) => segments.map(providerOf).some(meets)
    },
  }
}

const event = true

const fields = {
  ...ownedFields,
  admin_state_up: { stored: 'adminStateUp', ...writable(flag), filter: byFlag, sort: true, event, record: saved.yes },
  status: { show: () => 'ACTIVE', type: string, ...searchable },
  shared: { stored: 'shared', ...writable(flag), filter: byFlag, event, record: saved.no },
  'router:external': { stored: 'external', ...writable(flag), filter: byFlag, event, record: saved.no },
  mtu: {
    stored: 'mtu',
    ...writable(integerFrom(0, LARGEST_INTEGER)),
    ...searchableNumber,
    event,
    record: v.optional(saved.whole),
  },
  port_security_enabled: portSecurityField,
  dns_domain: dnsDomainField,
  subnets: { show: ({ subnets }) => subnets.map((subnet) => subnet.id), type: strings },
  l2_adjacency: {
    show: ({ routed }) => !routed,
    type: v.pipe(v.boolean(), v.description('False on a routed network.')),
  },
  'provider:network_type': providerField('provider:network_type'),
  'provider:physical_network': providerField('provider:physical_network'),
  'provider:segmentation_id': providerField('provider:segmentation_id'),
  segments: {
    show: ({ segments }) => (segments.length > 1 ? segments.map(providerOf) : undefined),
    type: v.array(v.object(SHOWN)),
    admin: true,
    ...writable(listOf(objectOf(GIVEN))),
  },
  availability_zone_hints: {
    stored: 'zoneHints',
    type: strings,
    create: setOf(text, MOST_ZONE_HINTS),
    filter: exactly,
    event,
    record: saved.some(saved.text, 255),
  },
  availability_zones: { type: strings },
  ipv4_address_scope: { type: stringOrNull },
  ipv6_address_scope: { type: stringOrNull },
} satisfies Fields<NetworkView>

export const network = defineResource({
  name: 'network',
  fields,
  verbs: ['create', 'bulk', 'update', 'delete', 'tags'],
})
