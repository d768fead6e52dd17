import { BITS, type Family } from '../../ip/address.ts'
import { formatPrefix, prefix, prefixesOf } from '../../ip/prefix.ts'
import { type RangeSet, subtract } from '../../ip/range.ts'
import { projectFor, requireOwner, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { idTaken, refusal } from '../../platform/errors.ts'
import { charge } from '../../platform/quota/usage.ts'
import { dropPolicies } from '../../platform/rbac/grants.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource, patched, requireRevision } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { requireMayRescope } from './affinity.ts'
import { subnetPoolError } from './errors.ts'
import { Ledger } from './ledger.ts'
import { listVisible, type OwnedFilter } from './listing.ts'
import { planMembership } from './members.ts'
import { type SubnetPool, spaceOf, subnetPools } from './model.ts'

export type SubnetPoolChange = Partial<
  Pick<
    SubnetPool,
    | 'name'
    | 'description'
    | 'tags'
    | 'prefixes'
    | 'minLength'
    | 'defaultLength'
    | 'maxLength'
    | 'quota'
    | 'isDefault'
    | 'addressScopeId'
  >
>

export type NewSubnetPool = SubnetPoolChange &
  Pick<SubnetPool, 'name' | 'prefixes'> &
  Partial<Pick<SubnetPool, 'id' | 'projectId' | 'shared'>>

const USUAL_MIN_LENGTH: Readonly<Record<Family, number>> = { 4: 8, 6: 64 }

export async function createSubnetPool(ctx: Context, input: NewSubnetPool): Promise<SubnetPool> {
  const projectId = projectFor(ctx, input.projectId, 'Creating a subnet pool')
  if (input.shared || input.isDefault) requireRole(ctx, 'admin', 'Creating a shared or default subnet pool')
  const [first] = input.prefixes
  if (first === undefined) throw subnetPoolError('no_prefixes', 'A subnet pool needs at least one prefix.')
  const { family } = prefix(first)
  const minLength = input.minLength ?? USUAL_MIN_LENGTH[family]
  const pool = checked({
    ...newResource(ctx, input.id ?? ctx.random.uuid(), 0),
    projectId,
    name: input.name,
    description: input.description ?? '',
    tags: input.tags ?? [],
    family,
    prefixes: input.prefixes,
    minLength,
    defaultLength: input.defaultLength ?? minLength,
    maxLength: input.maxLength ?? BITS[family],
    quota: input.quota ?? null,
    shared: input.shared ?? false,
    isDefault: input.isDefault ?? false,
    addressScopeId: input.addressScopeId ?? null,
  })
  return createOnce(ctx, subnetPools, async (tx) => {
    await planMembership(tx, undefined, pool)
    charge(tx, projectId, 'subnetpool', 1)
    return subnetPools.insert(tx, pool, idTaken('subnet pool', pool.id)).data
  })
}

export async function getSubnetPool(ctx: Context, id: string): Promise<SubnetPool> {
  return (await visibleRow(ctx, subnetPools, id)).data
}

export function listSubnetPools(ctx: Context, filter: OwnedFilter = {}, walk: Walk = {}): AsyncGenerator<SubnetPool> {
  return listVisible(ctx, 'subnetpool', subnetPools, filter, walk)
}

/** Given `prefixes` must cover the present ones; {@link removePrefixes} makes a pool smaller. */
export function updateSubnetPool(
  ctx: Context,
  id: string,
  change: SubnetPoolChange,
  revision?: number,
): Promise<SubnetPool> {
  return revise(ctx, id, revision, (pool) => {
    if (change.isDefault !== undefined && change.isDefault !== pool.isDefault) {
      requireRole(ctx, 'admin', 'Choosing the default subnet pool')
    }
    const next = checked(patched(pool, change))
    const [dropped] = cidrsOf(pool.family, subtract(spaceOf(pool.prefixes), spaceOf(next.prefixes)))
    if (dropped === undefined) return next
    const message = `The new prefixes leave out ${dropped}. An update can only add space; remove prefixes explicitly.`
    throw subnetPoolError('prefix_removal_refused', message)
  })
}

export function addPrefixes(
  ctx: Context,
  id: string,
  cidrs: readonly string[],
  revision?: number,
): Promise<SubnetPool> {
  return revise(ctx, id, revision, (pool) => checked({ ...pool, prefixes: [...pool.prefixes, ...cidrs] }))
}

/** Takes space that no subnet uses out of a pool. What was never in it is skipped. */
export function removePrefixes(
  ctx: Context,
  id: string,
  cidrs: readonly string[],
  revision?: number,
): Promise<SubnetPool> {
  return revise(ctx, id, revision, async (pool, tx) => {
    requireFamily(pool.family, cidrs)
    const space = subtract(spaceOf(pool.prefixes), spaceOf(cidrs))
    const ledger = await Ledger.open(tx, pool)
    const [used] = cidrsOf(pool.family, subtract(ledger.taken, space))
    if (used === undefined) return withSpace(pool, space)
    await ledger.confirm()
    throw subnetPoolError('prefix_removal_refused', `${used} is in use by a subnet. Delete the subnet first.`)
  })
}

export function deleteSubnetPool(ctx: Context, id: string, revision?: number): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await ownRow(ctx, id, revision, 'Deleting a subnet pool')
    const ledger = await Ledger.open(tx, row.data)
    if (ledger.taken.length > 0) {
      await ledger.confirm()
      throw subnetPoolError('subnet_pool_in_use', `Subnet pool ${id} still has subnets. Delete them first.`)
    }
    ledger.closed = true
    await planMembership(tx, row.data, undefined)
    subnetPools.remove(tx, row)
    dropPolicies(tx, row.data)
    charge(tx, row.data.projectId, 'subnetpool', -1)
  })
}

function revise(
  ctx: Context,
  id: string,
  revision: number | undefined,
  change: (pool: SubnetPool, tx: Transaction) => SubnetPool | Promise<SubnetPool>,
): Promise<SubnetPool> {
  return transact(ctx, async (tx) => {
    const row = await ownRow(ctx, id, revision, 'Changing a subnet pool')
    const next = await change(row.data, tx)
    await planMembership(tx, row.data, next)
    if (row.data.addressScopeId && next.addressScopeId !== row.data.addressScopeId)
      await requireMayRescope(tx, row.data)
    return subnetPools.update(tx, row, next).data
  })
}

async function ownRow(
  ctx: Context,
  id: string,
  revision: number | undefined,
  action: string,
): Promise<Row<SubnetPool>> {
  const row = await visibleRow(ctx, subnetPools, id)
  requireOwner(ctx, row.data, action)
  requireRevision(row.data, revision)
  return row
}

/** Validates the pool, and returns it with its prefixes merged. */
function checked(pool: SubnetPool): SubnetPool {
  const { family, minLength, defaultLength, maxLength } = pool
  requireFamily(family, pool.prefixes)
  if (minLength > defaultLength || defaultLength > maxLength || maxLength > BITS[family]) {
    const given = `minimum ${minLength}, default ${defaultLength}, maximum ${maxLength}`
    const message = `The prefix lengths (${given}) must be in that order, and at most ${BITS[family]}.`
    throw subnetPoolError('prefix_bounds_invalid', message)
  }
  return withSpace(pool, spaceOf(pool.prefixes))
}

/** Every subnet that is taken from a pool reads all of its prefixes. */
const MOST_PREFIXES = 1000

function withSpace(pool: SubnetPool, space: RangeSet): SubnetPool {
  const prefixes = cidrsOf(pool.family, space)
  if (prefixes.length <= MOST_PREFIXES) return { ...pool, prefixes }
  const limit = `A subnet pool may have up to ${MOST_PREFIXES} prefixes that cannot be merged, not ${prefixes.length}.`
  throw refusal('invalid', `${limit} Use a second pool.`)
}

function requireFamily(family: Family, cidrs: readonly string[]): void {
  const stranger = cidrs.find((cidr) => prefix(cidr).family !== family)
  if (stranger === undefined) return
  throw subnetPoolError('prefix_families_mixed', `${stranger} is not IPv${family}. Give each family a pool of its own.`)
}

function cidrsOf(family: Family, space: RangeSet): string[] {
  return space.flatMap((range) => prefixesOf(family, range)).map(formatPrefix)
}
