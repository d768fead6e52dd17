import { resolve } from 'node:path'
import { type Logger, pino } from 'pino'
import type { BerthClient } from '../client/client.ts'
import { Agent } from './agent.ts'
import { NOTHING } from './blueprint.ts'
import { describePlan, tearDown } from './converge.ts'
import { dnsmasq } from './design/dnsmasq.ts'
import { nftables } from './design/firewall.ts'
import { loadDriver } from './drivers.ts'
import type { AgentOptions } from './options.ts'

/** The flags of `berth agent`, parsed. */
export interface AgentFlags
  extends Pick<
    AgentOptions,
    'host' | 'vxlanPort' | 'availabilityZone' | 'stateDir' | 'shareDir' | 'leaseSeconds' | 'plugPorts'
  > {
  readonly bridgeMappings?: ReadonlyMap<string, string>
  readonly tunnelIp?: string
  readonly dhcp: string
  readonly firewall: string
  readonly interval?: number
  readonly dryRun?: boolean
  readonly once?: boolean
  readonly teardown?: boolean
  readonly verbose?: boolean
}

/** Does what the flags ask. Under `--dry-run` it answers the plan's lines. */
export async function runAgent(flags: AgentFlags, connect: () => Promise<BerthClient>): Promise<string[] | undefined> {
  if (process.platform !== 'linux') throw new Error('The agent runs only on Linux.')
  if (process.getuid?.() !== 0) {
    throw new Error('The agent reads and makes network namespaces. Run it as root.')
  }
  const log: Logger = pino({
    level: flags.verbose ? 'debug' : 'info',
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
  })
  if (flags.teardown) return flags.dryRun ? describePlan(NOTHING, flags) : throwIfFailed(await tearDown(flags, log))

  const stop = new AbortController()
  const agent = new Agent(await connect(), await optionsOf(flags), log, stop.signal)
  if (flags.dryRun) return agent.dryRun()
  if (flags.once) return throwIfFailed(await agent.runOnce())
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort())
  await agent.run()
  log.info('stopped; all that it set up goes on serving')
  return undefined
}

async function optionsOf(flags: AgentFlags): Promise<AgentOptions> {
  return {
    ...flags,
    bridgeMappings: flags.bridgeMappings ?? new Map(),
    tunnelIp: flags.tunnelIp ?? null,
    dhcp: await loadDriver(flags.dhcp, 'dnsmasq', dnsmasq),
    firewall: await loadDriver(flags.firewall, 'nftables', nftables),
    proxyCommand: [process.execPath, resolve(process.argv[1] ?? ''), 'agent-metadata-proxy'],
    intervalMs: (flags.interval ?? 5) * 1000,
    pollMs: flags.interval === undefined ? null : flags.interval * 1000,
  }
}

function throwIfFailed(failures: ReadonlyMap<string, string>): undefined {
  if (failures.size > 0) throw new Error([...failures].map(([unit, reason]) => `${unit}: ${reason}`).join('\n'))
  return undefined
}
