import { setTimeout as sleep } from 'node:timers/promises'
import type { AgentOptions } from './options.ts'
import type { Poller } from './poller.ts'
import { reasonOf } from './reason.ts'
import { type LinkEvent, monitorLinks } from './system/link-monitor.ts'
import { Timer } from './timer.ts'

/** `tap` and the first 11 characters of a UUID. */
const PORT_TAP = /^tap[0-9a-f]{8}-[0-9a-f]{2}$/

const NEVER_MS = 2 ** 31 - 1

/** Has a port's tap plugged as it appears. The hypervisor is waiting, and the next poll may be 20 s away. */
export class TapWatcher {
  /** Why taps are noticed only by the ordinary passes, while that is so. */
  failure: string | undefined
  private readonly poller: Pick<Poller, 'follower' | 'sync' | 'failure'>
  private readonly options: Pick<AgentOptions, 'host' | 'intervalMs'>
  private readonly signal: AbortSignal
  private readonly states = new Map<string, string>()
  /** New taps for which the host has no port yet. */
  private readonly strangers = new Set<string>()
  private readonly plugTimer: Timer
  private readonly lookUpTimer: Timer

  constructor(poller: TapWatcher['poller'], options: TapWatcher['options'], signal: AbortSignal) {
    this.poller = poller
    this.options = options
    this.signal = signal
    this.plugTimer = new Timer(signal)
    this.lookUpTimer = new Timer(signal)
  }

  /** Until `signal`. Requests have a loop of their own, so that a tap that is known never waits for Berth. */
  async run(plug: () => Promise<void>): Promise<void> {
    await Promise.all([
      this.keepMonitoring(),
      this.whenWoken(this.plugTimer, plug),
      this.whenWoken(this.lookUpTimer, () => this.lookUp()),
    ])
  }

  private async whenWoken(timer: Timer, work: () => Promise<void>): Promise<void> {
    for (await timer.pause(NEVER_MS); !this.signal.aborted; await timer.pause(NEVER_MS)) await work()
  }

  private async keepMonitoring(): Promise<void> {
    const { signal } = this
    while (!signal.aborted) {
      await monitorLinks((event) => this.notice(event), signal).catch((error: unknown) => {
        this.failure = `New taps wait for the next pass: ${reasonOf(error)}`
      })
      await sleep(this.options.intervalMs, undefined, { signal }).catch(() => {})
      this.failure = undefined
    }
  }

  private notice({ device, state }: LinkEvent): void {
    if (!PORT_TAP.test(device) || this.states.get(device) === state) return
    const isNew = state !== null && !this.states.has(device)
    if (state === null) this.states.delete(device)
    else this.states.set(device, state)
    if (this.isKnown(device)) this.plugTimer.wake()
    else if (isNew) {
      this.strangers.add(device)
      this.lookUpTimer.wake()
    }
  }

  /** A heartbeat brings what has changed. A binding too new for that takes a read of all the host's ports. */
  private async lookUp(): Promise<void> {
    const taps = [...this.strangers]
    this.strangers.clear()
    if (taps.length === 0) return
    await this.poller.sync({ heartbeat: true })
    if (!this.poller.failure && !taps.every((tap) => this.isKnown(tap))) {
      this.poller.follower.reread(`ports/${this.options.host}`)
      await this.poller.sync({ heartbeat: false })
    }
    this.plugTimer.wake()
  }

  private isKnown(device: string): boolean {
    const { follower } = this.poller
    const ports = follower.values('ports', this.options.host) ?? []
    const segments = follower.values('plumbing', this.options.host)?.flatMap((piece) => piece.segments) ?? []
    return [...ports, ...segments.flatMap(({ vnics }) => vnics)].some(({ tap }) => tap === device)
  }
}
