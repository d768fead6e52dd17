import { isDeepStrictEqual } from 'node:util'
import type { BerthError } from '../errors.ts'
import { Retry } from './retry.ts'
import type { Action, Counts, CountTests, Expectation, Write } from './write.ts'

// DynamoDB takes one write for each item of a transaction. Two writes of one item become one that has the effect of
// doing them in turn, under the conditions of both. Where no single write can do that, it is a fault of the plan.

export interface PlannedWrite extends Write {
  /** What it means if the expectation fails. Without one, a race was lost and the plan is retried. */
  readonly refusal?: () => BerthError
}

/** `stamp` is the transaction's own. */
export function merge(earlier: PlannedWrite, later: PlannedWrite, stamp: string): PlannedWrite {
  const write = { ...earlier, action: mergeActions(earlier, later) }
  const { expect, refusal } = later
  if (expect === 'anything' || isMetBy(earlier.action, expect, stamp)) return write
  if (isDeepStrictEqual(earlier.expect, expect)) {
    return later.action.type === 'check' ? { ...write, refusal: earlier.refusal ?? refusal } : write
  }
  const replaced = earlier.action.type === 'put' || earlier.action.type === 'delete'
  if (testsCounts(expect) && replaced) throw unfit(later, 'test the counts of an item that it has replaced')
  if (earlier.expect === 'anything') return { ...write, expect, refusal }
  if (testsCounts(earlier.expect) && testsCounts(expect)) return { ...write, expect: both(earlier.expect, expect) }
  if (earlier.expect === 'absent' || expect === 'absent') {
    if (testsCounts(earlier.expect) || testsCounts(expect)) throw unfit(later, 'test the counts of an absent item')
    throw changed()
  }
  // A failure may now mean only that the item has changed, so the plan is retried and not refused.
  return { ...write, expect: both(earlier.expect, expect), refusal: undefined }
}

function both(first: Partial<CountTests>, second: Partial<CountTests>): CountTests {
  const stamp = first.stamp ?? second.stamp
  if (stamp !== (second.stamp ?? stamp)) throw changed()
  const anyOf = (first.anyOf ?? [[]]).flatMap((one) => (second.anyOf ?? [[]]).map((other) => [...one, ...other]))
  return stamp === undefined ? { anyOf } : { anyOf, stamp }
}

function changed(): Retry {
  return new Retry('an item changed between two reads')
}

/** The expectation is about what the plan itself has written, not about what is stored. */
function isMetBy(action: Action, expect: Expectation, stamp: string): boolean {
  return expect === 'absent' ? action.type === 'delete' : isDeepStrictEqual(expect, { stamp })
}

function testsCounts(expect: Expectation): expect is CountTests {
  return typeof expect === 'object' && 'anyOf' in expect
}

function mergeActions({ action: earlier }: Write, write: Write): Action {
  const later = write.action
  if (later.type === 'check') return earlier
  if (later.type === 'put' && earlier.type === 'count')
    throw unfit(write, 'replace an item whose counts it has changed')
  if (later.type !== 'count' || earlier.type === 'check') return later
  if (earlier.type === 'count') return counting(earlier, later)
  const item = earlier.type === 'put' ? earlier : ({ type: 'put', data: undefined, labels: {}, counts: {} } as const)
  const { add, set } = counting({ set: item.counts }, later)
  return { ...item, counts: { ...add, ...set } }
}

/** Changes of counts in turn, as one. No count is both set and added to, which DynamoDB refuses. */
export function counting(...changes: { add?: Counts; set?: Counts }[]): Extract<Action, { type: 'count' }> {
  const add: Record<string, number> = {}
  const set: Record<string, number> = {}
  for (const change of changes) {
    for (const name in change.set) delete add[name]
    Object.assign(set, change.set)
    for (const name in change.add) {
      const counts = name in set ? set : add
      counts[name] = (counts[name] ?? 0) + (change.add[name] ?? 0)
    }
  }
  return { type: 'count', add, set }
}

function unfit({ key }: Write, what: string): Error {
  return new Error(`A transaction cannot ${what}: ${key.pk} ${key.sk}`)
}
