import { type Context, nearDeadline } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { chunks, snapshotRows } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import { type Plan, type Transaction, transact } from '../../platform/store/transaction.ts'
import { runLeased } from '../../platform/tasks/run.ts'
import { enqueue, type Task, type TaskType } from '../../platform/tasks/task.ts'
import { Allocator, type Holder } from '../allocation/allocator.ts'
import { addressKey } from '../allocation/claims.ts'
import { type FixedIp, ports, type Subnet } from '../model.ts'
import { guarded } from '../topology/guard.ts'

// A port can drop more addresses than one transaction can release. The port still changes in one transaction, which
// also stores a task to release them. Until then they stay claimed in the port's name, so no other port gets one.

/** Addresses that a port has given up. */
export interface Release extends Holder {
  readonly networkId: string
  readonly fixedIps: readonly FixedIp[]
}

/** Few enough that releasing them fits in one transaction, however deep their lanes' trees are. */
const RELEASED_AT_ONCE = 8

export const releaseAddressesTask: TaskType<Release> = {
  type: 'port.release_addresses',
  async run(ctx, { input }) {
    for (const fixedIps of chunks(input.fixedIps, RELEASED_AT_ONCE)) {
      const released = await transact(ctx, (tx) => releaseRemaining(tx, { ...input, fixedIps }))
      if (released && nearDeadline(ctx)) return 'more'
    }
    return undefined
  },
}

/** Like `transact`, for a plan that may take any number of addresses off a port. They are released before it returns. */
export async function transactReleasing<T>(ctx: Context, plan: Plan<T>): Promise<T> {
  const { result, leases } = await transact(ctx, async (tx) => {
    const leases: Row<Task<Release>>[] = []
    leasesOf(tx).list = leases
    return { result: await plan(tx), leases }
  })
  for (const lease of leases) await runLeased(ctx, releaseAddressesTask, lease)
  return result
}

/** Releases addresses in this transaction or, if they are many and it is a {@link transactReleasing}, just after it. */
export async function planRelease(
  tx: Transaction,
  subnets: readonly Subnet[],
  release: Release,
  { rest = true } = {},
): Promise<void> {
  const { list } = leasesOf(tx)
  if (list && release.fixedIps.length > RELEASED_AT_ONCE) {
    list.push(enqueue(tx, releaseAddressesTask, { subject: release.portId, input: release, leased: true }))
    return
  }
  for (const { subnetId, address } of release.fixedIps) {
    await Allocator.of(tx).release(subnetIn(subnets, subnetId), address, release, { rest })
  }
}

function leasesOf(tx: Transaction): { list?: Row<Task<Release>>[] } {
  return tx.once('releases', () => ({}))
}

/** An earlier run may have released an address, and any port may have taken it since, this one too. */
async function releaseRemaining(tx: Transaction, release: Release): Promise<boolean> {
  const { portId, networkId } = release
  const keys = release.fixedIps.map(({ subnetId, address }) => addressKey(subnetId, address))
  const claims = await snapshotRows<string>(tx.ctx, keys)
  const [port] = await ports.getMany(tx.ctx, [portId], { staged: true })
  const fixedIps = release.fixedIps.filter(
    ({ subnetId, address }, n) =>
      claims[n]?.data === portId &&
      !port?.data.fixedIps.some((held) => held.subnetId === subnetId && held.address === address),
  )
  if (fixedIps.length === 0) return false
  if (port) tx.assert(port, port)
  for (const claim of claims) if (claim?.data === portId) tx.assert(claim, claim)
  await guarded(tx, networkId, ({ members }) => {
    const subnets = members.subnets.map(({ data }) => data)
    return planRelease(tx, subnets, { ...release, fixedIps })
  })
  return true
}

/** The subnet of an address that a port holds. If the topology lacks it, that or the port has changed since it was read. */
export function subnetIn(subnets: readonly Subnet[], id: string): Subnet {
  const subnet = subnets.find((candidate) => candidate.id === id)
  if (!subnet) throw new Retry(`subnet ${id} is missing from its network`)
  return subnet
}
