import { createHash } from 'node:crypto'
import { join } from 'node:path'
import type { DhcpDriver, FirewallDriver } from './drivers.ts'

export interface AgentOptions {
  /** The name under which Berth knows this host. */
  readonly host: string
  /** Each physical network with the operator's bridge that reaches it. */
  readonly bridgeMappings: ReadonlyMap<string, string>
  /** Where VXLAN tunnels end. Without it the host has none. */
  readonly tunnelIp: string | null
  readonly vxlanPort: number
  readonly availabilityZone?: string
  readonly stateDir: string
  readonly shareDir: string
  readonly dhcp: DhcpDriver | null
  readonly leaseSeconds: number
  readonly firewall: FirewallDriver | null
  /** Whether to plug the taps of the ports that are bound to this host. */
  readonly plugPorts?: boolean
  /** Runs the metadata proxy, given the path of its configuration as one more argument. */
  readonly proxyCommand: readonly string[]
  /** The pause between passes. */
  readonly intervalMs: number
  /** The pause between requests, if the operator chose one. */
  readonly pollMs: number | null
}

/** How an agent tells what it made from everything else on the machine, other agents' work included. */
export interface Marks {
  /** Begins the name of each network namespace. */
  readonly prefix: string
  /** Begins the name of each nftables table. */
  readonly table: string
  /** The device group of each link. Unlike an alias, it is set in the very call that makes the link. */
  readonly group: number
}

export function digest(value: unknown, length = 12): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length)
}

export function marksOf(host: string): Marks {
  const id = digest(host, 7)
  return { prefix: `berth-${id}-`, table: `berth_${id}_`, group: 0x40000000 + Number.parseInt(id, 16) }
}

export function unitsFolder({ stateDir }: Pick<AgentOptions, 'stateDir'>): string {
  return join(stateDir, 'units')
}

/** Holds the files, logs and process records of one unit's daemons. */
export function unitFolder(options: Pick<AgentOptions, 'stateDir'>, unit: string): string {
  return join(unitsFolder(options), unit)
}

export function namespaceOf({ host }: Pick<AgentOptions, 'host'>, unit: string): string {
  return marksOf(host).prefix + unit
}
