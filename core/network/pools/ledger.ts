import { addressHex, type Family } from '../../ip/address.ts'
import { type Range, type RangeSet, sizeOf, subtract, union } from '../../ip/range.ts'
import { familyOf, type Key, keyPart, type Row } from '../../platform/store/item.ts'
import { type Lock, readLock, writeLock } from '../../platform/store/lock.ts'
import { getRow, queryRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import type { SubnetPool } from './model.ts'

// What a pool has given out is stored as runs: one row for each stretch of adjacent prefixes. Reading it costs the
// number of gaps between them, however large the pool is and however many subnets it has. The head row is their lock.

/** The first and last address, in hex. */
type Run = readonly [string, string]

type PoolName = Pick<SubnetPool, 'id' | 'family'>

/** What one pool has given out, as one attempt at a transaction sees it, its own changes included. */
export class Ledger {
  taken: RangeSet
  /** Set when the pool is deleted. */
  closed = false
  private readonly tx: Transaction
  private readonly family: Family
  private readonly headKey: Key
  private readonly head: Lock | undefined
  private readonly runs: readonly Row<Run>[]
  private readonly shares = new Map<string, { key: Key; row?: Row<string>; addresses: bigint }>()

  private constructor(tx: Transaction, family: Family, headKey: Key, head: Lock | undefined, runs: Row<Run>[]) {
    this.tx = tx
    this.family = family
    this.headKey = headKey
    this.head = head
    this.runs = runs
    this.taken = runs.map(({ data: [first, last] }) => ({ first: BigInt(`0x${first}`), last: BigInt(`0x${last}`) }))
    tx.beforeCommit(() => this.write())
  }

  /** The transaction commits only if the ledger is still as it was read. */
  static open(tx: Transaction, { id, family }: PoolName): Promise<Ledger> {
    const headKey = { pk: `prefixes#${id}`, sk: 'head' }
    return tx.once(headKey.pk, async () => {
      const head = await readLock(tx.ctx, headKey)
      return new Ledger(tx, family, headKey, head, await queryRows<Run>(tx.ctx, headKey.pk, { prefix: 'run#' }))
    })
  }

  /** Call this before a refusal: the runs may have been read halfway through another's change. */
  async confirm(): Promise<void> {
    const head = await transactGetRow(this.tx.ctx, this.headKey)
    if (head?.stamp !== this.head?.stamp) throw new Retry('the subnet pool has changed')
  }

  /** How many addresses a project holds. */
  async heldBy(projectId: string): Promise<bigint> {
    return (await this.shareOf(projectId)).addresses
  }

  async take(block: Range, projectId: string): Promise<void> {
    this.taken = union([...this.taken, block])
    const share = await this.shareOf(projectId)
    share.addresses += sizeOf(block)
  }

  async giveBack(block: Range, projectId: string): Promise<void> {
    this.taken = subtract(this.taken, [block])
    const share = await this.shareOf(projectId)
    share.addresses -= sizeOf(block)
  }

  private async shareOf(projectId: string): Promise<{ addresses: bigint }> {
    const key = { pk: this.headKey.pk, sk: `project#${keyPart(projectId)}` }
    const row = this.shares.has(projectId) ? undefined : await getRow<string>(this.tx.ctx, key)
    const share = this.shares.get(projectId) ?? { key, row, addresses: BigInt(row?.data ?? 0) }
    this.shares.set(projectId, share)
    return share
  }

  private write(): void {
    const { tx, family, headKey, head } = this
    const stale = new Map(this.runs.map((row) => [row.sk, row]))
    for (const { first, last } of this.taken) {
      const run: Run = [addressHex({ family, value: first }), addressHex({ family, value: last })]
      const sk = `run#${run[0]}`
      if (stale.get(sk)?.data[1] !== run[1]) tx.overwrite({ pk: headKey.pk, sk }, run)
      stale.delete(sk)
    }
    for (const row of stale.values()) tx.discard(row)
    for (const { key, addresses } of this.shares.values()) {
      if (addresses > 0n) tx.overwrite(key, String(addresses))
      else tx.discard(key)
    }
    // The head stays after the last run goes, or a pool that was filled and emptied meanwhile would look unchanged.
    if (!this.closed) writeLock(tx, headKey, head, [familyOf(headKey)])
    else if (head) tx.remove(head)
    else tx.assert(headKey, undefined)
  }
}
