import { prefix } from '../../ip/prefix.ts'
import { covers, subtract } from '../../ip/range.ts'
import { owns, visibleRow } from '../../platform/access.ts'
import { refusal } from '../../platform/errors.ts'
import { type Key, keyPart } from '../../platform/store/item.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transactGetRow, transactGetRows } from '../../platform/store/transactional-read.ts'
import { subnetPoolError } from './errors.ts'
import { addressScopes, type SubnetPool, spaceOf, subnetPools } from './model.ts'

// An address scope lists its pools in one item. Every change that could make two of them overlap writes it, so those
// changes happen one after another.

/** A pool that joins a scope or grows in it is compared with every other. */
const MOST_POOLS = 1000

export function membersKey(scopeId: string): Key {
  return { pk: `scope_pools#${keyPart(scopeId)}`, sk: 'pools' }
}

/** The pools of a scope. The transaction commits only if no pool has joined it, left it or grown in it since. */
export async function poolsOf(tx: Transaction, scopeId: string): Promise<SubnetPool[]> {
  const row = await transactGetRow<string[]>(tx.ctx, membersKey(scopeId))
  tx.assert(membersKey(scopeId), row)
  const keys = (row?.data ?? []).map((id) => subnetPools.key(id))
  const pools = (await transactGetRows<SubnetPool>(tx.ctx, keys)).flatMap((pool) => pool?.data ?? [])
  if (pools.filter((pool) => pool.addressScopeId === scopeId).length === keys.length) return pools
  throw new Retry(`the pools of address scope ${scopeId} are changing`)
}

/** Keeps a scope right when a pool is created, changed or deleted. */
export async function planMembership(
  tx: Transaction,
  before: SubnetPool | undefined,
  after: SubnetPool | undefined,
): Promise<void> {
  const [from, to] = [before?.addressScopeId, after?.addressScopeId]
  if (before && from && from !== to) await relist(tx, from, (ids) => ids.filter((id) => id !== before.id))
  if (!after || !to) return
  if (from !== to) await requireJoinable(tx, to, after)
  else if (subtract(spaceOf(after.prefixes), spaceOf(before?.prefixes ?? [])).length === 0) return
  else await requireMayGrow(tx, to)
  const others = (await poolsOf(tx, to)).filter(({ id }) => id !== after.id)
  if (others.length >= MOST_POOLS) {
    throw refusal(
      'invalid',
      `Address scope ${to} has ${MOST_POOLS} subnet pools, which is the most. Extend one of them.`,
    )
  }
  const free = subtract(spaceOf(after.prefixes), spaceOf(others.flatMap(({ prefixes }) => prefixes)))
  const clash = after.prefixes.find((cidr) => !free.some((range) => covers(range, prefix(cidr))))
  if (clash !== undefined) {
    const message = `${clash} overlaps another subnet pool of address scope ${to}. Choose other prefixes.`
    throw subnetPoolError('scope_overlap', message)
  }
  await relist(tx, to, (ids) => [...new Set([...ids, after.id])].sort())
}

async function relist(tx: Transaction, scopeId: string, change: (ids: string[]) => string[]): Promise<void> {
  const row = await transactGetRow<string[]>(tx.ctx, membersKey(scopeId))
  const ids = change(row?.data ?? [])
  if (ids.length > 0) tx.save(membersKey(scopeId), row, ids)
  else if (row) tx.remove(row)
}

async function requireJoinable(tx: Transaction, scopeId: string, { family }: SubnetPool): Promise<void> {
  const row = await visibleRow(tx.ctx, addressScopes, scopeId)
  tx.assert(row, row)
  if (row.data.family === family) return
  const message = `Address scope ${scopeId} is IPv${row.data.family}, and the subnet pool is IPv${family}.`
  throw subnetPoolError('scope_of_other_family', message)
}

/** Only the owner of a scope decides how much of it a pool may take. */
async function requireMayGrow({ ctx }: Transaction, scopeId: string): Promise<void> {
  const { data: scope } = await addressScopes.require(ctx, scopeId)
  if (owns(ctx, scope)) return
  const message = `The subnet pool is in address scope ${scopeId} of another project. Ask an admin to add prefixes.`
  throw subnetPoolError('scope_of_other_project', message)
}
