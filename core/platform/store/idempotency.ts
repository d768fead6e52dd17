import { brotliDecompressSync } from 'node:zlib'
import type { Context } from '../context.ts'
import { isRefusal, refusal } from '../errors.ts'
import { pack, packInParts, unpack } from './blob.ts'
import { type Key, keyPart } from './item.ts'
import { type Plan, type Transaction, transact } from './transaction.ts'
import { transactGetRow, transactGetRows } from './transactional-read.ts'
import type { Upgrade } from './upgrades.ts'

/** The result of the first request with an idempotency key, stored under `receipt#`. A long one is split over rows. */
interface IdempotencyRecord {
  readonly fingerprint: string
  readonly result?: unknown
  /** In its place, if it would not fit in one write unit. */
  readonly packed?: string
  readonly parts?: number
  /** Missing where release 0.1.0 wrote the parts, with Brotli. */
  readonly deflated?: true
}

/** A key holds for at least this long. */
const RETENTION_MS = 24 * 3600_000
const PLAIN_CHARACTERS = 800
const INLINE_CHARACTERS = 8000

function recordKey(key: string, part?: number): Key {
  return { pk: `receipt#${keyPart(key)}`, sk: part === undefined ? 'receipt' : `part#${part}` }
}

/** Writes the idempotency record in the transaction that does the request's work. `result` must survive JSON. */
export function recordResult(tx: Transaction, result: unknown): void {
  if (!tx.ctx.idempotency) return
  const { key, fingerprint } = tx.ctx.idempotency
  const expiresAt = tx.ctx.clock.now() + RETENTION_MS
  const text = JSON.stringify(result)
  let record: IdempotencyRecord = { fingerprint, result }
  if (text.length > INLINE_CHARACTERS) {
    const parts = packInParts(text)
    for (const [n, part] of parts.entries()) tx.overwrite(recordKey(key, n), part, { expiresAt })
    record = { fingerprint, parts: parts.length, deflated: true }
  } else if (text.length > PLAIN_CHARACTERS) record = { fingerprint, packed: pack(text) }
  // This refusal is never shown: on any refusal, `replaying` returns the recorded result.
  tx.create(recordKey(key), record, { expiresAt, refusal: () => refusal('conflict', 'This request was a repeat.') })
}

/** The answer already given under the request's idempotency key, if any. */
export async function firstAnswer<T>(ctx: Context): Promise<{ result: T } | undefined> {
  if (!ctx.idempotency) return undefined
  const { key, fingerprint } = ctx.idempotency
  const row = await transactGetRow<IdempotencyRecord>(ctx, recordKey(key))
  if (!row) return undefined
  if (row.data.fingerprint !== fingerprint) {
    throw refusal('idempotency_key_reused', 'This Idempotency-Key was used with another body. Choose a new key.')
  }
  if (row.data.packed) return { result: unpack<T>(row.data.packed) }
  if (!row.data.parts) return { result: row.data.result as T }
  const keys = Array.from({ length: row.data.parts }, (_, n) => recordKey(key, n))
  const parts = await transactGetRows<string>(ctx, keys)
  if (parts.includes(undefined)) {
    throw refusal('idempotency_key_reused', 'This Idempotency-Key was used, and its answer has expired.')
  }
  const packed = parts.map((part) => part?.data).join('')
  return { result: unpack<T>(packed, row.data.deflated ? undefined : brotliDecompressSync) }
}

/** Upgrades a result that an earlier release recorded. For a resource, pass its collection. */
export interface Upgrading<T> {
  readonly upgrade: Upgrade<T>
}

/**
 * Runs a create that calls {@link recordResult}. A repeat is refused, by its idempotency record or by what it created
 * the first time. Only then is the record read, so a first request pays for no read.
 */
export async function replaying<T>(
  ctx: Context,
  { upgrade }: Upgrading<NoInfer<T>>,
  create: () => Promise<T>,
): Promise<T> {
  try {
    return await create()
  } catch (error) {
    const first = isRefusal(error) && error.kind !== 'unavailable' ? await firstAnswer<T>(ctx) : undefined
    if (first) return upgrade(first.result)
    throw error
  }
}

/** For an answer that holds no stored resource. */
export const AS_STORED = { upgrade: <T>(answer: T): T => answer }

/** {@link transact} for the create that a request asked for: it honours the request's idempotency key. */
export function createOnce<T>(ctx: Context, upgrading: Upgrading<NoInfer<T>>, plan: Plan<T>): Promise<T> {
  return replaying(ctx, upgrading, () =>
    transact(ctx, async (tx) => {
      const result = await plan(tx)
      recordResult(tx, result)
      return result
    }),
  )
}
