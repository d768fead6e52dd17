import type { Context } from '../../platform/context.ts'
import type { Change, Reaction } from '../../platform/domain.ts'
import { batched } from '../../platform/events/reactions.ts'
import type { Host } from '../model.ts'
import { logChanges } from './log.ts'

// A topic is a set of entries that hosts follow: the leases of one subnet, the VNICs of one host. Nothing stores the
// entries. A topic's log holds only the ids that changed, and a host is given those entries as they are when it asks.
// So it does not matter how often, or in what order, the stream delivers a change.

export interface Entry<Value = unknown> {
  readonly id: string
  /** Null for an entry that has nothing to show now, but may once something in `dependsOn` changes. */
  readonly value: Value | null
  /** Topics that a host with this entry follows too. */
  readonly follows?: readonly string[]
  /** Topics whose changes make the host read this entry again. */
  readonly dependsOn?: readonly string[]
}

/** One topic, as one host may see it. */
export interface Topic<Value = unknown> {
  /** Every entry after that id, in an order that does not change. */
  list(after?: string): AsyncIterable<Entry<Value>> | Iterable<Entry<Value>>
  /** Those that are in the topic now. */
  get(ids: readonly string[]): Promise<Entry<Value>[]>
  /** Topics whose changes make the host read all of this one again. */
  readonly dependsOn?: readonly string[]
}

/** An entry that may have changed. A signal has no entries, and so no `id`. */
export interface Touch {
  readonly key: string
  readonly id?: string
}

interface Declaration<Value> {
  /** Agents know it, so it is never renamed. */
  readonly name: string
  /** The kinds of resource from which its entries are derived. */
  readonly kinds: readonly string[]
  /** The reaction's name, if not `topic.NAME`. */
  readonly reactionName?: string
  /** What the changes may have altered. It must wait until `list` and `get` would show them: see `untilReadable`. */
  touched(ctx: Context, changes: readonly Change[]): Promise<readonly Touch[]>
  /** Undefined if the topic is gone, or not for this host. It has an admin's rights, and runs for every read. */
  open(ctx: Context, host: Host, key: string): Promise<Topic<Value> | undefined>
}

export interface TopicType<Value = unknown> extends Pick<Declaration<Value>, 'name' | 'open'> {
  /** The name of one topic of this type. */
  of(key: string): string
  /** Keeps the logs. The domain lists it among its reactions. */
  readonly reaction: Reaction
}

export function defineTopic<Value>(declared: Declaration<Value>): TopicType<Value> {
  const { name, kinds, reactionName = `topic.${name}`, touched, open } = declared
  const of = (key: string): string => `${name}/${key}`
  const reactAll = async (ctx: Context, changes: readonly Change[]): Promise<void> =>
    logChanges(
      ctx,
      (await touched(ctx, changes)).map(({ key, id }) => ({ topic: of(key), id })),
    )
  return { name, of, open, reaction: batched({ name: reactionName, kinds, reactAll }) }
}

/** A topic without entries, for others to depend on. It tells only that something changed, so any host may follow it. */
export function defineSignal(declared: Omit<Declaration<never>, 'open'>): TopicType<never> {
  return defineTopic({ ...declared, open: async () => ({ list: () => [], get: async () => [] }) })
}

/** A resource before and after a change, as far as it existed. */
export function statesOf<T>({ before, after }: { readonly before?: T; readonly after?: T }): T[] {
  return [before, after].filter((state) => state !== undefined)
}

/** In a topic of several sorts of entry an id is `SORT:ID`. These are the ids of one sort. */
export function idsOfSort(sort: string, ids: readonly string[]): string[] {
  return ids.filter((id) => id.startsWith(`${sort}:`)).map((id) => id.slice(sort.length + 1))
}
