import { type Context, nearDeadline } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import type { Host } from '../model.ts'
import { type Head, keepHead, readLog } from './log.ts'
import type { Entry, Topic, TopicType } from './type.ts'

/** What a host asks of one topic. */
export interface Question {
  readonly name: string
  /** From the last update. Without it the topic is read from the start. */
  readonly cursor?: string | null
  /** Entries to read again, although the log does not name them. */
  readonly ids?: readonly string[]
}

/** What a host must do to its copy of a topic. */
export interface Differences {
  readonly cursor: string
  /** These entries begin a full read, which replaces the copy when it ends. */
  readonly reset: boolean
  /** Ask again at once with the new cursor. */
  readonly more: boolean
  readonly entries: readonly Entry[]
  readonly deleted: readonly string[]
  /** Entries that changed and did not fit. Ask for them by id. */
  readonly unsent: readonly string[]
  readonly dependsOn: readonly string[]
}

export interface Reading extends Differences {
  readonly head: Row<Head>
  /** The host has all of the topic, and the log held nothing new. A busy topic is not worth a watch. */
  readonly idle: boolean
}

const IDS_PER_READ = 500

/** The room that is left in one answer. The topics of a request share it. */
export class Room {
  // A third of what Lambda answers with, since it escapes the text again.
  private bytes = 2_000_000
  private entries = 2000

  get isFull(): boolean {
    return this.bytes <= 0 || this.entries <= 0
  }

  take(entry: Entry): Entry {
    this.bytes -= Buffer.byteLength(JSON.stringify(entry))
    this.entries--
    return entry
  }
}

/** A place in a log. During a full read it is where the log stood when that began, and `after` is the last entry. */
interface Position {
  readonly epoch: string
  readonly length: number
  readonly after?: string
}

export function cursorOf({ epoch, length, after }: Position): string {
  return `${epoch}.${length}${after === undefined ? '' : `.${after}`}`
}

function positionOf(cursor: string): Position {
  const [, epoch, length, after] = /^(\w+)\.(\d{1,12})(?:\.(.+))?$/s.exec(cursor) ?? []
  if (epoch) return { epoch, length: Number(length), after }
  throw refusal(
    'invalid',
    `${JSON.stringify(cursor)} is not the cursor of a topic. Leave it out to read from the start.`,
  )
}

/** Undefined if the topic is gone or not for this host. `seen` is its head: entries are read only after that. */
export async function readTopic(
  ctx: Context,
  host: Host,
  type: Pick<TopicType, 'open'>,
  { name, cursor, ids = [] }: Question,
  seen: Row<Head> | undefined,
  room: Room,
): Promise<Reading | undefined> {
  const open = (): Promise<Topic | undefined> => type.open(ctx, host, name.slice(name.indexOf('/') + 1))
  const given = cursor ? positionOf(cursor) : undefined
  if (!seen && !(await open())) return undefined
  const head = await keepHead(ctx, name, seen)
  const topic = await open()
  if (!topic) return undefined
  const { epoch, length } = head.data
  const known = { head, dependsOn: topic.dependsOn ?? [], reset: false, deleted: [], unsent: [] }

  const from = given?.epoch === epoch && given.length <= length ? given : undefined
  const logged = from && from.after === undefined && (await readLog(ctx, name, head.data, from.length, IDS_PER_READ))
  if (logged) {
    const changed = await readEntries(topic, [...new Set([...ids, ...logged.ids])], room)
    const next = cursorOf({ epoch, length: logged.position })
    return { ...known, ...changed, cursor: next, more: logged.position < length, idle: from.length === length }
  }
  const begun = from?.after === undefined ? undefined : from
  const { entries, more } = await readPage(ctx, topic, begun?.after, room)
  const next = { epoch, length: begun?.length ?? length, after: more ? entries.at(-1)?.id : undefined }
  const idle = !more && next.length === length
  return { ...known, entries, more, idle, reset: !begun, unsent: begun ? ids : [], cursor: cursorOf(next) }
}

async function readEntries(
  topic: Topic,
  ids: readonly string[],
  room: Room,
): Promise<Pick<Differences, 'entries' | 'deleted' | 'unsent'>> {
  const found = ids.length > 0 ? await topic.get(ids) : []
  const entries: Entry[] = []
  for (const entry of found) if (entries.length === 0 || !room.isFull) entries.push(room.take(entry))
  const present = new Set(found.map(({ id }) => id))
  const unsent = found.slice(entries.length).map(({ id }) => id)
  return { entries, unsent, deleted: ids.filter((id) => !present.has(id)) }
}

async function readPage(
  ctx: Context,
  topic: Topic,
  after: string | undefined,
  room: Room,
): Promise<Pick<Differences, 'entries' | 'more'>> {
  const entries: Entry[] = []
  for await (const entry of topic.list(after)) {
    if (entries.length > 0 && (room.isFull || nearDeadline(ctx))) return { entries, more: true }
    entries.push(room.take(entry))
  }
  return { entries, more: false }
}
