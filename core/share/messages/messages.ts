import { owns, requireOwner } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Sweep } from '../../platform/domain.ts'
import { notFound } from '../../platform/errors.ts'
import { Collection } from '../../platform/store/collection.ts'
import type { Key, Row } from '../../platform/store/item.ts'
import { getRow } from '../../platform/store/read.ts'
import { newResource } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import type { MessageAction, UserMessage } from './model.ts'

const ACTION_LABELS: Record<MessageAction, string> = {
  allocate_host: 'allocate host',
  create: 'create',
  delete: 'delete',
  extend: 'extend',
  shrink: 'shrink',
  revert: 'revert to snapshot',
  manage: 'manage',
  unmanage: 'unmanage',
  convert: 'convert',
  update_access: 'update access rules',
  add_subnet: 'add subnet',
  update_security_service: 'add or update security service',
}

export interface NewMessage
  extends Pick<UserMessage, 'projectId' | 'resourceType' | 'resourceId' | 'action' | 'cause'> {
  /** Why, in a sentence that the project may read. */
  readonly detail: string
  readonly requestId?: string
}

const DAY_MS = 24 * 3600_000
const LIFETIME_MS = 30 * DAY_MS
const MAX_DETAIL = 2000

/** The first day whose expired messages may not all have been removed. */
const SWEPT_KEY: Key = { pk: 'user_message.swept', sk: 'day' }

const dayOf = (time: number): number => Math.floor(time / DAY_MS)

export const userMessages = new Collection<UserMessage, 'project' | 'resource' | 'expiry'>({
  kind: 'user_message',
  indexes: {
    project: { of: (message) => message.projectId },
    resource: { of: (message) => message.resourceId },
    expiry: { of: (message) => String(dayOf(message.expiresAt)) },
  },
})

/** Leaves a message, in the transaction that records the failure. It takes four writes. */
export function recordMessage(tx: Transaction, { detail, requestId, ...subject }: NewMessage): UserMessage {
  const { ctx } = tx
  // Clients match the first of these sentences by its text.
  const lead =
    subject.action === 'allocate_host' ? 'No storage could be allocated for this share request. No valid host: ' : ''
  const fresh = newResource(ctx, ctx.random.uuid())
  return userMessages.insert(tx, {
    ...fresh,
    ...subject,
    text: `${ACTION_LABELS[subject.action]}: ${lead}${detail.slice(0, MAX_DETAIL)}`,
    requestId: requestId ?? ctx.requestId,
    expiresAt: fresh.createdAt + LIFETIME_MS,
  }).data
}

function isShown(ctx: Context, message: UserMessage): boolean {
  return owns(ctx, message) && message.expiresAt > ctx.clock.now()
}

async function shownRow(ctx: Context, id: string): Promise<Row<UserMessage>> {
  const row = await userMessages.get(ctx, id)
  if (!row || !isShown(ctx, row.data)) throw notFound(userMessages.kind, id)
  return row
}

export async function getMessage(ctx: Context, id: string): Promise<UserMessage> {
  return (await shownRow(ctx, id)).data
}

/** The messages that the caller may see. A filter only narrows the read, so the result may be wider. */
export async function* listMessages(
  ctx: Context,
  { projectId, resourceId }: { projectId?: string; resourceId?: string },
  walk: Walk = {},
): AsyncGenerator<UserMessage> {
  const ofProject = projectId ? userMessages.by(ctx, 'project', projectId, walk) : userMessages.all(ctx, walk)
  const rows = resourceId ? userMessages.by(ctx, 'resource', resourceId, walk) : ofProject
  for await (const { data } of rows) if (isShown(ctx, data)) yield data
}

export function deleteMessage(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shownRow(ctx, id)
    requireOwner(ctx, row.data, 'Deleting a message')
    userMessages.remove(tx, row)
  })
}

/** Removes expired messages, a day's worth at a time. With nothing to do, it costs one read. */
export const messageSweep: Sweep = {
  name: 'user_messages.expire',
  async run(ctx: Context): Promise<void> {
    const today = dayOf(ctx.clock.now())
    const first = (await getRow<number>(ctx, SWEPT_KEY))?.data ?? today - 1
    for (let day = first; day < today; day++) {
      for await (const { data } of userMessages.by(ctx, 'expiry', String(day))) {
        if (ctx.clock.now() > ctx.deadline) return
        await transact(ctx, async (tx) => {
          const row = await userMessages.get(ctx, data.id)
          if (row) userMessages.remove(tx, row)
        })
      }
      await transact(ctx, (tx) => tx.overwrite(SWEPT_KEY, day + 1))
    }
  },
}
