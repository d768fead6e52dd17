import { createHash } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { parseAddress } from '../ip/address.ts'
import { formatPrefix, prefixAround } from '../ip/prefix.ts'
import { type Context, perInstance } from '../platform/context.ts'
import { isRefusal } from '../platform/errors.ts'
import { type Key, keyPart, type Row } from '../platform/store/item.ts'
import { getRows } from '../platform/store/read.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { RateLimited } from './errors.ts'
import { FairQueue } from './fair-queue.ts'

// Failed logins are counted twice: per account and source address, and per account overall. The second limit stops
// guessing from many addresses. It exempts addresses from which the account has logged in recently, so an attacker
// cannot lock a user out of those. Accounts are counted by the name given, whether or not they exist.

export const WINDOW_MS = 5 * 60_000
export const FAILURES_PER_SOURCE = 10
export const FAILURES_PER_ACCOUNT = 50

const DAY_MS = 24 * 3600_000
const FAMILIAR_MS = 30 * DAY_MS

interface Window {
  readonly failures: number
  readonly windowEnd: number
}

interface Tally extends Window {
  readonly familiarUntil: number
}

interface Counter extends Tally {
  readonly key: Key
  readonly row: Row<Tally> | undefined
}

/** Where an attempt comes from. */
export interface Origin {
  /** An IPv4 address or an IPv6 /64. */
  readonly site: string
  /** The account has logged in from there lately. */
  readonly familiar: boolean
}

/** Returns `undefined` for a wrong password or secret. Only that counts as a failed login; a thrown error does not. */
type Check<T> = (origin: Origin) => Promise<T | undefined>

const stateOf = perInstance(() => ({
  /** The attempts under way, by account and address. */
  queues: new Map<string, FairQueue>(),
  /** Failures that could not be stored. Correct logins still succeed then, so wrong ones must still be limited. */
  unstored: new LRUCache<string, Window>({ max: 10_000 }),
}))

/** Runs a check of a password or a secret within the limits. */
export async function limited<T>(
  ctx: Context,
  account: string,
  source: string,
  check: Check<T>,
): Promise<T | undefined> {
  // A digest, because people type passwords into the field for the name.
  const pk = `login#${createHash('sha256').update(account).digest('base64url')}`
  // Attempts run one at a time, or a correct guess could overtake earlier wrong ones and escape the limit.
  const [{ queues }, name] = [stateOf(ctx), `${pk} ${siteOf(source)}`]
  const queue = queues.get(name) ?? new FairQueue(Number.POSITIVE_INFINITY)
  queues.set(name, queue)
  try {
    return await queue.take(ctx, name, () => attempt(ctx, pk, source, check))
  } finally {
    if (queue.idle && queues.get(name) === queue) queues.delete(name)
  }
}

async function attempt<T>(ctx: Context, pk: string, source: string, check: Check<T>): Promise<T | undefined> {
  const counters = await admit(ctx, pk, source)
  const passed = await check({ site: siteOf(source), familiar: counters[0].familiarUntil > ctx.clock.now() })
  if (passed === undefined) {
    await transact(ctx, async (tx) => {
      for (const counter of await admit(ctx, pk, source)) save(tx, counter, { failures: counter.failures + 1 })
    }).catch((error: unknown) => {
      if (!(error instanceof RateLimited)) for (const counter of counters) countInMemory(ctx, counter)
      throw error
    })
    return undefined
  }
  // The limits are read again: other instances may have counted failures meanwhile.
  const familiarUntil = ctx.clock.now() + FAMILIAR_MS
  await transact(ctx, async (tx) => {
    const [here] = await admit(ctx, pk, source)
    if (here.familiarUntil < familiarUntil - DAY_MS) save(tx, here, { familiarUntil })
  }).catch((error: unknown) => {
    // A table that takes no writes at the moment must not stop logins.
    if (!isRefusal(error) || error.kind !== 'unavailable') throw error
  })
  return passed
}

async function admit(ctx: Context, pk: string, source: string): Promise<[here: Counter, everywhere: Counter]> {
  const hereKey = { pk, sk: `from#${keyPart(siteOf(source))}` }
  const everywhereKey = { pk, sk: 'all' }
  const [hereRow, everywhereRow] = await getRows<Tally>(ctx, [hereKey, everywhereKey])
  const now = ctx.clock.now()
  const here = counterOf(ctx, hereKey, hereRow)
  const everywhere = counterOf(ctx, everywhereKey, everywhereRow)
  const blockedUntil = Math.max(
    here.failures >= FAILURES_PER_SOURCE ? here.windowEnd : 0,
    everywhere.failures >= FAILURES_PER_ACCOUNT && here.familiarUntil < now ? everywhere.windowEnd : 0,
  )
  if (blockedUntil === 0) return [here, everywhere]
  const seconds = Math.ceil((blockedUntil - now) / 1000)
  throw new RateLimited(seconds, `Too many logins to this account have failed. Try again in ${seconds} s.`)
}

function counterOf(ctx: Context, key: Key, row: Row<Tally> | undefined): Counter {
  const now = ctx.clock.now()
  const { failures, windowEnd } = [row?.data, stateOf(ctx).unstored.get(key.pk + key.sk)].reduce<Window>(
    (most, tally) => (tally && now < tally.windowEnd && tally.failures > most.failures ? tally : most),
    { failures: 0, windowEnd: now + WINDOW_MS },
  )
  return { key, row, failures, windowEnd, familiarUntil: row?.data.familiarUntil ?? 0 }
}

function countInMemory(ctx: Context, { key, row }: Counter): void {
  const { failures, windowEnd } = counterOf(ctx, key, row)
  stateOf(ctx).unstored.set(key.pk + key.sk, { failures: failures + 1, windowEnd })
}

function save(tx: Transaction, { key, row, ...before }: Counter, change: Partial<Tally>): void {
  const tally = { ...before, ...change }
  tx.save(key, row, tally, { expiresAt: Math.max(tally.windowEnd, tally.familiarUntil) })
}

/** One IPv6 machine has a whole /64 to send from. */
function siteOf(source: string): string {
  const plain = source.replace(/^::ffff:(?=.*\.)/i, '')
  const address = parseAddress(plain)
  return address?.family === 6 ? formatPrefix(prefixAround(address, 64)) : plain
}
