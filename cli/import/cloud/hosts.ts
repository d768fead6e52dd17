import { groupBy } from '../../../core/platform/group-by.ts'
import type { Findings, Sourced } from '../findings.ts'
import type { Shown } from './fields.ts'

interface Configurations {
  readonly bridge_mappings?: Record<string, string>
  readonly interface_mappings?: Record<string, string>
  readonly device_mappings?: Record<string, string | string[]>
  readonly 'bridge-mappings'?: string
  readonly tunnel_types?: string[]
  readonly tunneling_ip?: string
}

/** One host for all of the layer-2 and DHCP agents that run on it. */
export function hostsOf(agents: readonly Shown[], findings: Findings): Sourced[] {
  const placed = agents.filter((agent) => {
    const fits = isDhcp(agent) || wiringOf(agent) !== undefined
    if (!fits) findings.note(`host ${agent.host}`, `Berth has no place for an agent of the type ${agent.agent_type}`)
    return fits
  })
  return [...groupBy(placed, (agent) => agent.host)].flatMap(([name, own]) => {
    const dhcp = own.find(isDhcp)
    const switches = own.filter((agent) => !isDhcp(agent))
    const wirings = switches.flatMap((agent) => wiringOf(agent) ?? [])
    return findings.record(`host ${name}`, {
      kind: 'host',
      name,
      description: switches.find((agent) => agent.description)?.description,
      bridge_mappings: Object.fromEntries(wirings.flatMap(({ mappings }) => mappings)),
      tunnel_types: [...new Set(wirings.flatMap(({ tunnels }) => tunnels))].sort(),
      tunnel_ip: wirings.find(({ ip }) => ip)?.ip,
      zone: own.find((agent) => agent.availability_zone)?.availability_zone ?? 'nova',
      enabled: switches.length === 0 || switches.some((agent) => agent.admin_state_up !== false),
      dhcp: dhcp !== undefined,
      dhcp_enabled: dhcp?.admin_state_up !== false,
      dhcp_description: dhcp?.description,
    })
  })
}

function isDhcp(agent: Shown): boolean {
  return agent.agent_type === 'DHCP agent'
}

/** Open vSwitch, Linux bridge, SR-IOV and OVN each report it in their own way. */
function wiringOf(agent: Shown): { mappings: string[][]; tunnels: string[]; ip?: string } | undefined {
  const said = (agent.configurations ?? {}) as Configurations
  if (/^OVN Controller/.test(String(agent.agent_type))) {
    const pairs = (said['bridge-mappings'] ?? '').split(',').filter(Boolean)
    return { mappings: pairs.map((pair) => pair.split(':').map((part) => part.trim())), tunnels: ['geneve'] }
  }
  const maps = [said.device_mappings, said.interface_mappings, said.bridge_mappings].filter((map) => map !== undefined)
  if (maps.length === 0 && !said.tunnel_types) return undefined
  const mappings = maps.flatMap((map) => Object.entries(map).map(([physical, to]) => [physical, [to].flat().join()]))
  return { mappings, tunnels: said.tunnel_types ?? [], ip: said.tunneling_ip }
}
