import type { Context } from '../platform/context.ts'
import type { BerthError } from '../platform/errors.ts'
import { identityError } from './errors.ts'

/** A party that has this many waiting is refused at once. */
const MOST_WAITING = 100

/** Runs one job at a time. Parties, such as users, are served round-robin, and each party's jobs in order. */
export class FairQueue {
  /** In the order in which the parties are served. */
  readonly #waiting = new Map<string, Set<() => void>>()
  readonly #mostWaiting: number
  #busy = false

  constructor(mostWaiting = MOST_WAITING) {
    this.#mostWaiting = mostWaiting
  }

  get idle(): boolean {
    return !this.#busy
  }

  /** A job that has not started by the deadline is refused, and never starts. */
  async take<T>(ctx: Context, party: string, work: () => Promise<T>): Promise<T> {
    if (this.#busy) await this.#wait(ctx, party)
    this.#busy = true
    try {
      return await work()
    } finally {
      this.#next()
    }
  }

  #wait(ctx: Context, party: string): Promise<void> {
    const queue = this.#waiting.get(party) ?? new Set()
    if (queue.size >= this.#mostWaiting) throw tooBusy()
    return new Promise((resolve, reject) => {
      const start = (): void => {
        clearTimeout(timer)
        resolve()
      }
      const giveUp = (): void => {
        queue.delete(start)
        if (queue.size === 0) this.#waiting.delete(party)
        reject(tooBusy())
      }
      const timer = setTimeout(giveUp, Math.max(ctx.deadline - ctx.clock.now(), 0))
      this.#waiting.set(party, queue.add(start))
    })
  }

  #next(): void {
    const [first] = this.#waiting
    this.#busy = first !== undefined
    if (!first) return
    const [party, queue] = first
    const [start] = queue
    this.#waiting.delete(party)
    if (start) queue.delete(start)
    if (queue.size > 0) this.#waiting.set(party, queue)
    start?.()
  }
}

function tooBusy(): BerthError {
  return identityError('logins_waiting', 'Too many logins are waiting. Try again shortly.')
}
