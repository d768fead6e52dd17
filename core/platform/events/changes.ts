import { type Actor, SYSTEM } from '../context.ts'
import type { Change } from '../domain.ts'
import type { Tombstone } from '../store/collection.ts'
import { decodeItem, type Row } from '../store/item.ts'
import { derivedId, type Resource } from '../store/resource.ts'
import type { Task } from '../tasks/task.ts'

type Image = Parameters<typeof decodeItem>[0]

/** One write of one item, as the table's stream shows it. A removal has no `after`. */
export interface Written {
  readonly before?: Image
  readonly after?: Image
}

/** The kind of an item that is written only for a reaction to act on. It is no event. */
export const NOTICE = 'notice'

const UNKNOWN: Actor = { userId: SYSTEM.userId, projectId: SYSTEM.projectId, requestId: '' }

/** The task of Berth's own that a write stored, if it stored one. */
export function taskIn({ after }: Written): Task | undefined {
  const task = after?.kind?.S === 'task' ? decodeItem<Task>(after).data : undefined
  return task?.host === undefined ? task : undefined
}

/**
 * The user-visible changes in one write. They depend on that write alone, so the order in which the stream delivers
 * different items does not matter, and a repeat yields the same changes with the same ids.
 */
export function changesIn(write: Written): Change[] {
  try {
    return read(write)
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    throw error instanceof SyntaxError ? new Error('The item does not hold valid JSON.') : error
  }
}

function read({ before, after }: Written): Change[] {
  const kind = after?.kind?.S
  if (!after || kind === undefined || kind === 'task') return []
  if (kind === 'tombstone') return before ? [] : deletion(decodeItem<Tombstone>(after))
  const row = decodeItem<Resource>(after)
  if (row.bulkId) return []
  const old = before && decodeItem<Resource>(before)
  if (!old || old.data.createdAt !== row.data.createdAt) return [creation(kind, row.stamp, row.data, row.actor)]
  const changes = old.bulkId ? [creation(kind, row.stamp, old.data, old.actor)] : []
  if (row.data.revision > old.data.revision && !('retiring' in row.data && row.data.retiring)) {
    changes.push({
      id: derivedId('updated', kind, row.data.id, row.stamp),
      kind,
      before: withoutSecrets(old.data),
      after: withoutSecrets(row.data),
      actor: row.actor ?? UNKNOWN,
      at: row.data.updatedAt,
    })
  }
  return changes
}

/** The resource as the change left it, or for a delete, as it last was. */
export function subjectOf<T extends Resource>({ id, before, after }: Change<T>): T {
  const resource = after ?? before
  if (!resource) throw new Error(`Change ${id} has no resource.`)
  return resource
}

function creation(kind: string, stamp: string, resource: Resource, actor = UNKNOWN): Change {
  const id = derivedId('created', kind, resource.id, stamp, String(resource.revision))
  return { id, kind, after: withoutSecrets(resource), actor, at: resource.updatedAt }
}

function deletion({ data: { kind, resource, deletedAt }, stamp, actor = UNKNOWN, bulkId }: Row<Tombstone>): Change[] {
  const id = derivedId('deleted', kind, resource.id, stamp)
  const deleted = { id, kind, before: withoutSecrets(resource), actor, at: deletedAt }
  // It was deleted while still marked as staged, so no other write will report its creation, or who made it.
  return bulkId ? [creation(kind, stamp, resource), deleted] : [deleted]
}

function withoutSecrets(resource: Resource): Resource {
  if (!('secrets' in resource)) return resource
  const { secrets: _, ...rest } = resource
  return rest
}
