import { isAdmin } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { notFound } from '../platform/errors.ts'
import { type HostView, withHeartbeats } from './heartbeats.ts'
import { dhcpAgentId, fabricsOf, hostId, hosts, offersDhcp, type Problem } from './model.ts'
import { deleteHost, listHosts, updateHost } from './reports.ts'

/** A host's L2 or DHCP role, which Neutron's clients see as an agent. It is derived from the host, not stored. */
export interface Agent {
  readonly id: string
  readonly job: 'l2' | 'dhcp'
  readonly host: HostView
  readonly enabled: boolean
  readonly description: string | null
  readonly problems: readonly Problem[]
}

/** The units whose failure concerns each agent. DHCP servers need their segments, so those are both agents'. */
const UNITS = { dhcp: /^(dhcp|metadata|segment|bridge|host)\b/, l2: /^(?!dhcp|metadata|share|forward|folder)/ }

function problemsOf(host: HostView, job: Agent['job']): Problem[] {
  return host.problems.filter(({ unit }) => UNITS[job].test(unit))
}

export interface Zone {
  readonly name: string
  /** Whether some host in it may be given DHCP servers. */
  readonly available: boolean
}

export function dhcpAgentOf(host: HostView): Agent {
  return {
    id: dhcpAgentId(host.name),
    job: 'dhcp',
    host,
    enabled: host.dhcpEnabled,
    description: host.dhcpDescription,
    problems: problemsOf(host, 'dhcp'),
  }
}

function l2AgentOf(host: HostView): Agent {
  return {
    id: host.id,
    job: 'l2',
    host,
    enabled: host.enabled,
    description: host.description,
    problems: problemsOf(host, 'l2'),
  }
}

/** Every host has at least one, so that it can be seen and deleted as an agent. */
function agentsOf(host: HostView): Agent[] {
  const l2 = l2AgentOf(host)
  if (!host.dhcp) return [l2]
  return fabricsOf(host).length > 0 ? [l2, dhcpAgentOf(host)] : [dhcpAgentOf(host)]
}

/** All agents, or those of the named hosts. Only an admin sees any. */
export async function* listAgents(ctx: Context, names?: readonly string[]): AsyncGenerator<Agent> {
  if (!isAdmin(ctx)) return
  const found = names ? await withHeartbeats(ctx, await hosts.getMany(ctx, names.map(hostId))) : listHosts(ctx)
  for await (const host of found) yield* agentsOf(host)
}

export async function getAgent(ctx: Context, id: string): Promise<Agent> {
  const row = isAdmin(ctx) && ((await hosts.get(ctx, id)) ?? (await hosts.find(ctx, 'dhcp_agent', id)))
  const agent = (await withHeartbeats(ctx, row ? [row] : [])).flatMap(agentsOf).find((found) => found.id === id)
  if (!agent) throw notFound('agent', id)
  return agent
}

/** Disabling the L2 agent disables the host; disabling the DHCP agent only moves its DHCP servers. */
export async function updateAgent(
  ctx: Context,
  id: string,
  { enabled, description }: Partial<Pick<Agent, 'enabled' | 'description'>>,
): Promise<Agent> {
  const { job, host } = await getAgent(ctx, id)
  const change = job === 'l2' ? { enabled, description } : { dhcpEnabled: enabled, dhcpDescription: description }
  return (job === 'l2' ? l2AgentOf : dhcpAgentOf)(await updateHost(ctx, host.name, change))
}

/** Deleting a host's last agent deletes the host. */
export async function deleteAgent(ctx: Context, id: string): Promise<void> {
  const { job, host } = await getAgent(ctx, id)
  if (agentsOf(host).length === 1) await deleteHost(ctx, host.name)
  else if (job === 'l2') await updateHost(ctx, host.name, { bridgeMappings: {}, tunnelTypes: [], description: null })
  else await updateHost(ctx, host.name, { dhcp: false, dhcpEnabled: true, dhcpDescription: null })
}

/** The zones of the hosts that run DHCP. Any caller may list them, to choose a network's zone hints. */
export async function listZones(ctx: Context): Promise<Zone[]> {
  const zones = new Map<string, boolean>()
  for await (const { data: host } of hosts.all(ctx)) {
    if (host.dhcp && host.zone !== null) zones.set(host.zone, zones.get(host.zone) || offersDhcp(host))
  }
  return [...zones].map(([name, available]) => ({ name, available }))
}
