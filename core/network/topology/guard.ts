import type { Context } from '../../platform/context.ts'
import { isRefusal, notFound } from '../../platform/errors.ts'
import { getRow } from '../../platform/store/read.ts'
import { Retry } from '../../platform/store/retry.ts'
import { EVERY_SLOT, slotOf } from '../../platform/store/slots.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { guardKey } from '../allocation/keys.ts'
import { recoverLock } from './change.ts'
import { loadState, type Members, type Root, rootKey, type TopologyState, topologyCache } from './topology.ts'

/** A transaction's check that the topology it planned with is still current when it commits. */
export interface Guard {
  readonly members: Members
  /** Adds to the network's count of ports; of those that are DHCP ports; and of those that other projects own. */
  count(change: { ports: number; dhcp: number; guests: number }): void
}

/** Once this many slots have written to a network it counts as busy, and gets all its other guards at once. */
const GUARDS_ONE_BY_ONE = 2

/**
 * Plans a port write with the cached topology, at no cost in reads. If the cache is stale, the guard's condition fails
 * and the plan is retried. A refusal never gets as far as that check, so the topology is read again to confirm it.
 */
export async function guarded<T>(tx: Transaction, networkId: string, plan: (guard: Guard) => Promise<T>): Promise<T> {
  const { ctx } = tx
  const state = await tx.once(`guard ${networkId}`, () => hold(tx, networkId))
  const key = guardKey(networkId, slotOf(tx).number)
  try {
    return await plan({ members: state.members, count: (add) => tx.count(key, { add }) })
  } catch (error) {
    if (error instanceof Retry) markStale(ctx, networkId)
    if (isRefusal(error) && (await loadState(ctx, networkId))?.root.data.epoch !== state.root.data.epoch) {
      throw new Retry(`network ${networkId} has changed`)
    }
    throw error
  }
}

async function hold(tx: Transaction, networkId: string): Promise<TopologyState> {
  const { ctx } = tx
  const cached = topologyCache(ctx).get(networkId)
  const state = cached && !cached.stale && !cached.root.data.seal ? cached : await loadState(ctx, networkId)
  if (!state) throw notFound('network', networkId)
  const { epoch, slots, seal } = state.root.data
  if (seal) {
    if (ctx.clock.now() >= seal.until) await recoverLock(ctx, networkId)
    throw new Retry(`network ${networkId} is being changed`)
  }
  const slot = slotOf(tx)
  const key = guardKey(networkId, slot.number)
  // The guard has failed although the root is unchanged. Unless a change is halfway, the guard is damaged.
  if (cached?.stale && cached.root.stamp === state.root.stamp && slots.includes(slot.number)) {
    if ((await getRow(ctx, key))?.counts.epoch !== epoch) {
      markStale(ctx, networkId)
      throw new Retry(`guard ${slot.number} of network ${networkId} is not current`)
    }
  }
  tx.count(key, {}, { anyOf: [[['epoch', '=', epoch]]] })
  if (!slots.includes(slot.number)) tx.beforeCommit(() => openGuards(ctx, networkId, slot.number))
  tx.onEnd(({ failed, lost }) => {
    if (failed(key)) return markStale(ctx, networkId)
    if (lost(key)) slot.leave()
  })
  return state
}

/** Makes the next plan read the root. The members are kept, since they may well be unchanged. */
function markStale(ctx: Context, networkId: string): void {
  const state = topologyCache(ctx).get(networkId)
  if (state) topologyCache(ctx).set(networkId, { ...state, stale: true })
}

/** Creates a slot's guard and lists it in the root, which is how a change knows to raise it. */
async function openGuards(ctx: Context, networkId: string, slot: number): Promise<void> {
  await transact({ ...ctx, fence: undefined }, async (tx) => {
    const root = await getRow<Root>(ctx, rootKey(networkId))
    // Without its guard the port write fails, and then deals with whatever has happened to the network.
    if (!root || root.data.seal || root.data.slots.includes(slot)) return
    const { epoch, slots } = root.data
    const quiet = slots.length < GUARDS_ONE_BY_ONE && tx.attempt === 1
    const added = quiet ? [slot] : EVERY_SLOT.filter((other) => !slots.includes(other))
    for (const each of added)
      tx.create(guardKey(networkId, each), undefined, { counts: { epoch, ports: 0, dhcp: 0, guests: 0 } })
    tx.replace(root, { ...root.data, slots: [...slots, ...added] })
  })
  await loadState(ctx, networkId)
}
