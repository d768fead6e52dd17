import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { BerthClient } from '../client/client.ts'
import { Follower, type SyncAnswer, type SyncRequest } from '../client/follower.ts'
import type { HostReport } from '../client/hosts.ts'
import { STORAGE_TASK } from '../client/shares.ts'
import type { DiskReport } from '../contract/native/hosts.ts'
import { SYNC_LIMITS } from '../contract/native/sync.ts'
import { rootsOf } from './desired.ts'
import type { AgentOptions } from './options.ts'
import { pauseMs } from './pace.ts'
import { reasonOf } from './reason.ts'
import { Timer } from './timer.ts'

/** Until Berth has said otherwise. */
const HEARTBEAT_MS = 20_000

/** The agent's side of the one request: the host's report and problems go up, and what has changed comes down. */
export class Poller {
  readonly follower: Follower
  /** Whether Berth last said that a task can be claimed. */
  hasTasks = false
  private readonly options: AgentOptions
  private readonly signal: AbortSignal
  private readonly timer: Timer
  private problems: { unit: string; reason: string }[] | undefined
  private disk: DiskReport | undefined
  private heartbeatMs = HEARTBEAT_MS
  private failed: { readonly times: number; readonly reason: string } | undefined

  /** `watch` is for the agent that goes on polling. */
  constructor(client: BerthClient, options: AgentOptions, signal: AbortSignal, watch: boolean) {
    this.options = options
    this.signal = signal
    this.timer = new Timer(signal)
    const send = (request: SyncRequest): Promise<SyncAnswer> => client.hosts.sync(options.host, request, { signal })
    this.follower = new Follower({ roots: rootsOf(options), send, watch })
  }

  /** Why the last request failed, if it did. */
  get failure(): string | undefined {
    return this.failed?.reason
  }

  /** Sets what the next heartbeats say is failing. If a unit has joined or left, one is sent at once. */
  setProblems(current: ReadonlyMap<string, string>): void {
    const before = this.problems?.map(({ unit }) => unit)
    this.problems = withinLimits(current)
    if (
      !isDeepStrictEqual(
        before,
        this.problems.map(({ unit }) => unit),
      )
    )
      this.syncSoon()
  }

  /** Sets what the next heartbeats say of the share folder. A change is sent at once. */
  setDisk(disk: DiskReport): void {
    if (!isDeepStrictEqual(disk, this.disk)) this.syncSoon()
    this.disk = disk
  }

  /** Cuts the pause short, unless the agent is backing off. */
  syncSoon(): void {
    this.timer.wake()
  }

  /** Brings the topics up to date. Without `heartbeat` it tells Berth nothing, and hears only of unwatched topics. */
  async sync({ heartbeat }: { heartbeat: boolean }): Promise<void> {
    const task_types = this.servesShares() ? [STORAGE_TASK] : undefined
    try {
      const answer = await this.follower.sync(
        heartbeat
          ? { host: { ...reportOf(this.options), storage: this.disk }, problems: this.problems, task_types }
          : {},
      )
      this.heartbeatMs = answer.heartbeat_seconds * 1000
      if (heartbeat) this.hasTasks = answer.tasks
      this.failed = undefined
    } catch (error) {
      this.failed = { times: (this.failed?.times ?? 0) + 1, reason: reasonOf(error) }
    }
  }

  /** Waits until the next request is due. */
  async pause(): Promise<void> {
    const { host, pollMs: chosenMs } = this.options
    const prompt = Boolean(this.follower.values('dhcp', host)?.length) || this.servesShares()
    const wait = pauseMs({ chosenMs, heartbeatMs: this.heartbeatMs, prompt, failures: this.failed?.times ?? 0 })
    if (this.failed) await sleep(wait, undefined, { signal: this.signal }).catch(() => {})
    else await this.timer.pause(this.follower.behind ? 0 : wait)
  }

  /** True also while that is not known. */
  servesShares(): boolean {
    return this.follower.values('storage', this.options.host)?.length !== 0
  }
}

function reportOf({ bridgeMappings, tunnelIp, dhcp, availabilityZone, plugPorts }: AgentOptions): HostReport {
  return {
    bridge_mappings: Object.fromEntries(bridgeMappings),
    tunnel_types: tunnelIp ? ['vxlan'] : [],
    tunnel_ip: tunnelIp,
    dhcp: dhcp !== null,
    availability_zone: availabilityZone,
    ...(plugPorts && { vif_type: 'tap', vnic_types: ['normal'], active_when: 'reported' }),
  }
}

/** Causes come first in `problems`, so what is left out is what fails because of them. */
export function withinLimits(problems: ReadonlyMap<string, string>): { unit: string; reason: string }[] {
  const all = [...problems].map(([unit, reason]) => ({
    unit: unit.slice(0, SYNC_LIMITS.unit),
    reason: reason.slice(0, SYNC_LIMITS.reason),
  }))
  if (all.length <= SYNC_LIMITS.problems) return all
  const kept = all.slice(0, SYNC_LIMITS.problems - 1)
  return [...kept, { unit: 'others', reason: `${all.length - kept.length} more units fail. The agent's log has them.` }]
}
