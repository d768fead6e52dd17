import { createHash } from 'node:crypto'
import { parseAddress } from '../ip/address.ts'
import { formatPrefix, prefixAround } from '../ip/prefix.ts'
import { type Context, perInstance } from '../platform/context.ts'
import { isRefusal } from '../platform/errors.ts'
import { type Key, keyPart, type Row } from '../platform/store/item.ts'
import { getRows } from '../platform/store/read.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { RateLimited } from './errors.ts'

// Failures are counted twice: for the account from one address, and for the account from everywhere. The second limit
// stops guessing from many addresses, and it spares those from which the account has logged in lately. So a stranger
// cannot keep a user out of their usual place. Accounts are counted as they were named, whether they exist or not.

export const WINDOW_MS = 5 * 60_000
export const FAILURES_PER_SOURCE = 10
export const FAILURES_PER_ACCOUNT = 50

const DAY_MS = 24 * 3600_000
const FAMILIAR_MS = 30 * DAY_MS

interface Tally {
  readonly failures: number
  readonly windowEnd: number
  readonly familiarUntil: number
}

interface Counter extends Tally {
  readonly key: Key
  readonly row: Row<Tally> | undefined
}

/** The latest attempt under way, by account and address. */
const latestOf = perInstance(() => new Map<string, Promise<unknown>>())

/** Runs a check of a password or a secret within the limits. `check` answers `undefined` for a failure. */
export async function limited<T>(
  ctx: Context,
  account: string,
  source: string,
  check: () => Promise<T | undefined>,
): Promise<T | undefined> {
  // A digest, because people type passwords into the field for the name.
  const pk = `login#${createHash('sha256').update(account).digest('base64url')}`
  // Attempts take turns, or a right guess could overtake the wrong ones that were sent before it.
  const [latest, line] = [latestOf(ctx), `${pk} ${siteOf(source)}`]
  const next = (): Promise<T | undefined> => attempt(ctx, pk, source, check)
  const mine = latest.get(line)?.then(next, next) ?? next()
  latest.set(line, mine)
  try {
    return await mine
  } finally {
    if (latest.get(line) === mine) latest.delete(line)
  }
}

async function attempt<T>(
  ctx: Context,
  pk: string,
  source: string,
  check: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const countFailure = (): Promise<undefined> =>
    transact(ctx, async (tx) => {
      for (const counter of await admit(ctx, pk, source)) save(tx, counter, { failures: counter.failures + 1 })
      return undefined
    })
  await admit(ctx, pk, source)
  // A remembered password passes while others are turned away as too many, so being turned away is an answer too.
  const passed = await check().catch(async (error: unknown) => {
    if (isRefusal(error, 'logins_waiting')) await countFailure()
    throw error
  })
  if (passed === undefined) return countFailure()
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
  const here = counterOf(hereKey, hereRow, now)
  const everywhere = counterOf(everywhereKey, everywhereRow, now)
  const blockedUntil = Math.max(
    here.failures >= FAILURES_PER_SOURCE ? here.windowEnd : 0,
    everywhere.failures >= FAILURES_PER_ACCOUNT && here.familiarUntil < now ? everywhere.windowEnd : 0,
  )
  if (blockedUntil === 0) return [here, everywhere]
  const seconds = Math.ceil((blockedUntil - now) / 1000)
  throw new RateLimited(seconds, `Too many logins to this account have failed. Try again in ${seconds} s.`)
}

function counterOf(key: Key, row: Row<Tally> | undefined, now: number): Counter {
  if (row?.data.failures && now < row.data.windowEnd) return { key, row, ...row.data }
  return { key, row, failures: 0, windowEnd: now + WINDOW_MS, familiarUntil: row?.data.familiarUntil ?? 0 }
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
