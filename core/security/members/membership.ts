import { LRUCache } from 'lru-cache'
import type { Membership } from '../../network/ports/security.ts'
import { isAdmin } from '../../platform/access.ts'
import { perInstance } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { Retry } from '../../platform/store/retry.ts'
import { slotOf } from '../../platform/store/slots.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { securityError } from '../errors.ts'
import { ensureDefaultGroup } from '../groups/default.ts'
import { securityGroups } from '../model.ts'
import { guardKey, openRoster, type Roster } from './rosters.ts'

// Both caches may be stale. A plan that goes by one is conditional on a guard, and a refusal is confirmed without them.

const rosters = perInstance(() => new LRUCache<string, Roster>({ max: 10_000 }))

/** The id of each project's default group. */
const defaults = perInstance(() => new LRUCache<string, string>({ max: 10_000 }))

export const membership: Membership = {
  async joinDefault(tx, projectId) {
    const { ctx } = tx
    const id = defaults(ctx).get(projectId) ?? (await ensureDefaultGroup(ctx, projectId)).id
    const held = await hold(tx, id, projectId, 'joins')
    if (!held?.roster.isDefault) {
      defaults(ctx).delete(projectId)
      held?.forget()
      throw new Retry(`the default security group of project ${projectId} has changed`)
    }
    defaults(ctx).set(projectId, id)
    held.count(1)
    return id
  },

  async move(tx, projectId, from, to) {
    const joined = to.filter((id) => !from.includes(id))
    // A new group must agree with those that are kept, so their rosters must be current too.
    const kept = joined.length > 0 ? to.filter((id) => from.includes(id)) : []
    const holdAll = (ids: readonly string[], role: Role): Promise<(Held | undefined)[]> =>
      Promise.all(ids.map((id) => hold(tx, id, projectId, role)))
    const left = from.filter((id) => !to.includes(id))
    const joining = await holdAll(joined, 'joins')
    const missing = joined.find((_, n) => !joining[n])
    if (missing !== undefined) throw notFound(securityGroups.kind, missing)
    requireOneKind([...joining, ...(await holdAll(kept, 'is in'))].flatMap((held) => held ?? []))
    for (const held of joining) held?.count(1)
    for (const held of await holdAll(left, 'is in')) held?.count(-1)
  },
}

type Role = 'joins' | 'is in'

/** A transaction's check that a roster is still open when it commits. */
interface Held {
  readonly roster: Roster
  readonly cached: boolean
  count(ports: number): void
  forget(): void
}

/** Undefined if the group is gone, or if the port joins it and the caller may not use it. */
function hold(tx: Transaction, groupId: string, projectId: string, role: Role): Promise<Held | undefined> {
  const { ctx } = tx
  const name = `${groupId} ${projectId}`
  const admits = ({ permitted }: Pick<Roster, 'permitted'>): boolean => permitted || role === 'is in' || isAdmin(ctx)
  const forget = (): void => void rosters(ctx).delete(name)
  return tx.once(`roster ${name} ${role}`, async () => {
    const slot = slotOf(tx)
    const known = rosters(ctx).get(name)
    const cached = known?.slots.includes(slot.number) === true && admits(known)
    const roster = cached ? known : await openRoster(ctx, groupId, projectId, slot.number, admits)
    if (!roster) return undefined
    rosters(ctx).set(name, roster)
    const key = guardKey(groupId, projectId, slot.number)
    tx.count(key, {}, { anyOf: [[['epoch', '=', roster.epoch]]] })
    tx.onEnd(({ failed, lost }) => {
      if (failed(key)) forget()
      else if (lost(key)) slot.leave()
    })
    return { roster, cached, forget, count: (ports: number) => tx.count(key, { add: { ports } }) }
  })
}

function requireOneKind(all: readonly Held[]): void {
  if (all.every(({ roster }) => roster.stateful === all[0]?.roster.stateful)) return
  for (const held of all) held.forget()
  if (all.some(({ cached }) => cached)) throw new Retry('a security group may have changed')
  throw securityError(
    'groups_mixed',
    'A port cannot be in both stateful and stateless security groups. Choose one kind.',
  )
}
