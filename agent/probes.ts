import { join } from 'node:path'
import pMap from 'p-map'
import type { Blueprint, Daemon, Unit } from './blueprint.ts'
import type { Observed, SeenDaemon } from './observed.ts'
import { type AgentOptions, namespaceOf, unitFolder } from './options.ts'
import { reasonOf } from './reason.ts'
import { activityOf, currentBoot, isAlive } from './system/processes.ts'
import { pingNfs, udpBacklog } from './system/sockets.ts'

/** A daemon that dies after every start would otherwise seem well at the end of every pass. */
const RESTART_SHOWN_PASSES = 6
/** A ping costs a process. One that failed is repeated on every pass. */
const PASSES_PER_PING = 6
/** A daemon is hung if messages have waited for this many passes, and it has not run. */
const HUNG_PASSES = 3

/** What earlier passes found of one daemon. */
interface History {
  restartedIn?: number
  answeredIn?: number
  stuck?: { readonly ticks: number; readonly since: number }
}

/** Looks for what is wrong although no step of a pass failed. */
export class Probes {
  private passes = 0
  private histories = new Map<string, History>()

  /** By unit, the fault. `observed` is from before the pass's steps. */
  async run({ units }: Blueprint, observed: Observed, options: AgentOptions): Promise<Map<string, string>> {
    this.passes++
    const earlier = this.histories
    this.histories = new Map()
    const daemons = units.flatMap((unit) => unit.daemons?.map((daemon) => ({ unit, daemon })) ?? [])
    const examine = async ({ unit, daemon }: (typeof daemons)[number]): Promise<[string, string][]> => {
      const stem = join(unitFolder(options, unit.name), daemon.name)
      const history = earlier.get(stem) ?? {}
      this.histories.set(stem, history)
      const seen = observed.daemons.get(unit.name)?.get(daemon.name)
      const fault = seen && (await this.faultOf(unit, daemon, seen, history, options).catch(reasonOf))
      return fault ? [[unit.name, `${daemon.name} ${fault} (see ${stem}.log)`]] : []
    }
    return new Map([...bridgeFaults(observed, options), ...(await pMap(daemons, examine, { concurrency: 8 })).flat()])
  }

  private async faultOf(
    unit: Unit,
    { probe }: Daemon,
    seen: SeenDaemon,
    history: History,
    options: AgentOptions,
  ): Promise<string | undefined> {
    if (!seen.alive && seen.boot === currentBoot()) history.restartedIn = this.passes
    const activity = isAlive(seen) ? activityOf(seen) : undefined
    if (activity?.stopped) return `is stopped, by a signal or a debugger. Resume it, or kill process ${seen.pid}`
    if (this.passes - (history.restartedIn ?? -Infinity) < RESTART_SHOWN_PASSES) return 'ended, and was started again'
    if (!activity || !probe) return undefined
    if ('nfs' in probe) {
      if (this.passes - (history.answeredIn ?? -Infinity) < PASSES_PER_PING) return undefined
      const within = unit.namespace ? ['ip', 'netns', 'exec', namespaceOf(options, unit.name)] : []
      const silence = await pingNfs(within, probe.nfs)
      if (!silence) history.answeredIn = this.passes
      return silence && `does not answer NFS at ${probe.nfs}: ${silence}`
    }
    const backlog = await udpBacklog(seen, probe.udp)
    if (backlog === undefined) return `has no socket on port ${probe.udp.join(' or ')}`
    if (backlog === 0 || history.stuck?.ticks !== activity.ticks) history.stuck = { ...activity, since: this.passes }
    return this.passes - history.stuck.since >= HUNG_PASSES ? 'does not read the requests that wait for it' : undefined
  }
}

/** A mapped bridge is checked also while no unit uses it, since Berth binds ports to the host on its word. */
export function bridgeFaults(
  { links }: Pick<Observed, 'links'>,
  { bridgeMappings }: Pick<AgentOptions, 'bridgeMappings'>,
): [string, string][] {
  return [...bridgeMappings].flatMap(([network, bridge]): [string, string][] => {
    const link = links.get(bridge)
    if (link?.kind === 'bridge' && link.up) return []
    const fault =
      link?.kind === 'bridge'
        ? `is down. Run: ip link set ${bridge} up`
        : 'is missing. Make it, or correct --bridge-mappings.'
    return [[`bridge-${network}`, `Linux bridge ${bridge}, for physical network ${network}, ${fault}`]]
  })
}
