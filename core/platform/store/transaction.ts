import type { Context } from '../context.ts'
import { type BerthError, isRefusal, refusal } from '../errors.ts'
import { type Key, keyId, type Labels, type Row } from './item.ts'
import { counting, merge, type PlannedWrite } from './merge.ts'
import { snapshotRows } from './read.ts'
import { backOff, Retry } from './retry.ts'
import { type Cancellation, type Counts, commitWrites, type Expectation, newStamp, type Write } from './write.ts'
import { throughGate } from './write-gate.ts'

export interface PutOptions extends Labels {
  readonly counts?: Counts
}

/**
 * One attempt at an atomic change. A plan reads what it needs and lists its writes here; nothing is sent until the plan
 * returns, so a plan does not read its own writes. Several writes of one item become one (merge.ts).
 */
export class Transaction {
  readonly ctx: Context
  /** Counted from 1. */
  readonly attempt: number
  /** The stamp of every row that this attempt writes. */
  readonly stamp: string
  private readonly writes = new Map<string, PlannedWrite>()
  private readonly parts = new Map<string, unknown>()
  private readonly finishers: (() => void | Promise<void>)[] = []
  private readonly listeners: ((ending: Ending) => void)[] = []

  constructor(ctx: Context, attempt: number) {
    this.ctx = ctx
    this.attempt = attempt
    this.stamp = newStamp(ctx)
  }

  /** Writes an item that must not exist yet. */
  create<T>(key: Key, data: T, options: PutOptions & Pick<PlannedWrite, 'refusal'> = {}): Row<T> {
    if (options.refusal && this.writes.get(keyId(key))?.action.type === 'put') throw options.refusal()
    return this.put(key, data, options, 'absent', options.refusal)
  }

  /** Writes over an item that must still be as it was read. Labels and counts are not carried over. */
  replace<T>(row: Row, data: T, options: PutOptions = {}): Row<T> {
    return this.put(row, data, options, { stamp: row.stamp })
  }

  /** Creates or replaces, according to what was read at `key`. */
  save<T>(key: Key, row: Row | undefined, data: T, options: PutOptions = {}): Row<T> {
    return row ? this.replace(row, data, options) : this.create(key, data, options)
  }

  /** Writes an item whatever is there. For rows that another write of this transaction protects. */
  overwrite<T>(key: Key, data: T, options: PutOptions = {}): Row<T> {
    return this.put(key, data, options, 'anything')
  }

  /** Deletes an item that must still be as it was read. */
  remove(row: Row): void {
    this.plan({ key: row, action: { type: 'delete' }, expect: { stamp: row.stamp } })
  }

  /** Deletes an item whatever is there. */
  discard(key: Key): void {
    this.plan({ key, action: { type: 'delete' }, expect: 'anything' })
  }

  /** Commits only if the item is still as it was read, or still absent. This conflicts like a write. */
  assert(key: Key, row: Row | undefined, refusal?: () => BerthError): void {
    this.plan({ key, action: { type: 'check' }, expect: row ? { stamp: row.stamp } : 'absent', refusal })
  }

  /** Changes counts without reading them. A missing item or count starts from zero. `set` comes before `add`. */
  count(key: Key, change: { add?: Counts; set?: Counts }, expect: Expectation = 'anything'): void {
    this.plan({ key, action: counting({ set: change.set }, { add: change.add }), expect })
  }

  /** The items that the plan has named so far. */
  keys(): Key[] {
    return [...this.writes.values()].map(({ key: { pk, sk } }) => ({ pk, sk }))
  }

  /** State that the steps of one plan share, such as the lanes that it has changed. */
  once<T>(name: string, create: () => T): T {
    if (!this.parts.has(name)) this.parts.set(name, create())
    return this.parts.get(name) as T
  }

  /** Lists more writes when the plan has returned. */
  beforeCommit(finish: () => void | Promise<void>): void {
    this.finishers.push(finish)
  }

  /** Called once, however the attempt ends. For keeping caches right. */
  onEnd(listener: (ending: Ending) => void): void {
    this.listeners.push(listener)
  }

  /** Runs a plan and commits it. {@link transact} is the way in. */
  async run<T>(plan: Plan<T>): Promise<{ result: T; cancelled?: Cancellation<PlannedWrite> }> {
    let ending: Ending = { committed: false, lost: () => false, failed: () => false }
    try {
      const result = await plan(this)
      for (const finish of this.finishers) await finish()
      const cancelled = await this.commit()
      const among = (writes: readonly Write[], key: Key): boolean => writes.some((w) => keyId(w.key) === keyId(key))
      const { failed = [], contended = [] } = cancelled ?? {}
      ending = {
        committed: !cancelled,
        failed: (key) => among(failed, key),
        lost: (key) => among(failed, key) || among(contended, key),
      }
      return { result, cancelled }
    } finally {
      for (const listener of this.listeners) listener(ending)
    }
  }

  /** Whether an attempt that seemed to fail did commit after all. */
  async landed(): Promise<boolean> {
    const keys = [...this.writes.values()].filter((write) => write.action.type === 'put').map((write) => write.key)
    return (await snapshotRows(this.ctx, keys)).some((row) => row?.stamp === this.stamp)
  }

  private async commit(): Promise<Cancellation<PlannedWrite> | undefined> {
    if (this.writes.size === 0) return undefined
    const { fence } = this.ctx
    if (fence) this.assert(fence, fence, () => refusal('lease_lost', 'Another worker has taken over this task.'))
    return commitWrites(this.ctx, this.stamp, [...this.writes.values()], throughGate)
  }

  private put<T>(key: Key, data: T, options: PutOptions, expect: Expectation, refusal?: () => BerthError): Row<T> {
    const { counts = {}, kind, actor, bulkId, expiresAt } = options
    const labels = { kind, actor, bulkId, expiresAt }
    this.plan({ key, action: { type: 'put', data, labels, counts }, expect, refusal })
    return { pk: key.pk, sk: key.sk, stamp: this.stamp, data, counts, kind, actor, bulkId, expiresAt }
  }

  private plan(write: PlannedWrite): void {
    const id = keyId(write.key)
    const earlier = this.writes.get(id)
    this.writes.set(id, earlier ? merge(earlier, write, this.stamp) : write)
  }
}

/** How an attempt ended. */
export interface Ending {
  readonly committed: boolean
  /** The item was not as expected. */
  failed(key: Key): boolean
  /** The item was not as expected, or another transaction held it. */
  lost(key: Key): boolean
}

export type Plan<T> = (tx: Transaction) => T | Promise<T>

/**
 * Makes a plan and commits it atomically. When a race is lost the plan is retried from fresh reads, until the
 * deadline. A plan must therefore have no other effect, and the ids of what it creates are chosen before it.
 */
export async function transact<T>(ctx: Context, plan: Plan<T>): Promise<T> {
  const doubtful: { tx: Transaction; result: T }[] = []
  for (let attempt = 1; ; attempt++) {
    const tx = new Transaction(ctx, attempt)
    let refused: BerthError | undefined
    let cause: string | Retry = 'refused'
    try {
      const { result, cancelled } = await tx.run(plan)
      if (!cancelled) return result
      if (cancelled.doubtful) doubtful.push({ tx, result })
      refused = refusalIn(cancelled)
      cause = describe(cancelled)
    } catch (error) {
      if (isRefusal(error) && error.kind !== 'unavailable') refused = error
      else if (error instanceof Retry) cause = error
      else throw error
    }
    // What stopped this attempt may be an earlier one that arrived late.
    for (const earlier of doubtful) if (await earlier.tx.landed()) return earlier.result
    if (refused) throw refused
    await backOff(ctx, attempt, cause)
  }
}

/** A refusal is final only if the plan was based on current data: that is, if no other write failed. */
function refusalIn({ failed, contended }: Cancellation<PlannedWrite>): BerthError | undefined {
  const refusals = failed.map((write) => write.refusal?.())
  const superseded = refusals.find((error) => error?.code === 'lease_lost')
  return superseded ?? (contended.length === 0 && refusals.every(Boolean) ? refusals[0] : undefined)
}

function describe({ failed, contended }: Cancellation<PlannedWrite>): string {
  const keys = (writes: readonly Write[]): string =>
    writes
      .slice(0, 3)
      .map(({ key }) => `${key.pk} ${key.sk}`)
      .join(', ')
  if (failed.length > 0) return `not as expected: ${keys(failed)}`
  return contended.length > 0 ? `held by another transaction: ${keys(contended)}` : 'throttled'
}
