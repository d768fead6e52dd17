import { LRUCache } from 'lru-cache'
import { type Context, perInstance } from '../context.ts'
import { refusal } from '../errors.ts'
import { Hook } from '../hooks.ts'
import { type Key, type Row, sumOf } from '../store/item.ts'
import { getRow, getRows, snapshotRows } from '../store/read.ts'
import { Retry } from '../store/retry.ts'
import { slotOf } from '../store/slots.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import type { CountTest } from '../store/write.ts'
import { writeEach } from '../store/write-each.ts'
import { isPaused } from '../store/write-gate.ts'
import {
  type Account,
  counterIn,
  counterKey,
  counterKeys,
  countName,
  countsOf,
  OWN,
  unsplitBasis,
  VOID,
} from './counters.ts'
import { type CountedResource, isServiceProject, quotaId, quotaSettings, quotas, UNLIMITED } from './model.ts'

/** For a resource that an earlier release stored without counting it. */
export interface Backfill {
  readonly resource: CountedResource
  /** Counts what is missing of one project's usage. It may be called in a plan, and again. */
  complete(ctx: Context, projectId: string): Promise<void>
}

export const backfills = new Hook<Backfill>()

async function completeUsage(ctx: Context, { projectId, resource }: Account): Promise<void> {
  for (const backfill of backfills.all(ctx)) if (backfill.resource === resource) await backfill.complete(ctx, projectId)
}

function usedIn(account: Account, counters: readonly (Row | undefined)[]): number {
  return sumOf(counters, countName(account, 'used'))
}

export async function usageOf(ctx: Context, account: Account): Promise<number> {
  if (!(await isPaused(ctx))) await completeUsage(ctx, account)
  return usedIn(account, await getRows(ctx, counterKeys(account)))
}

/** Counts resources in the transaction that creates them, or with a negative amount, deletes them. */
export function charge(tx: Transaction, projectId: string, resource: CountedResource, amount: number): void {
  const bill = tx.once(`usage ${resource} ${projectId}`, () => {
    const total = { amount: 0 }
    tx.beforeCommit(() => applyCharge(tx, { projectId, resource }, total.amount))
    return total
  })
  bill.amount += amount
}

/** Counts what has been stored for some time. Under a limit there is none such: see {@link Backfill}. */
export function countStored(tx: Transaction, projectId: string, resource: CountedResource, amount: number): void {
  const account = { projectId, resource }
  tx.count(counterKey(account, slotOf(tx).number), { add: countsOf(account, { used: amount, room: -amount }) })
}

/**
 * Counts what no quota may refuse. That can take more than one counter has room for, so all of them must ask for the
 * limit again. Only for a resource with few counters, and not together with a positive {@link charge}.
 */
export function chargeRegardless(tx: Transaction, projectId: string, resource: CountedResource, amount: number): void {
  for (const [n, key] of counterKeys({ projectId, resource }).entries()) {
    tx.count(key, { set: { basis: VOID }, add: { used: n === 0 ? amount : 0 } })
  }
}

/** Makes every counter ask for the limit again. */
export function voidAllowances(ctx: Context, account: Account): Promise<void> {
  return writeEach(ctx, counterKeys(account), (tx, key) => tx.count(key, { set: countsOf(account, { basis: VOID }) }))
}

/** The accounts whose counters have refused this instance a write. For those it looks first. */
const limited = perInstance(() => new LRUCache<string, true>({ max: 10_000 }))

async function applyCharge(tx: Transaction, account: Account, amount: number): Promise<void> {
  const { ctx } = tx
  const slot = slotOf(tx)
  const key = counterKey(account, slot.number)
  if (amount <= 0 || isServiceProject(account.projectId))
    return countStored(tx, account.projectId, account.resource, amount)

  const name = `${account.resource} ${account.projectId}`
  const byDefault = (await quotaSettings.read(ctx))[account.resource]
  let borrowed = 0
  if (limited(ctx).has(name)) {
    const { basis, room } = counterIn(account, await getRow(ctx, key))
    if (basis === UNLIMITED && byDefault === UNLIMITED) limited(ctx).delete(name)
    else if (room < amount || (basis !== OWN && basis !== byDefault)) borrowed = await borrow(tx, account, key, amount)
  }
  const basisName = countName(account, 'basis')
  const roomUnder = (basis: number): CountTest[] => [
    [basisName, '=', basis],
    [countName(account, 'room'), '>=', amount - borrowed],
  ]
  const unsplit: CountTest[][] = unsplitBasis(account) === UNLIMITED ? [[[basisName, 'absent']]] : []
  const underDefault: CountTest[][] =
    byDefault === UNLIMITED ? [...unsplit, [[basisName, '=', UNLIMITED]]] : [roomUnder(byDefault)]
  const add = countsOf(account, { used: amount, room: borrowed - amount })
  tx.count(key, { add }, { anyOf: [...underDefault, roomUnder(OWN)] })
  tx.onEnd(({ failed, lost }) => {
    if (failed(key)) limited(ctx).set(name, true)
    else if (lost(key)) slot.leave()
  })
}

interface Ledger {
  readonly quota: Row | undefined
  readonly limit: number
  readonly basis: number
  readonly counters: readonly (Row | undefined)[]
}

async function readLedger(ctx: Context, account: Account): Promise<Ledger> {
  const [quota, defaults, counters] = await Promise.all([
    quotas.get(ctx, quotaId(account.projectId)),
    quotaSettings.read(ctx, { fresh: true }),
    getRows(ctx, counterKeys(account)),
  ])
  const own = quota?.data.limits[account.resource]
  // An own quota of "unlimited" must hold whatever the default is, so it is split like a very large one.
  const limit = own === UNLIMITED ? Number.MAX_SAFE_INTEGER : (own ?? defaults[account.resource])
  return { quota, limit, basis: own === undefined ? limit : OWN, counters }
}

/** For a plan that begins work of several transactions: refuses what the quota has no room for now. It reserves nothing. */
export async function requireRoom(ctx: Context, account: Account, amount: number): Promise<void> {
  if (amount <= 0 || isServiceProject(account.projectId)) return
  await requireUnderLimit(ctx, account, await readLedger(ctx, account), amount)
}

async function requireUnderLimit(
  ctx: Context,
  account: Account,
  { limit, counters }: Pick<Ledger, 'limit' | 'counters'>,
  amount: number,
): Promise<void> {
  if (limit === UNLIMITED || usedIn(account, counters) + amount <= limit) return
  const used = usedIn(account, await snapshotRows(ctx, counterKeys(account)))
  if (used + amount <= limit) throw new Retry(`the usage of project ${account.projectId} has changed`)
  const way = `Project ${account.projectId} has ${used} of ${limit}. Delete some, or ask an admin to raise the quota.`
  throw refusal('over_quota', `Quota exceeded for resources: ['${account.resource}']. ${way}`)
}

/** Moves room from the richest counters in the same transaction, and returns how much. */
async function borrow(tx: Transaction, account: Account, own: Key, amount: number): Promise<number> {
  const { ctx } = tx
  const { limit, basis, counters } = await readLedger(ctx, account)
  await requireUnderLimit(ctx, account, { limit, counters }, amount)
  if (limit === UNLIMITED || !isSplit(account, counters, basis)) {
    if (limit !== UNLIMITED) await completeUsage(ctx, account)
    await split(ctx, account)
    throw new Retry(`the quota of project ${account.projectId} is being split over its counters`)
  }
  const roomOf = (counter: Row | undefined): number => counterIn(account, counter).room
  const rows = counters.filter((counter) => counter !== undefined)
  const needed = amount - roomOf(rows.find(({ pk }) => pk === own.pk))
  let borrowed = 0
  for (const lender of rows.filter(({ pk }) => pk !== own.pk).sort((a, b) => roomOf(b) - roomOf(a))) {
    if (borrowed >= needed || roomOf(lender) <= 0) break
    const loan = Math.min(roomOf(lender), Math.max(needed - borrowed, Math.ceil(roomOf(lender) / 2)))
    const stillThere: CountTest[] = [
      [countName(account, 'basis'), '=', basis],
      [countName(account, 'room'), '>=', loan],
    ]
    tx.count(lender, { add: countsOf(account, { room: -loan }) }, { anyOf: [stillThere] })
    borrowed += loan
  }
  return borrowed
}

/** Shares out what the limit leaves. While usage is above the limit nothing is split, so every create asks. */
function split(ctx: Context, account: Account): Promise<void> {
  return transact(ctx, async (tx) => {
    const { quota, limit, basis, counters } = await readLedger(ctx, account)
    const left = limit === UNLIMITED ? 0 : limit - usedIn(account, counters)
    if (left < 0 || isSplit(account, counters, basis)) return
    tx.assert(quotas.key(quotaId(account.projectId)), quota)
    for (const [n, key] of counterKeys(account).entries()) {
      const room = Math.floor(left / counters.length) + Number(n < left % counters.length)
      const { used } = counterIn(account, counters[n])
      tx.save(key, counters[n], undefined, {
        counts: { ...counters[n]?.counts, ...countsOf(account, { used, room, basis }) },
      })
    }
  })
}

function isSplit(account: Account, counters: readonly (Row | undefined)[], basis: number): boolean {
  return counters.every((counter) => counter?.counts[countName(account, 'basis')] === basis)
}
