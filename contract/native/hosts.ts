import * as v from 'valibot'
import { MAX_BRIDGE_MAPPINGS } from '../../core/hosts/model.ts'
import { ACTIVE_WHEN } from '../../core/network/model.ts'
import { VNIC_TYPES, vifType } from '../neutron/port-values.ts'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { described, ipAddress, optionalText, text } from '../values.ts'
import { SegmentSchema } from './segment.ts'

export const TUNNEL_TYPES = ['vxlan', 'gre', 'geneve'] as const

const gigabytes = v.pipe(
  v.number('must be a number'),
  v.integer('must be whole'),
  v.minValue(0, 'must not be negative'),
)

const DiskSchema = v.strictObject({
  total_gb: gigabytes,
  free_gb: described(gigabytes, 'What is promised to no share or snapshot yet.'),
  volumes: described(v.boolean('must be true or false'), 'Whether each new share gets a file system of its own.'),
  snapshots: v.boolean('must be true or false'),
})

export type DiskReport = v.InferOutput<typeof DiskSchema>

const HostSchema = v.object({
  id: v.string(),
  name: v.string(),
  description: optionalText,
  bridge_mappings: v.record(v.string(), v.string()),
  tunnel_types: v.array(v.string()),
  tunnel_ip: optionalText,
  dhcp: v.boolean(),
  availability_zone: optionalText,
  vif_type: described(v.string(), 'What a port that is bound here shows as binding:vif_type.'),
  vnic_types: described(v.nullable(v.array(v.string())), 'The VNIC types that can be bound here. Null means all.'),
  active_when: described(v.picklist(ACTIVE_WHEN), 'Whether a port is ACTIVE once reported so, or once it is bound.'),
  storage: described(v.nullable(DiskSchema), "Its agent's share folder, if it has share back ends."),
  enabled: described(v.boolean(), 'A disabled host keeps its mapping, but is offered to no scheduler.'),
  alive: described(v.boolean(), 'Whether it has reported lately. Only DHCP scheduling heeds this.'),
  silent: described(v.boolean(), 'It is not alive, although it has an agent or offers DHCP.'),
  problems: described(
    v.array(v.object({ unit: v.string(), reason: v.string(), since: v.string() })),
    'What its agent last reported as failing.',
  ),
  reported_at: v.string(),
  created_at: v.string(),
  updated_at: v.string(),
})

const PeerSchema = v.object({ name: v.string(), tunnel_ip: v.string(), tunnel_types: v.array(v.string()) })

export type HostView = v.InferOutput<typeof HostSchema>
export type TunnelPeer = v.InferOutput<typeof PeerSchema>

function word(longest: number): v.GenericSchema<string, string> {
  const rule = 'must not be empty, begin or end with a space, or hold a control character'
  return v.pipe(text(longest), v.regex(/^(?!\s)\P{Cc}+(?<!\s)$/u, rule))
}

/** Valibot would take a list for an object, and silently drop the keys that every object has. */
function plainObject<S extends v.GenericSchema>(schema: S, rule = 'must be an object'): S {
  const isPlain = (input: unknown): boolean =>
    typeof input === 'object' &&
    input !== null &&
    !Array.isArray(input) &&
    !['__proto__', 'constructor', 'prototype'].some((key) => Object.hasOwn(input, key))
  return v.lazy((input) => (input === undefined || isPlain(input) ? schema : v.custom(isPlain, rule))) as unknown as S
}

const TUNNEL_RULE = 'must be vxlan, gre or geneve'

const bridgeMappings = plainObject(
  v.pipe(
    v.record(word(64), word(64)),
    v.maxEntries(MAX_BRIDGE_MAPPINGS, `must have at most ${MAX_BRIDGE_MAPPINGS} entries`),
  ),
  'must be an object from physical networks to bridges, such as {"rack1": "br-ex"}',
)

const tunnelType: v.GenericSchema<string, (typeof TUNNEL_TYPES)[number]> = v.picklist(TUNNEL_TYPES, TUNNEL_RULE)
const flag = v.optional(v.boolean('must be true or false'))

const vnicTypes: v.GenericSchema<string[], string[]> = v.pipe(
  v.array(v.picklist<string[], string>([...VNIC_TYPES], `must be one of ${VNIC_TYPES.join(', ')}`), 'must be a list'),
  v.transform((types) => [...new Set(types)].sort()),
)

const ReportSchema = v.strictObject({
  bridge_mappings: v.optional(bridgeMappings),
  tunnel_types: v.optional(v.array(tunnelType, 'must be a list')),
  tunnel_ip: v.nullish(ipAddress),
  dhcp: flag,
  availability_zone: v.nullish(word(255)),
  vif_type: v.optional(vifType),
  vnic_types: v.nullish(vnicTypes),
  active_when: v.optional(v.picklist(ACTIVE_WHEN, 'must be reported or bound')),
  storage: v.optional(DiskSchema),
})

export const HostName = word(255)
export const HostReportSchema = plainObject(ReportSchema)
export type ParsedHostReport = v.InferOutput<typeof ReportSchema>

const LONGEST_REASON = 1024

const status = v.picklist(['ACTIVE', 'DOWN'], 'must be ACTIVE or DOWN')

/** A long reason is cut rather than refused, so that a failure is never lost to the length of its message. */
const reason = v.pipe(
  v.string('must be text'),
  v.transform((said) => [...said.slice(0, 2 * LONGEST_REASON)].slice(0, LONGEST_REASON).join('')),
)

const PortReportSchema = v.pipe(
  v.strictObject({ status, reason: v.nullish(described(reason, 'Why it is DOWN. Admins see it on the port.')) }),
  v.check((port) => port.status === 'DOWN' || !port.reason, 'may have a reason only if its status is DOWN'),
)

const PortStatusSchema = v.object({ id: v.string(), status, reason: optionalText })

export type PortReport = v.InferInput<typeof PortReportSchema>
export type PortStatus = v.InferOutput<typeof PortStatusSchema>

const OneHost = v.object({ host: HostSchema })

export const hostRoutes = {
  'GET /hosts': {
    summary: 'List hosts, in order of id',
    query: PageQuery,
    answer: v.object({ hosts: v.array(HostSchema), next }),
  },
  'PUT /hosts/:name': {
    summary: 'Report a host. This is also its heartbeat; a field that is left out keeps its value',
    params: v.object({ name: HostName }),
    body: v.optional(v.strictObject({ host: v.optional(HostReportSchema) })),
    answer: OneHost,
  },
  'GET /hosts/:name': { summary: 'Show a host', answer: OneHost },
  'PATCH /hosts/:name': {
    summary: 'Disable, enable or describe a host',
    body: v.strictObject({ host: plainObject(v.strictObject({ enabled: flag, description: v.nullish(text()) })) }),
    answer: OneHost,
  },
  'DELETE /hosts/:name': { summary: 'Delete a host' },
  'PUT /hosts/:name/ports/:id': {
    summary: 'Report whether a port that is bound to a host is plugged there',
    body: v.strictObject({ port: plainObject(PortReportSchema) }),
    answer: v.object({ port: PortStatusSchema }),
  },
  'GET /hosts/:name/segments': {
    summary: 'List the segments that a host reaches',
    query: PageQuery,
    answer: v.object({ segments: v.array(SegmentSchema), next }),
  },
  'GET /hosts/:name/peers': {
    summary: 'List the other hosts at which a tunnel from this one can end',
    query: PageQuery,
    answer: v.object({ peers: v.array(PeerSchema), next }),
  },
  'GET /segments/:id/hosts': {
    summary: 'List the hosts that reach a segment, silent and disabled ones included',
    answer: v.object({ hosts: v.array(v.string()) }),
  },
} satisfies Routes
