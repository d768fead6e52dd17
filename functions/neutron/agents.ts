import { agent, schedulingRoutes, zone } from '../../contract/neutron/agents.ts'
import { badRequest } from '../../contract/neutron/error.ts'
import { network } from '../../contract/neutron/networks.ts'
import { assignDhcp, dhcpHostsOf, dhcpNetworksOf, unassignDhcp } from '../../core/dhcp/pinning.ts'
import {
  type Agent,
  deleteAgent,
  dhcpAgentOf,
  getAgent,
  listAgents,
  listZones,
  updateAgent,
  type Zone,
} from '../../core/hosts/agents.ts'
import { hostError } from '../../core/hosts/errors.ts'
import { requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { notFound } from '../../core/platform/errors.ts'
import { json } from '../http/json.ts'
import { serve } from './endpoints.ts'
import { narrowing } from './filters.ts'
import { answerList, type Listable, type Reading } from './lists.ts'
import { networkReading } from './networks.ts'
import { serveResource } from './resource.ts'

const agents: Reading<Agent> = {
  list: (ctx, query) => listAgents(ctx, narrowing(query, 'host')),
  unordered: true,
  get: getAgent,
}

const zones: Listable<Zone> = {
  ...zone,
  idOf: ({ name }) => name,
  list: (ctx) => listZones(ctx),
  unordered: true,
  async get(ctx, id) {
    const found = (await listZones(ctx)).find(({ name }) => name === id)
    if (!found) throw notFound('availability_zone', id)
    return found
  },
}

/** Agents, the networks that DHCP agents host, and their availability zones. */
export const agentEndpoints = [
  ...serveResource(agent, {
    ...agents,
    create: () => Promise.reject(badRequest('An agent cannot be created. Report its host with `berth host report`.')),
    update: (ctx, id, change) => updateAgent(ctx, id, change),
    remove: deleteAgent,
  }),
  ...serve(schedulingRoutes, {
    'GET /availability_zones': (call) => answerList(call, zones),
    async 'GET /networks/:id/dhcp-agents'(call) {
      const hosting = (await dhcpHostsOf(call.ctx, call.params.id)).map(dhcpAgentOf)
      return answerList(call, { ...agent, ...agents, list: () => hosting })
    },
    async 'GET /agents/:id/dhcp-networks'(call) {
      const { job, host } = await scheduledAgent(call.ctx, call.params.id)
      const ids = job === 'dhcp' ? await dhcpNetworksOf(call.ctx, host.name) : []
      if (ids.length === 0) return json(call.c, { networks: [] })
      const only = new URLSearchParams(ids.map((id): [string, string] => ['id', id]))
      return answerList(call, {
        ...network,
        ...networkReading,
        list: (ctx, _, walk) => networkReading.list(ctx, only, walk),
      })
    },
    async 'POST /agents/:id/dhcp-networks'({ ctx, params, body }) {
      await assignDhcp(ctx, await dhcpHost(ctx, params.id), body.network_id)
      return null
    },
    'DELETE /agents/:id/dhcp-networks/:network': async ({ ctx, params }) =>
      unassignDhcp(ctx, await dhcpHost(ctx, params.id), params.network),
  }),
]

/** Neutron refuses a member here, where elsewhere it hides the agent. */
function scheduledAgent(ctx: Context, id: string): Promise<Agent> {
  requireRole(ctx, 'admin', 'Scheduling networks on agents')
  return getAgent(ctx, id)
}

async function dhcpHost(ctx: Context, id: string): Promise<string> {
  const { job, host } = await scheduledAgent(ctx, id)
  if (job === 'dhcp') return host.name
  throw hostError('invalid_dhcp_agent', `Agent ${id} is not a DHCP agent. List those with agent_type=DHCP agent.`)
}
