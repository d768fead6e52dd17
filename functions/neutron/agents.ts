import * as v from 'valibot'
import { flag, text } from '../../contract/neutron/values.ts'
import {
  type Agent,
  deleteAgent,
  getAgent,
  listAgents,
  listZones,
  updateAgent,
  type Zone,
} from '../../core/hosts/agents.ts'
import { notFound } from '../../core/platform/errors.ts'
import { serveDhcpScheduler } from './agents-dhcp.ts'
import { endpoint, type Router } from './endpoints.ts'
import { badRequest } from './errors.ts'
import { type Fields, searchable } from './fields.ts'
import { byFlag, exactly, narrowing } from './filters.ts'
import { type Listable, walkOver } from './lists.ts'
import { answerList, type ResourceType, serveResource } from './resource.ts'

/** Tools find agents by Neutron's names for them. Berth's agent plumbs Linux bridges. */
const JOBS = {
  l2: { type: 'Linux bridge agent', binary: 'neutron-linuxbridge-agent', topic: 'N/A' },
  dhcp: { type: 'DHCP agent', binary: 'neutron-dhcp-agent', topic: 'dhcp_agent' },
} as const

function timestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString().slice(0, 19).replace('T', ' ')
}

const fields = {
  id: { show: (agent) => agent.id, ...searchable },
  agent_type: { show: (agent) => JOBS[agent.job].type, ...searchable },
  binary: { show: (agent) => JOBS[agent.job].binary, ...searchable },
  topic: { show: (agent) => JOBS[agent.job].topic, ...searchable },
  host: { show: (agent) => agent.host.name, ...searchable },
  admin_state_up: { show: (agent) => agent.enabled, update: flag, filter: byFlag, sort: true },
  alive: { show: (agent) => agent.host.alive, filter: byFlag },
  created_at: { show: (agent) => timestamp(agent.host.createdAt), filter: exactly },
  started_at: { show: (agent) => timestamp(agent.host.createdAt), filter: exactly },
  heartbeat_timestamp: { show: (agent) => timestamp(agent.host.reportedAt), filter: exactly },
  description: { show: (agent) => agent.description, update: v.nullable(text), filter: exactly },
  resources_synced: { show: () => null },
  availability_zone: { show: ({ job, host }) => (job === 'dhcp' ? host.zone : null), ...searchable },
  configurations: {
    show: ({ job, host }) =>
      job === 'dhcp'
        ? {}
        : { bridge_mappings: host.bridgeMappings, tunnel_types: host.tunnelTypes, tunneling_ip: host.tunnelIp },
  },
} satisfies Fields<Agent>

export const agentResource: ResourceType<Agent, typeof fields> = {
  name: 'agent',
  collection: 'agents',
  fields,
  idOf: (agent) => agent.id,
  list: (ctx, query) => listAgents(ctx, narrowing(query, 'host')),
  unordered: true,
  get: getAgent,
  create: () => Promise.reject(badRequest('An agent cannot be created. Report its host with `berth host report`.')),
  update: (ctx, id, body) => updateAgent(ctx, id, { enabled: body.admin_state_up, description: body.description }),
  remove: deleteAgent,
}

const zoneList: Listable<Zone & { id: string }> = {
  collection: 'availability_zones',
  fields: {
    id: { show: (zone) => zone.name, hidden: true, sort: true },
    name: { show: (zone) => zone.name, ...searchable },
    resource: { show: () => 'network', ...searchable },
    state: { show: (zone) => (zone.available ? 'available' : 'unavailable'), ...searchable },
  },
  idOf: (zone) => zone.id,
  async *list(ctx, _, walk) {
    yield* walkOver(
      (await listZones(ctx)).map((zone) => ({ ...zone, id: zone.name })),
      walk,
    )
  },
  async get(ctx, id) {
    const zone = (await listZones(ctx)).find(({ name }) => name === id)
    if (!zone) throw notFound('availability_zone', id)
    return { ...zone, id }
  },
}

/** Agents, the networks that DHCP agents host, and their availability zones. */
export function serveAgents(router: Router): void {
  serveResource(router, agentResource)
  serveDhcpScheduler(router, agentResource)
  for (const path of ['/availability_zones', '/availability-zones']) {
    endpoint(router, path, { GET: (call) => answerList(call, zoneList) })
  }
}
