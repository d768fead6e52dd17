import pMap from 'p-map'
import { type Context, elevated, nearDeadline } from '../../platform/context.ts'
import { isRefusal, refusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import { requireHost } from '../reports.ts'
import { keepHead, readHeads } from './log.ts'
import { cursorOf, type Differences, type Question, type Reading, Room, readTopic } from './read.ts'
import type { TopicType } from './type.ts'
import { findWakeUps, removeWakeUps, shardOf, storeWatches, WATCH_KEPT_MS, type Watch } from './watches.ts'

export type TopicTypes = ReadonlyMap<string, Pick<TopicType, 'open'>>

/** The answer about one topic. One that fails holds up no other. */
export type Update = {
  readonly name: string
  /** The cursor that it answers. A host that stands elsewhere must ask for itself. */
  readonly from: string | null
} & (
  | (Differences & {
      readonly state: 'read'
      /** For this long the host will be told of a change without asking. */
      readonly watchedMs: number
    })
  | { readonly state: 'gone' }
  | { readonly state: 'deferred' }
  | { readonly state: 'failed'; readonly reason: string }
)

export interface Questions {
  readonly asked: readonly Question[]
  /** The host's wake-ups, if they were read. Those that it did not ask about are answered too. */
  readonly wakeUps?: readonly Row<Watch>[]
  /** Whether to leave watches on the topics that it asked about. */
  readonly watch: boolean
}

const TOPICS_PER_ANSWER = 200
const TOPICS_AT_ONCE = 8

/** Checks no access to the host. With no question and no wake-up it reads nothing. */
export async function updatesFor(
  caller: Context,
  types: TopicTypes,
  hostName: string,
  { asked, wakeUps, watch }: Questions,
): Promise<Update[]> {
  const ctx = elevated(caller)
  const own = new Map(asked.map((question) => [question.name, question]))
  const woken = (wakeUps ?? []).flatMap(({ data }) => (own.has(data.topic) ? [] : { ...data, name: data.topic }))
  const all: Question[] = [...own.values(), ...woken]
  if (all.length === 0) return []
  const names = all.slice(0, TOPICS_PER_ANSWER).map(({ name }) => name)
  const [{ data: host }, heads] = await Promise.all([requireHost(ctx, hostName), readHeads(ctx, names)])

  const room = new Room()
  const idle = new Map<string, Reading>()
  const answer = async (question: Question, n: number): Promise<Update> => {
    const { name, cursor: from = null } = question
    if (n >= TOPICS_PER_ANSWER || room.isFull || (n > 0 && nearDeadline(ctx))) return { name, from, state: 'deferred' }
    try {
      const reading = await readTopic(ctx, host, typeOf(types, name), question, heads[n], room)
      if (!reading) return { name, from, state: 'gone' }
      if (watch && reading.idle && own.has(name)) idle.set(name, reading)
      return { ...reading, name, state: 'read', from, watchedMs: 0 }
    } catch (error) {
      if (isRefusal(error)) return { name, from, state: 'failed', reason: error.message }
      ctx.log.error({ err: error, requestId: ctx.requestId, topic: name }, 'a topic could not be read')
      return {
        name,
        from,
        state: 'failed',
        reason: `Berth failed to read it. Its log has the cause under ${ctx.requestId}.`,
      }
    }
  }
  const updates = await pMap(all, answer, { concurrency: TOPICS_AT_ONCE })
  const watched = await leaveWatches(ctx, hostName, idle, wakeUps)
  // At random, so that hosts which started together do not renew together. One host renews all of these at once.
  const watchedMs = WATCH_KEPT_MS / 4 + ctx.random.below(WATCH_KEPT_MS / 4)
  return updates.map((update) =>
    update.state === 'read' && watched.has(update.name) ? { ...update, watchedMs } : update,
  )
}

function typeOf(types: TopicTypes, name: string): Pick<TopicType, 'open'> {
  const type = types.get(/^(\w+)\/./s.exec(name)?.[1] ?? '')
  if (type) return type
  const known = [...types.keys()].join(', ')
  throw refusal('invalid', `${JSON.stringify(name)} is no topic. Write TYPE/KEY, where TYPE is one of ${known}.`)
}

/** Returns the topics that had not changed by the time their watches were stored. */
async function leaveWatches(
  ctx: Context,
  host: string,
  idle: ReadonlyMap<string, Reading>,
  wakeUps: readonly Row<Watch>[] | undefined,
): Promise<Set<string>> {
  const topics = [...idle.keys()]
  // Read before the watches are stored, so that one which a new watch has become is never removed.
  const earlier = wakeUps ?? (await findWakeUps(ctx, host, topics))
  await pMap(idle, ([topic, { head }]) => keepHead(ctx, topic, head, shardOf(host)), { concurrency: FAN_OUT })
  await storeWatches(
    ctx,
    [...idle].map(([topic, { cursor }]) => ({ host, topic, cursor })),
  )
  const heads = await readHeads(ctx, topics)
  const unchanged = new Set(
    topics.filter((topic, n) => heads[n] && cursorOf(heads[n].data) === idle.get(topic)?.cursor),
  )
  await removeWakeUps(
    ctx,
    earlier.filter(({ data }) => unchanged.has(data.topic)),
  )
  return unchanged
}
