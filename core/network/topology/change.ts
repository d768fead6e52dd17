import type { Context } from '../../platform/context.ts'
import { isRefusal, notFound } from '../../platform/errors.ts'
import type { Key, Row } from '../../platform/store/item.ts'
import { getRow } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import { transact } from '../../platform/store/transaction.ts'
import { transactGetRow } from '../../platform/store/transactional-read.ts'
import type { CountTest } from '../../platform/store/write.ts'
import { writeEach } from '../../platform/store/write-each.ts'
import { runLeased } from '../../platform/tasks/run.ts'
import { guardKey } from '../allocation/keys.ts'
import { TopologyEdit } from './edit.ts'
import { loadState, type Root, rootKey, type Topology, viewOf } from './topology.ts'

/** How long port writes wait for a change that has crashed. If it was only slow, losing the lock is still safe. */
const LOCK_MS = 5000

/** `visible` is the topology as readers see it before the change, if they do. */
export type TopologyPlan<T> = (edit: TopologyEdit, visible: Topology | undefined) => T | Promise<T>

class NeedsLock extends Error {}

/**
 * Changes a network, its segments or its subnets, so that no port is written under the old topology afterwards.
 *
 * Each port write checks that one of the network's guards holds the epoch of the topology that it planned with. One
 * transaction over all the guards would starve under load, so the change goes in three steps:
 *
 * 1. Lock the root with a higher epoch. No guard can be added now, and other changes wait.
 * 2. Raise each guard to it. Port writes now fail their check, find the lock, and wait.
 * 3. Plan, with counts that can no longer move, and commit the change with the new epoch and without the lock.
 *
 * The plan is first tried without a lock, so that a refusal holds nobody up. A network that has never had a port has no
 * guards, and needs no more than that. Nor does a change of names, descriptions or tags.
 */
export async function changeTopology<T>(ctx: Context, networkId: string, plan: TopologyPlan<T>): Promise<T> {
  const holder = ctx.random.uuid()
  let lockedOnce = false
  for (;;) {
    try {
      const { result, edit } = await commitChange(ctx, networkId, holder, plan)
      for (const { type, lease } of edit.followUps) await runLeased(ctx, type, lease)
      return result
    } catch (error) {
      if (!(error instanceof NeedsLock)) {
        if (lockedOnce && isRefusal(error) && error.kind !== 'unavailable') await unlock(ctx, networkId, holder)
        throw error
      }
    }
    await lock(ctx, networkId, holder)
    lockedOnce = true
  }
}

/** Releases the lock of a change that has crashed, leaving the topology as it was. */
export function recoverLock(ctx: Context, networkId: string): Promise<void> {
  return changeTopology(unfenced(ctx), networkId, () => {})
}

function commitChange<T>(
  ctx: Context,
  networkId: string,
  holder: string,
  plan: TopologyPlan<T>,
): Promise<{ result: T; edit: TopologyEdit }> {
  return transact(ctx, async (tx) => {
    const state = await loadState(ctx, networkId)
    if (!state) throw notFound('network', networkId)
    const { root, members } = state
    if (heldByAnother(ctx, root.data, holder)) throw new Retry(`network ${networkId} is being changed`)
    const locked = root.data.seal?.holder === holder
    const edit = new TopologyEdit(tx, members, root, locked)
    const result = await plan(edit, await viewOf(ctx, members))
    if (!locked && root.data.slots.length > 0 && !edit.onlyRelabels) throw new NeedsLock()
    edit.finish()
    return { result, edit }
  })
}

async function lock(ctx: Context, networkId: string, holder: string): Promise<void> {
  const root = await transact(unfenced(ctx), async (tx): Promise<Row<Root> | undefined> => {
    const row = await getRow<Root>(ctx, rootKey(networkId))
    if (!row) return undefined
    if (heldByAnother(ctx, row.data, holder)) throw new Retry(`network ${networkId} is being changed`)
    const epoch = (row.data.seal ?? row.data).epoch + 1
    return tx.replace(row, { ...row.data, seal: { holder, epoch, until: ctx.clock.now() + LOCK_MS } })
  })
  if (!root?.data.seal) return
  const { epoch } = root.data.seal
  await writeEach(unfenced(ctx), root.data.slots, async (tx, slot) => {
    const key = guardKey(networkId, slot)
    // A change that lost its lock must not lower a guard, nor touch one of a deleted or recreated network.
    const held = tx.attempt > 1 ? ((await readGuard(ctx, key))?.counts.epoch ?? epoch) : root.data.epoch
    if (held < root.data.epoch || held >= epoch) return
    const between: CountTest[] = [
      ['epoch', '>=', root.data.epoch],
      ['epoch', '<', epoch],
    ]
    tx.count(key, { set: { epoch } }, { anyOf: [between] })
  })
}

/** The transaction that creates a guard may have written the root, but not yet the guard. */
async function readGuard(ctx: Context, key: Key): Promise<Row | undefined> {
  return (await getRow(ctx, key)) ?? transactGetRow(ctx, key)
}

/** Unlocks after a refusal. Every guard has been raised, so the epoch advances although nothing has changed. */
function unlock(ctx: Context, networkId: string, holder: string): Promise<void> {
  return transact(unfenced(ctx), async (tx) => {
    const row = await getRow<Root>(ctx, rootKey(networkId))
    if (row?.data.seal?.holder === holder) tx.replace(row, { ...row.data, epoch: row.data.seal.epoch, seal: undefined })
  })
}

function heldByAnother(ctx: Context, { seal }: Root, holder: string): boolean {
  return seal !== undefined && seal.holder !== holder && ctx.clock.now() < seal.until
}

/** Any writer may safely take or release a lock, so this needs neither the task's lease nor the bulk request. */
function unfenced(ctx: Context): Context {
  return { ...ctx, fence: undefined, bulkId: undefined }
}
