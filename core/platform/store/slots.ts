import { type Context, perInstance } from '../context.ts'
import type { Transaction } from './transaction.ts'

/** How many ways each busy item is split: a network's guard, a subnet's free space, a project's count of ports. */
export const SLOTS = 64

export const EVERY_SLOT: readonly number[] = Array.from({ length: SLOTS }, (_, slot) => slot)

/** A transaction's hold on a slot. */
export interface Slot {
  readonly number: number
  /** Reports a conflict on this slot, so that the instance's next transaction uses another. */
  leave(): void
}

/** The slots that no transaction of this instance holds. The last is the one that worked most recently. */
const idle = perInstance<{ slots?: number[] }>(() => ({}))

/**
 * The slot of a transaction. An instance keeps using one slot until it has a conflict there, so instances spread over
 * the slots without coordinating. Concurrent transactions in one instance each get their own.
 */
export function slotOf(tx: Transaction): Slot {
  return tx.once('slot', () => {
    const state = idle(tx.ctx)
    const slots = state.slots ?? shuffled(tx.ctx, EVERY_SLOT)
    state.slots = slots
    const own = slots.pop()
    if (own === undefined) return { number: tx.ctx.random.below(SLOTS), leave: () => {} }
    tx.onEnd(() => slots.push(own))
    // Called from later listeners, when the slot is idle again.
    const leave = (): void => void slots.unshift(...slots.splice(slots.indexOf(own), 1))
    return { number: own, leave }
  })
}

export function shuffled<T>(ctx: Context, items: readonly T[]): T[] {
  return items
    .map((item) => ({ item, rank: ctx.random.below(2 ** 30) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item)
}
