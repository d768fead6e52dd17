import { type Context, elevated } from '../context.ts'
import type { Change, Reaction } from '../domain.ts'
import type { Collection } from '../store/collection.ts'
import { distinctKeys } from '../store/item.ts'
import type { Resource } from '../store/resource.ts'
import { transactGetRows } from '../store/transactional-read.ts'
import { subjectOf } from './changes.ts'
import { byResource, type Consumer, type Failure } from './consumer.ts'

interface BatchReaction extends Reaction {
  reactAll(ctx: Context, changes: readonly Change[]): Promise<void>
  /** For work that grows with each resource: how many to take at once. By default, all. */
  readonly resourcesAtOnce?: number
}

/**
 * A reaction that takes a whole batch at once, as Berth itself. Use it where one call per change would cost too much.
 */
export function batched(reaction: Omit<BatchReaction, 'react'>): BatchReaction {
  return { ...reaction, react: (ctx, change) => reaction.reactAll(ctx, [change]) }
}

/**
 * A change is streamed as soon as one item of its transaction is written. This waits until reads no longer return a
 * deleted resource, and the named indexes list any other. Call it before a reaction relies on what it reads.
 */
export async function untilReadable<T extends Resource, I extends string>(
  ctx: Context,
  collection: Pick<Collection<T, I>, 'key' | 'indexKeys'>,
  changes: readonly Change<T>[],
  indexes: I[] = [],
): Promise<void> {
  const deleted = changes.flatMap((change) => (change.after ? [] : collection.key(subjectOf(change).id)))
  const pointers = changes.flatMap(({ after }) => (after ? collection.indexKeys(after, indexes) : []))
  await Promise.all([
    transactGetRows(ctx, distinctKeys(deleted)),
    transactGetRows(ctx, distinctKeys(pointers.map(({ key }) => key)), 'small'),
  ])
}

/** A plain reaction takes each resource's changes in turn, with an admin's rights, in the name of whoever made them. */
export function reacting(reaction: Reaction | BatchReaction): Consumer {
  const { name } = reaction
  const wanted = (changes: readonly Change[]): Change[] => changes.filter(({ kind }) => reaction.kinds.includes(kind))
  if ('reactAll' in reaction) {
    const { resourcesAtOnce } = reaction
    return {
      name,
      takesNotices: true,
      batches: (changes) => (resourcesAtOnce ? byResource(wanted(changes), resourcesAtOnce) : [wanted(changes)]),
      async consume(ctx, batch) {
        await reaction.reactAll(ctx, batch)
        return []
      },
    }
  }
  return {
    name,
    batches: (changes) => byResource(wanted(changes), 1),
    async consume(ctx, batch) {
      const failures: Failure[] = []
      for (const change of batch) {
        const { userId, projectId, requestId } = change.actor
        try {
          await reaction.react(elevated({ ...ctx, caller: { userId, projectId, roles: [] }, requestId }), change)
        } catch (error) {
          failures.push({ change, error })
        }
      }
      return failures
    },
  }
}
