import * as v from 'valibot'
import type { Agent, Zone } from '../../core/hosts/agents.ts'
import type { Routes } from '../route.ts'
import { type Fields, searchable, string, stringOrNull } from './fields.ts'
import { byFlag, exactly } from './filters.ts'
import { network } from './networks.ts'
import { defineResource } from './resource.ts'
import { anyObject, flag, text } from './values.ts'

/** Tools find agents by Neutron's names for them. Berth's agent plumbs Linux bridges. */
const JOBS = {
  l2: { type: 'Linux bridge agent', binary: 'neutron-linuxbridge-agent', topic: 'N/A' },
  dhcp: { type: 'DHCP agent', binary: 'neutron-dhcp-agent', topic: 'dhcp_agent' },
} as const

const timestamp = (milliseconds: number): string => new Date(milliseconds).toISOString().slice(0, 19).replace('T', ' ')
const key = { type: string, ...searchable }
const time = { type: string, filter: exactly }

const fields = {
  id: { stored: 'id', ...key },
  agent_type: { show: (agent) => JOBS[agent.job].type, ...key },
  binary: { show: (agent) => JOBS[agent.job].binary, ...key },
  topic: { show: (agent) => JOBS[agent.job].topic, ...key },
  host: { show: (agent) => agent.host.name, ...key },
  admin_state_up: { stored: 'enabled', type: flag, update: flag, filter: byFlag, sort: true },
  alive: { show: (agent) => agent.host.alive, type: flag, filter: byFlag },
  created_at: { show: (agent) => timestamp(agent.host.createdAt), ...time },
  started_at: { show: (agent) => timestamp(agent.host.createdAt), ...time },
  heartbeat_timestamp: { show: (agent) => timestamp(agent.host.reportedAt), ...time },
  description: { stored: 'description', type: stringOrNull, update: v.nullable(text), filter: exactly },
  resources_synced: { show: ({ problems }) => (problems.length > 0 ? false : null), type: v.nullable(v.boolean()) },
  availability_zone: {
    show: ({ job, host }) => (job === 'dhcp' ? host.zone : null),
    type: stringOrNull,
    ...searchable,
  },
  configurations: {
    show: ({ job, host, problems }) => ({
      ...(job === 'l2' && {
        bridge_mappings: host.bridgeMappings,
        tunnel_types: host.tunnelTypes,
        tunneling_ip: host.tunnelIp,
      }),
      ...(problems.length > 0 && { problems: Object.fromEntries(problems.map(({ unit, reason }) => [unit, reason])) }),
    }),
    type: anyObject,
  },
} satisfies Fields<Agent>

/** Its create only refuses, and says how a host is reported. */
export const agent = defineResource({ name: 'agent', fields, verbs: ['create', 'update', 'delete'] })

export const zone = defineResource({
  name: 'availability_zone',
  fields: {
    id: { stored: 'name', hidden: true, sort: true },
    name: { stored: 'name', ...key },
    resource: { show: () => 'network', ...key },
    state: { show: ({ available }) => (available ? 'available' : 'unavailable'), ...key },
  } satisfies Fields<Zone>,
  verbs: [],
})

export const schedulingRoutes = {
  'GET /availability_zones': zone.listing,
  'GET /networks/:id/dhcp-agents': { ...agent.listing, summary: 'List the DHCP agents that serve a network' },
  'GET /agents/:id/dhcp-networks': { ...network.listing, summary: 'List the networks that a DHCP agent serves' },
  'POST /agents/:id/dhcp-networks': {
    summary: 'Have a DHCP agent serve a network',
    body: v.object({ network_id: text }),
    status: 201,
    answer: v.null(),
  },
  'DELETE /agents/:id/dhcp-networks/:network': { summary: 'Take a network from a DHCP agent' },
} satisfies Routes
