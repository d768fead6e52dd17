import { text } from '../../contract/neutron/values.ts'
import { assignDhcp, dhcpHostsOf, dhcpNetworksOf, unassignDhcp } from '../../core/dhcp/pinning.ts'
import { type Agent, dhcpAgentOf, getAgent } from '../../core/hosts/agents.ts'
import { hostError } from '../../core/hosts/errors.ts'
import { listNetworks } from '../../core/network/networks.ts'
import { requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { parseValue, unwrap } from './bodies.ts'
import { answer, endpoint, noContent, type Router } from './endpoints.ts'
import { type Listable, walkOver } from './lists.ts'
import { networkResource } from './networks.ts'
import { answerList } from './resource.ts'

/** Neutron's `dhcp_agent_scheduler` extension. */
export function serveDhcpScheduler(router: Router, agents: Listable<Agent>): void {
  endpoint(router, '/networks/:id/dhcp-agents', {
    async GET(call) {
      const hosting = (await dhcpHostsOf(call.ctx, call.id)).map(dhcpAgentOf)
      return answerList(call, { ...agents, list: (_ctx, _query, walk) => walkOver(hosting, walk) })
    },
  })

  endpoint(router, '/agents/:id/dhcp-networks', {
    async GET(call) {
      const { job, host } = await scheduledAgent(call.ctx, call.id)
      const id = job === 'dhcp' ? await dhcpNetworksOf(call.ctx, host.name) : []
      if (id.length === 0) return answer({ networks: [] })
      return answerList(call, { ...networkResource, list: (ctx, _query, walk) => listNetworks(ctx, { id }, walk) })
    },
    async POST({ ctx, id, body }) {
      const networkId = parseValue('network_id', text, unwrap(await body(), 'network_id'))
      await assignDhcp(ctx, await dhcpHost(ctx, id), networkId)
      return answer(null, 201)
    },
  })

  endpoint(router, '/agents/:agent/dhcp-networks/:id', {
    async DELETE({ ctx, id, param }) {
      await unassignDhcp(ctx, await dhcpHost(ctx, param('agent')), id)
      return noContent()
    },
  })
}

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
