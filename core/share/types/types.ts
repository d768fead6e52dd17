import { isAdmin, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal, notFound, refusal } from '../../platform/errors.ts'
import { quotas } from '../../platform/quota/model.ts'
import { Collection } from '../../platform/store/collection.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import type { Key, Row } from '../../platform/store/item.ts'
import { collect, getRow } from '../../platform/store/read.ts'
import { newResource, patched } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { scopeOf } from '../accounts.ts'
import { listBackends } from '../backends/backends.ts'
import { shareError } from '../errors.ts'
import { changeEach } from '../members.ts'
import type { ShareType } from '../model.ts'
import { shareSettings } from '../settings.ts'
import { checkedSpecs, type ExtraSpecs, HANDLES_SERVERS } from '../specs/model.ts'

export type ShareTypeChange = Partial<Pick<ShareType, 'name' | 'description' | 'isPublic'>>
export type NewShareType = ShareTypeChange & Pick<ShareType, 'name' | 'extraSpecs'>

export const shareTypes = new Collection<ShareType, 'name'>({
  kind: 'share_type',
  indexes: {
    name: {
      of: (type) => type.name,
      taken: ({ name }) => shareError('share_type_exists', `Share type ${name} exists. Choose another name.`),
    },
  },
})

/** Counts a type's shares. It lives exactly as long as the type, so no share can be added to a deleted one. */
export function typeUsageKey(id: string): Key {
  return { pk: `share_type.usage#${id}`, sk: 'usage' }
}

/** Counts a new share of the type, in the transaction that creates it. */
export function holdShareType(tx: Transaction, id: string): void {
  tx.count(typeUsageKey(id), { add: { shares: 1 } }, { anyOf: [[['shares', '>=', 0]]] })
  if (tx.attempt > 1) tx.beforeCommit(async () => void (await shareTypes.require(tx.ctx, id)))
}

/** Undoes {@link holdShareType}, in the transaction that removes the share. */
export function releaseShareType(tx: Transaction, id: string): void {
  tx.count(typeUsageKey(id), { add: { shares: -1 } })
}

function planCreate(tx: Transaction, id: string, spec: NewShareType): ShareType {
  const { name, description = null, isPublic = true } = spec
  const extraSpecs = checkedSpecs(spec.extraSpecs)
  tx.create(typeUsageKey(id), undefined, { counts: { shares: 0 } })
  return shareTypes.insert(tx, { ...newResource(tx.ctx, id), name, description, isPublic, extraSpecs, projectIds: [] })
    .data
}

export async function createShareType(ctx: Context, spec: NewShareType): Promise<ShareType> {
  requireRole(ctx, 'admin', 'Creating a share type')
  const id = ctx.random.uuid()
  return createOnce(ctx, shareTypes, (tx) => planCreate(tx, id, spec))
}

/** The name that the configuration gives as `default_share_type`. */
export async function defaultShareTypeName(ctx: Context): Promise<string | undefined> {
  return (await shareSettings.read(ctx)).default_share_type || undefined
}

/** Whether there are back ends, and none of them has share servers. */
async function isServerless(ctx: Context): Promise<boolean> {
  const backends = await listBackends(ctx)
  return backends.length > 0 && backends.every(({ mode }) => mode === 'single_svm')
}

/**
 * The specs that a new share of the type is scheduled by. The default type may have been made for other back ends than
 * today's, and cannot be deleted, so it asks for no share server while no back end has any.
 */
export async function effectiveSpecs(ctx: Context, { name, extraSpecs }: ShareType): Promise<ExtraSpecs> {
  const adapts = name === (await defaultShareTypeName(ctx)) && (await isServerless(ctx))
  return adapts ? { ...extraSpecs, [HANDLES_SERVERS]: 'False' } : extraSpecs
}

/** The configured default type, which is made the first time it is needed. */
async function ensureDefault(ctx: Context): Promise<ShareType | undefined> {
  const name = await defaultShareTypeName(ctx)
  if (name === undefined) return undefined
  const id = ctx.random.uuid()
  for (;;) {
    try {
      return await transact(ctx, async (tx) => {
        const existing = await shareTypes.find(ctx, 'name', name)
        if (existing) return existing.data
        const extraSpecs = { [HANDLES_SERVERS]: (await isServerless(ctx)) ? 'False' : 'True' }
        return planCreate(tx, id, { name, extraSpecs })
      })
    } catch (error) {
      if (!isRefusal(error, 'share_type_exists') || ctx.clock.now() > ctx.deadline) throw error
    }
  }
}

export function canUse(ctx: Context, type: ShareType): boolean {
  return isAdmin(ctx) || type.isPublic || type.projectIds.includes(ctx.caller.projectId)
}

function shown(ctx: Context, type: ShareType | undefined, asked: string): ShareType {
  requireRole(ctx, 'reader', 'Reading share types')
  if (!type || !canUse(ctx, type)) throw notFound(shareTypes.kind, asked)
  return type
}

export async function getShareType(ctx: Context, id: string): Promise<ShareType> {
  return shown(ctx, (await shareTypes.get(ctx, id))?.data, id)
}

export async function getDefaultShareType(ctx: Context): Promise<ShareType> {
  return shown(ctx, await ensureDefault(ctx), 'default')
}

/** The type with this id or name, or else the default one. */
export async function resolveShareType(ctx: Context, nameOrId: string | undefined): Promise<ShareType> {
  const defaultName = await defaultShareTypeName(ctx)
  const wanted = nameOrId ?? defaultName
  if (wanted === undefined) {
    throw refusal('invalid', 'No share type was given and none is the default. Name one, or set default_share_type.')
  }
  if (wanted === defaultName) return shown(ctx, await ensureDefault(ctx), wanted)
  const row = (await shareTypes.get(ctx, wanted)) ?? (await shareTypes.find(ctx, 'name', wanted))
  return shown(ctx, row?.data, wanted)
}

/** The types that the caller may use. */
export async function* listShareTypes(ctx: Context, walk: Walk = {}): AsyncGenerator<ShareType> {
  requireRole(ctx, 'reader', 'Reading share types')
  await ensureDefault(ctx)
  for await (const { data } of shareTypes.all(ctx, walk)) if (canUse(ctx, data)) yield data
}

/** Stores what `edit` makes of a type. Every change of one is an admin's. */
export async function editShareType(
  ctx: Context,
  id: string,
  edit: (type: ShareType) => ShareType,
): Promise<ShareType> {
  requireRole(ctx, 'admin', 'Changing a share type')
  return transact(ctx, async (tx) => {
    const row = await shareTypes.require(ctx, id)
    const next = edit(row.data)
    if (next.name !== row.data.name) await refuseIfDefault(ctx, row, 'renamed')
    return shareTypes.update(tx, row, next).data
  })
}

export function updateShareType(ctx: Context, id: string, change: ShareTypeChange): Promise<ShareType> {
  return editShareType(ctx, id, (type) => patched(type, change))
}

export async function deleteShareType(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a share type')
  await transact(ctx, async (tx) => {
    const row = await shareTypes.require(ctx, id)
    await refuseIfDefault(ctx, row, 'deleted')
    const usage = await getRow(ctx, typeUsageKey(id))
    const shares = usage?.counts.shares ?? 0
    if (shares > 0) {
      throw shareError('share_type_in_use', `Share type ${row.data.name} has ${shares} share(s). Delete them first.`)
    }
    if (usage) tx.remove(usage)
    else tx.assert(typeUsageKey(id), undefined)
    shareTypes.remove(tx, row)
  })
  // Nothing can be charged to the type any more, so a quota that a crash leaves here does no harm.
  const limited = await collect(quotas.idsBy(ctx, 'scope', scopeOf({ typeId: id }), {}))
  await changeEach(ctx, quotas, limited, (tx, row) => quotas.remove(tx, row))
}

/** The default type would be made again at once, without its specs. */
async function refuseIfDefault(ctx: Context, { data: { name } }: Row<ShareType>, done: string): Promise<void> {
  if (name !== (await defaultShareTypeName(ctx))) return
  const message = `Share type ${name} is the default, so it cannot be ${done}. Change default_share_type first.`
  throw shareError('share_type_in_use', message)
}
