import type { Context } from '../platform/context.ts'
import { type Key, keyPart, type Row } from '../platform/store/item.ts'
import { getRow, getRows } from '../platform/store/read.ts'
import type { Transaction } from '../platform/store/transaction.ts'
import { transactGetRows } from '../platform/store/transactional-read.ts'

/**
 * Counts of what depends on a share network, server, share, snapshot or back end, or is charged to a quota. Creating a
 * child updates the counts and is conditional on the parent's row. Deleting a parent is conditional on the counts, so
 * the two cannot both succeed.
 */
export interface Usage {
  readonly shares: number
  readonly gigabytes: number
  readonly servers: number
  /** Servers without update support. */
  readonly fixedServers: number
  readonly snapshots: number
  readonly snapshotGigabytes: number
  readonly networks: number
  /** Shares that are being made from a snapshot. */
  readonly clones: number
  readonly rules: number
  readonly queuedRules: number
  readonly failedRules: number
  /** When the counts last changed. */
  readonly changedAt: number
}

export type Amounts = Partial<Omit<Usage, 'changedAt'>>

/** What one resource adds to the counts, by the id that each is kept under. */
export type Tally = readonly (readonly [id: string, amounts: Amounts])[]

const UNUSED: Usage = {
  shares: 0,
  gigabytes: 0,
  servers: 0,
  fixedServers: 0,
  snapshots: 0,
  snapshotGigabytes: 0,
  networks: 0,
  clones: 0,
  rules: 0,
  queuedRules: 0,
  failedRules: 0,
  changedAt: 0,
}

export const USAGE_COUNTS = Object.keys(UNUSED).filter((name) => name !== 'changedAt')

export function usageKey(id: string): Key {
  return { pk: `share_usage#${keyPart(id)}`, sk: 'usage' }
}

function usageIn(row: Row | undefined): Usage {
  return { ...UNUSED, ...row?.counts }
}

/** Pairs each item with its usage. Use `transactional` to decide on counts without a condition on them. */
export async function withUsage<T extends { readonly id: string }>(
  ctx: Context,
  items: readonly T[],
  { transactional = false } = {},
): Promise<[T, Usage][]> {
  const keys = items.map(({ id }) => usageKey(id))
  const rows = await (transactional ? transactGetRows : getRows)(ctx, keys)
  return items.map((item, index) => [item, usageIn(rows[index])])
}

export async function readUsage(ctx: Context, id: string): Promise<Usage> {
  return usageIn(await getRow(ctx, usageKey(id)))
}

export async function transactGetUsage(ctx: Context, id: string): Promise<Usage> {
  return usageIn((await transactGetRows(ctx, [usageKey(id)]))[0])
}

/** Reads the counts, and lets the transaction commit only if they are still so. Call it before {@link countUsage}. */
export async function holdUsage(tx: Transaction, id: string): Promise<Usage> {
  const row = await getRow(tx.ctx, usageKey(id))
  tx.assert(usageKey(id), row)
  return usageIn(row)
}

/** Lets the transaction commit only while some share is counted here. Call it before {@link countUsage}. */
export function holdSomeShare(tx: Transaction, id: string): void {
  tx.count(usageKey(id), {}, { anyOf: [[['shares', '>=', 1]]] })
}

/** Lets the transaction commit only while a count is no more than `most`, which is not negative. Call it first. */
export function holdAtMost(tx: Transaction, id: string, name: keyof Amounts, most: number): void {
  tx.count(usageKey(id), {}, { anyOf: [[[name, '<', most + 1]], [[name, 'absent']]] })
}

export function countUsage(tx: Transaction, id: string, add: Amounts): void {
  tx.count(usageKey(id), { add, set: { changedAt: tx.ctx.clock.now() } })
}

/** Brings the counts from a resource's old tally to its new one. Those that stay as they are are not written. */
export function recount(tx: Transaction, before: Tally, after: Tally): void {
  const changes = new Map<string, Record<string, number>>()
  for (const [tally, sign] of [
    [before, -1],
    [after, 1],
  ] as const) {
    for (const [id, amounts] of tally) {
      const change = changes.get(id) ?? {}
      for (const [name, amount] of Object.entries(amounts)) change[name] = (change[name] ?? 0) + sign * amount
      changes.set(id, change)
    }
  }
  for (const [id, change] of changes) if (Object.values(change).some(Boolean)) countUsage(tx, id, change)
}

/** For the transaction that deletes the parent. */
export function dropUsage(tx: Transaction, id: string): void {
  tx.discard(usageKey(id))
}
