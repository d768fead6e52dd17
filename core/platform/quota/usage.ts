import { LRUCache } from 'lru-cache'
import { type Context, perInstance } from '../context.ts'
import { refusal } from '../errors.ts'
import { type Key, keyPart, type Row, sumOf } from '../store/item.ts'
import { getRow, getRows, snapshotRows } from '../store/read.ts'
import { Retry } from '../store/retry.ts'
import { SLOTS, slotOf } from '../store/slots.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import type { CountTest } from '../store/write.ts'
import { writeEach } from '../store/write-each.ts'
import { type CountedResource, isServiceProject, quotaId, quotaSettings, quotas, UNLIMITED } from './model.ts'

// A project's usage is split over counters, so that its creates do not all write one item. Each has three counts:
//   used    its part of the usage, which may be negative
//   room    its part of what the limit still allows; the rooms and the usage add up to the limit
//   basis   which limit that was: a default (its value), OWN, or VOID. A counter that was never split has none.

/** Split from the project's own quota. */
export const OWN = -2
/** The quota has changed since. */
export const VOID = -3

/** What one project has of one resource. */
export interface Account {
  readonly projectId: string
  readonly resource: CountedResource
}

export function counterKeys(account: Account): Key[] {
  return Array.from({ length: counterCount(account) }, (_, slot) => counterKey(account, slot))
}

function counterCount({ resource }: Account): number {
  return resource === 'port' ? SLOTS : 4
}

function counterKey(account: Account, slot: number): Key {
  return { pk: `usage#${keyPart(account.projectId)}#${slot % counterCount(account)}`, sk: account.resource }
}

export async function usageOf(ctx: Context, account: Account): Promise<number> {
  return sumOf(await getRows(ctx, counterKeys(account)), 'used')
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
  return writeEach(ctx, counterKeys(account), (tx, key) => tx.count(key, { set: { basis: VOID } }))
}

/** The accounts whose counters have refused this instance a write. For those it looks first. */
const limited = perInstance(() => new LRUCache<string, true>({ max: 10_000 }))

async function applyCharge(tx: Transaction, account: Account, amount: number): Promise<void> {
  const { ctx } = tx
  const slot = slotOf(tx)
  const key = counterKey(account, slot.number)
  if (amount <= 0 || isServiceProject(account.projectId)) return tx.count(key, { add: { used: amount, room: -amount } })

  const name = `${account.resource} ${account.projectId}`
  const byDefault = (await quotaSettings.read(ctx))[account.resource]
  let borrowed = 0
  if (limited(ctx).has(name)) {
    const { basis = UNLIMITED, room = 0 } = (await getRow(ctx, key))?.counts ?? {}
    if (basis === UNLIMITED && byDefault === UNLIMITED) limited(ctx).delete(name)
    else if (room < amount || (basis !== OWN && basis !== byDefault)) borrowed = await borrow(tx, account, key, amount)
  }
  const roomUnder = (basis: number): CountTest[] => [
    ['basis', '=', basis],
    ['room', '>=', amount - borrowed],
  ]
  const underDefault: CountTest[][] =
    byDefault === UNLIMITED ? [[['basis', 'absent']], [['basis', '=', UNLIMITED]]] : [roomUnder(byDefault)]
  tx.count(key, { add: { used: amount, room: borrowed - amount } }, { anyOf: [...underDefault, roomUnder(OWN)] })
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
  if (limit === UNLIMITED || sumOf(counters, 'used') + amount <= limit) return
  const used = sumOf(await snapshotRows(ctx, counterKeys(account)), 'used')
  if (used + amount <= limit) throw new Retry(`the usage of project ${account.projectId} has changed`)
  const way = `Project ${account.projectId} has ${used} of ${limit}. Delete some, or ask an admin to raise the quota.`
  throw refusal('over_quota', `Quota exceeded for resources: ['${account.resource}']. ${way}`)
}

/** Moves room from the richest counters in the same transaction, and returns how much. */
async function borrow(tx: Transaction, account: Account, own: Key, amount: number): Promise<number> {
  const { ctx } = tx
  const { limit, basis, counters } = await readLedger(ctx, account)
  await requireUnderLimit(ctx, account, { limit, counters }, amount)
  if (limit === UNLIMITED || counters.some((counter) => counter?.counts.basis !== basis)) {
    await split(ctx, account)
    throw new Retry(`the quota of project ${account.projectId} is being split over its counters`)
  }
  const roomOf = (counter: Row): number => counter.counts.room ?? 0
  const rows = counters.filter((counter) => counter !== undefined)
  const needed = amount - sumOf([rows.find(({ pk }) => pk === own.pk)], 'room')
  let borrowed = 0
  for (const lender of rows.filter(({ pk }) => pk !== own.pk).sort((a, b) => roomOf(b) - roomOf(a))) {
    if (borrowed >= needed || roomOf(lender) <= 0) break
    const loan = Math.min(roomOf(lender), Math.max(needed - borrowed, Math.ceil(roomOf(lender) / 2)))
    const stillThere: CountTest[] = [
      ['basis', '=', basis],
      ['room', '>=', loan],
    ]
    tx.count(lender, { add: { room: -loan } }, { anyOf: [stillThere] })
    borrowed += loan
  }
  return borrowed
}

/** Shares out what the limit leaves. While usage is above the limit nothing is split, so every create asks. */
function split(ctx: Context, account: Account): Promise<void> {
  return transact(ctx, async (tx) => {
    const { quota, limit, basis, counters } = await readLedger(ctx, account)
    const left = limit === UNLIMITED ? 0 : limit - sumOf(counters, 'used')
    if (left < 0 || counters.every((counter) => counter?.counts.basis === basis)) return
    tx.assert(quotas.key(quotaId(account.projectId)), quota)
    for (const [n, key] of counterKeys(account).entries()) {
      const room = Math.floor(left / counters.length) + Number(n < left % counters.length)
      tx.save(key, counters[n], undefined, { counts: { used: counters[n]?.counts.used ?? 0, room, basis } })
    }
  })
}
