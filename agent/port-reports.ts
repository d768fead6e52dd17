import pMap from 'p-map'
import { ApiError, type BerthClient } from '../client/client.ts'
import type { BoundPort } from '../contract/native/bound-ports.ts'
import { portUnitName } from './design/ports/ports.ts'
import type { Observed } from './observed.ts'
import { reasonOf } from './reason.ts'

type Status = Pick<BoundPort, 'status' | 'reason'>

/** The port has left the host, or cannot be ACTIVE there. Saying it again is of use only once the port has changed. */
const REFUSALS = [404, 409]

/** Tells Berth the status of each bound port, when that differs from what Berth has. */
export class PortReports {
  /** Why the last reports did not all arrive. */
  failure: string | undefined
  private readonly client: Pick<BerthClient, 'hosts'>
  private readonly host: string
  private readonly signal: AbortSignal
  private current = new Map<BoundPort, Status>()
  /** By the port as it was read. When Berth sends it again, what Berth says counts again. */
  private readonly told = new WeakMap<BoundPort, Status>()
  private turn = Promise.resolve()
  private queued = false

  constructor(client: Pick<BerthClient, 'hosts'>, host: string, signal: AbortSignal) {
    this.client = client
    this.host = host
    this.signal = signal
  }

  /** Notes how a pass went. `links` are from before its steps, so a tap that has appeared since is not yet ACTIVE. */
  note(ports: readonly BoundPort[], links: Observed['links'], failures: ReadonlyMap<string, string>): void {
    const statusOf = ({ id, tap, admin_state_up }: BoundPort): Status => {
      const reason = failures.get(portUnitName(id)) ?? null
      return { status: reason === null && admin_state_up && links.has(tap) ? 'ACTIVE' : 'DOWN', reason }
    }
    this.current = new Map(ports.map((port) => [port, statusOf(port)]))
  }

  /** It never throws. Calls take turns, so that the reports of one port arrive in order. */
  send(): Promise<void> {
    if (this.queued) return this.turn
    this.queued = true
    this.turn = this.turn.then(async () => {
      this.queued = false
      this.failure = await this.sendDifferences().then(() => undefined, reasonOf)
    })
    return this.turn
  }

  private async sendDifferences(): Promise<void> {
    const due = [...this.current].filter(([port, { status, reason }]) => {
      const known = this.told.get(port) ?? port
      return known.status !== status || known.reason !== reason
    })
    const errors: unknown[] = []
    // Not by throwing, which would begin the next turn while requests of this one are under way.
    const tell = async ([port, status]: (typeof due)[number]): Promise<void> => {
      if (errors.length > 0) return
      try {
        await this.client.hosts.reportPort(this.host, port.id, status, { signal: this.signal })
        this.told.set(port, status)
      } catch (error) {
        if (error instanceof ApiError && REFUSALS.includes(error.status)) this.told.set(port, status)
        else errors.push(error)
      }
    }
    await pMap(due, tell, { concurrency: 8 })
    if (errors.length > 0) throw errors[0]
  }
}
