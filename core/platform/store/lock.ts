import type { Context } from '../context.ts'
import { familyOf, type Key, keyId, type Row } from './item.ts'
import type { Transaction } from './transaction.ts'
import { transactGetRow, transactGetRows } from './transactional-read.ts'

// A lock is an item that every change of some set of rows writes, so that those changes happen one after another. That
// alone is not enough: DynamoDB may show the lock of the last change while one of its rows still reads as it was. So
// the lock lists the rows that were written with it, and the next change waits for them before it reads any.

/** Null if nothing needs waiting for. */
export type Lock = Row<readonly Key[] | null>

/** After this, plain reads show all that was committed under the lock. The rows must be under 40 KB. */
export async function readLock(ctx: Context, key: Key): Promise<Lock | undefined> {
  const lock = await transactGetRow<Lock['data']>(ctx, key)
  await transactGetRows(ctx, lock?.data ?? [], 'small')
  return lock
}

/** Call it once the rows of these families are planned. The transaction commits only if the lock is still as read. */
export function writeLock(tx: Transaction, key: Key, read: Lock | undefined, families: readonly string[]): void {
  const written = tx.keys().filter((each) => families.includes(familyOf(each)))
  tx.save<Lock['data']>(key, read, written)
}

/** Orders this transaction with every other that takes the lock. Call it before reading the rows of these families. */
export function takeLock(tx: Transaction, key: Key, families: readonly string[]): Promise<void> {
  return tx.once(keyId(key), async () => {
    const read = await readLock(tx.ctx, key)
    tx.beforeCommit(() => writeLock(tx, key, read, families))
  })
}
