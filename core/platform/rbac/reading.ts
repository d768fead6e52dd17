import { EVERYONE, isAdmin, owns, requireRole } from '../access.ts'
import type { Context } from '../context.ts'
import { notFound } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import type { Row } from '../store/item.ts'
import { narrowest, type Wanted } from '../store/lookup.ts'
import { collect, inBatches } from '../store/read.ts'
import type { Walk } from '../store/shards.ts'
import { OBJECT_TYPES, type ObjectType, type RbacPolicy, rbacPolicies, targetEntry } from './model.ts'
import { impliedPolicies, shareableType, shareableTypes } from './shareable.ts'

export type PolicyFilter = Partial<Record<'id' | 'objectId' | 'objectType' | 'target' | 'projectId', Wanted>>

const BATCH = 500

export async function getPolicy(ctx: Context, id: string): Promise<RbacPolicy> {
  const row = await rbacPolicies.get(ctx, id)
  const [stored] = row ? await inForce(ctx, [row.data]) : []
  const policy = stored ?? (await implied(ctx, {})).find((each) => each.id === id)
  if (!policy || !owns(ctx, policy)) throw notFound(rbacPolicies.kind, id)
  return policy
}

/** The caller's policies, in order of id. A filter only narrows the read: the answer may be wider. */
export async function* listPolicies(
  ctx: Context,
  filter: PolicyFilter = {},
  walk: Walk = {},
): AsyncGenerator<RbacPolicy> {
  requireRole(ctx, 'reader', 'Listing RBAC policies')
  const precedes = (a: string, b: string): boolean => (walk.reverse ? a > b : a < b)
  const waiting = (await implied(ctx, filter))
    .filter((policy) => owns(ctx, policy) && (!walk.after || precedes(walk.after, policy.id)))
    .sort((a, b) => (precedes(a.id, b.id) ? -1 : 1))
  for await (const batch of inBatches(storedRows(ctx, filter, walk), Math.min(walk.pageSize ?? BATCH, BATCH))) {
    const own = batch.map(({ data }) => data).filter((policy) => owns(ctx, policy))
    for (const policy of await inForce(ctx, own)) {
      while (waiting[0] && precedes(waiting[0].id, policy.id)) yield* waiting.splice(0, 1)
      yield policy
    }
  }
  yield* waiting
}

function storedRows(ctx: Context, filter: PolicyFilter, walk: Walk): AsyncGenerator<Row<RbacPolicy>> {
  const targets = filter.target?.flatMap((target) => OBJECT_TYPES.map((type) => targetEntry(type, target)))
  const filters = [
    ['id', filter.id],
    ['object', filter.objectId],
    ['target', isAdmin(ctx) ? targets : undefined],
    ['project', isAdmin(ctx) ? filter.projectId : [ctx.caller.projectId]],
  ] as const
  return narrowest(ctx, rbacPolicies, filters, walk) ?? rbacPolicies.all(ctx, walk)
}

/** For an export, which leaves out the policies that a flag implies: the flag travels with its resource. */
export async function* storedInForce(ctx: Context, walk: Walk): AsyncGenerator<Row<RbacPolicy>> {
  for await (const rows of inBatches(rbacPolicies.all(ctx, walk), BATCH)) {
    const live = new Set(
      await inForce(
        ctx,
        rows.map(({ data }) => data),
      ),
    )
    yield* rows.filter(({ data }) => live.has(data))
  }
}

/** Those whose resource exists and has their grant. */
async function inForce(ctx: Context, policies: readonly RbacPolicy[]): Promise<RbacPolicy[]> {
  const granted = new Set<string>()
  for (const [type, some] of groupBy(policies, ({ objectType }) => objectType)) {
    const ids = [...new Set(some.map(({ objectId }) => objectId))]
    for (const { data } of await shareableType(ctx, type as ObjectType).collection.getMany(ctx, ids)) {
      if (!data.retiring) for (const { id } of data.grants ?? []) granted.add(id)
    }
  }
  return policies.filter(({ id }) => granted.has(id))
}

/** Unless the objects are named, this reads all that are shared with everyone, as any member's list of them does. */
async function implied(ctx: Context, { objectId, objectType, target }: PolicyFilter): Promise<RbacPolicy[]> {
  if (target && !target.includes(EVERYONE)) return []
  const found = shareableTypes.all(ctx).map(async (kind) => {
    if (!kind.flags || (objectType && !objectType.includes(kind.type))) return []
    const rows = await (objectId ? kind.collection.getMany(ctx, objectId) : collect(kind.flags.list(ctx)))
    return rows.flatMap(({ data }) => (data.retiring ? [] : impliedPolicies(kind, data)))
  })
  return (await Promise.all(found)).flat()
}
