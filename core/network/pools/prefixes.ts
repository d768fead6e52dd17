import type { Address, Family } from '../../ip/address.ts'
import { formatPrefix, type Prefix, prefix, prefixAround, prefixesOf } from '../../ip/prefix.ts'
import { covers, type RangeSet, sizeOf, subtract } from '../../ip/range.ts'
import { canSee } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { collect } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import type { Subnet } from '../model.ts'
import { subnets } from '../model.ts'
import { subnetPoolError } from './errors.ts'
import { Ledger } from './ledger.ts'
import { type SubnetPool, spaceOf, subnetPools } from './model.ts'

export interface PrefixRequest {
  readonly subnetId: string
  /** The project whose share of the pool it counts against. */
  readonly projectId: string
  readonly family: Family
  /** A pool's id, or 'default' for the family's default pool. */
  readonly poolId: string
  /** This exact block. Without it, any block of `prefixLength`, or of the pool's default length. */
  readonly cidr?: string
  readonly prefixLength?: number
  /** An address that a block of that length must hold. */
  readonly around?: Address
}

const QUOTA_UNIT: Readonly<Record<Family, { addresses: bigint; name: string }>> = {
  4: { addresses: 1n, name: 'addresses' },
  6: { addresses: 1n << 64n, name: '/64 blocks' },
}

/** Takes a block from a pool, in the transaction that creates its subnet. It adds up to five writes. */
export async function reservePrefix(
  tx: Transaction,
  request: PrefixRequest,
): Promise<{ cidr: string; poolId: string }> {
  const row = await poolFor(tx.ctx, request)
  const pool = row.data
  const named = request.cidr === undefined ? undefined : prefix(request.cidr)
  const length = named?.length ?? request.prefixLength ?? pool.defaultLength
  requireLength(pool, length)
  const wanted = named ?? (request.around && prefixAround(request.around, length))

  tx.assert(row, row)
  const ledger = await Ledger.open(tx, pool)
  const unit = QUOTA_UNIT[pool.family]
  const size = sizeOf(prefixAround({ family: pool.family, value: 0n }, length))
  if (pool.quota && (await ledger.heldBy(request.projectId)) + size > BigInt(pool.quota) * unit.addresses) {
    await ledger.confirm()
    const limit = `its quota of ${pool.quota} ${unit.name} in subnet pool ${pool.id}`
    throw subnetPoolError('pool_quota_exceeded', `A /${length} would take project ${request.projectId} over ${limit}.`)
  }

  const free = subtract(spaceOf(pool.prefixes), ledger.taken)
  const block = wanted ?? bestFit(pool.family, free, length)
  if (!block || !free.some((range) => covers(range, block))) {
    await ledger.confirm()
    const problem = wanted
      ? `${formatPrefix(wanted)} is in use or lies outside subnet pool ${pool.id}. Choose another, or give only a prefix length.`
      : `Subnet pool ${pool.id} has no free /${length}. Ask for a smaller subnet, or add prefixes to the pool.`
    throw subnetPoolError('prefix_unavailable', problem)
  }
  await ledger.take(block, request.projectId)
  return { cidr: formatPrefix(block), poolId: pool.id }
}

/** Gives a subnet's block back, in the transaction that removes the subnet. Does nothing if it came from no pool. */
export async function releasePrefix(
  tx: Transaction,
  { subnetPoolId, family, cidr, projectId }: Pick<Subnet, 'subnetPoolId' | 'family' | 'cidr' | 'projectId'>,
): Promise<void> {
  if (subnetPoolId === null) return
  const ledger = await Ledger.open(tx, { id: subnetPoolId, family })
  await ledger.giveBack(prefix(cidr), projectId)
}

/** Every subnet of a pool. The transaction commits only if none has been taken or given back since. */
export async function carvedFrom(tx: Transaction, pool: SubnetPool): Promise<Subnet[]> {
  const ledger = await Ledger.open(tx, pool)
  const carved = (await collect(subnets.by(tx.ctx, 'pool', pool.id, { staged: true }))).map(({ data }) => data)
  if (subtract(ledger.taken, spaceOf(carved.map(({ cidr }) => cidr))).length === 0) return carved
  throw new Retry(`a subnet of pool ${pool.id} is being written`)
}

async function poolFor(ctx: Context, { poolId, family }: PrefixRequest): Promise<Row<SubnetPool>> {
  const wantsDefault = poolId === 'default'
  const row = await (wantsDefault ? subnetPools.find(ctx, 'default', String(family)) : subnetPools.get(ctx, poolId))
  if (!row || !canSee(ctx, row.data)) {
    if (!wantsDefault) throw notFound(subnetPools.kind, poolId)
    throw subnetPoolError('no_default_pool', `There is no default IPv${family} subnet pool. Name a pool or a CIDR.`)
  }
  if (row.data.family === family) return row
  throw subnetPoolError('pool_of_other_family', `Subnet pool ${poolId} is IPv${row.data.family}, not IPv${family}.`)
}

function requireLength({ id, minLength, maxLength }: SubnetPool, length: number): void {
  if (minLength <= length && length <= maxLength) return
  const message = `Subnet pool ${id} gives out prefixes from /${minLength} to /${maxLength}, not /${length}.`
  throw subnetPoolError(length < minLength ? 'prefix_too_short' : 'prefix_too_long', message)
}

/** The start of the smallest free block that is large enough, which keeps the large ones whole. */
function bestFit(family: Family, free: RangeSet, length: number): Prefix | undefined {
  let best: Prefix | undefined
  for (const range of free) {
    for (const block of prefixesOf(family, range)) {
      if (block.length === length) return block
      if (block.length < length && block.length > (best?.length ?? -1)) best = block
    }
  }
  return best && prefixAround({ family, value: best.first }, length)
}
