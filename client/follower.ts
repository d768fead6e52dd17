import {
  SYNC_LIMITS,
  type SyncAnswer,
  type SyncRequest,
  type TopicUpdate,
  type TopicValues,
} from '../contract/native/sync.ts'
import { TopicCopy } from './topic-copy.ts'

export type { SyncAnswer, SyncRequest, TopicValues }

export interface FollowerOptions {
  /** The topics to follow. Their entries name the rest. */
  readonly roots: readonly string[]
  /** Sends one request, as `client.hosts.sync` does. */
  send(request: SyncRequest): Promise<SyncAnswer>
  /** Whether Berth is to watch the topics, so that quiet ones cost nothing. Only for the host's one agent. */
  readonly watch?: boolean
  /** In milliseconds. */
  now?(): number
  /** From 0 up to 1. */
  random?(): number
}

export type Heartbeat = Pick<SyncRequest, 'host' | 'problems' | 'task_types'>

/** Busy topics could keep one call going for ever, and hold up its caller's next heartbeat. */
const MOST_REQUESTS = 50

/** Everything is read again after this long, or up to twice that, in case Berth's stream lost a change. */
const FULL_READ_MS = 24 * 3600_000

/** Keeps a copy of the topics that a host follows, by asking only for what has changed. */
export class Follower {
  /** Rises whenever an answer may have changed a copy. */
  version = 0
  private readonly options: FollowerOptions
  private readonly now: () => number
  private readonly random: () => number
  private copies: Map<string, TopicCopy>
  private dropped = new Map<string, string>()
  private generation: string | undefined
  private fullReadAt = 0
  private turn: Promise<unknown> = Promise.resolve()

  constructor(options: FollowerOptions) {
    this.options = options
    this.now = options.now ?? Date.now
    this.random = options.random ?? Math.random
    this.copies = new Map(options.roots.map((name) => [name, new TopicCopy()]))
  }

  /** A topic's values in order of id: the same list until it changes. Undefined until all of it has been read. */
  values<Type extends keyof TopicValues>(type: Type, key: string): readonly TopicValues[Type][] | undefined {
    return this.copies.get(`${type}/${key}`)?.values() as readonly TopicValues[Type][] | undefined
  }

  /** Whether a topic, and all that its entries follow, has been read. */
  complete(root: string): boolean {
    const reached = new Set([root])
    for (const name of reached) {
      const copy = this.copies.get(name)
      if (!copy?.values()) return false
      for (const next of copy.follows()) reached.add(next)
    }
    return true
  }

  /** Whether a topic is as Berth last told it, with nothing left to read. */
  isCurrent(name: string): boolean {
    const copy = this.copies.get(name)
    return copy !== undefined && !copy.isBehind && !copy.failure
  }

  /** Whether the last {@link sync} left something unread that can be read at once. */
  get behind(): boolean {
    return [...this.copies.values()].some((copy) => copy.isBehind && !copy.failure)
  }

  /** By topic, why it could not be read. Its copy stays as it was. */
  failures(): Map<string, string> {
    return new Map([...this.copies].flatMap(([name, { failure }]) => (failure ? [[name, failure.reason]] : [])))
  }

  /** Has the next {@link sync} read these entries, or the whole topic, without waiting for word of a change. */
  reread(name: string, ids?: readonly string[]): void {
    this.copies.get(name)?.reread(ids)
  }

  /**
   * Brings the copies up to date. That is one request, unless there is a new topic or a long one to read. If it throws,
   * what it has read so far is kept. Calls that overlap take turns.
   */
  sync(heartbeat: Heartbeat = {}): Promise<Omit<SyncAnswer, 'topics'>> {
    const result = this.turn.then(() => this.catchUp(heartbeat))
    this.turn = result.catch(() => {})
    return result
  }

  private async catchUp(heartbeat: Heartbeat): Promise<Omit<SyncAnswer, 'topics'>> {
    if (this.now() >= this.fullReadAt) this.rereadAll()
    const answered = new Set<string>()
    const first = await this.exchange(heartbeat, this.due(answered), answered)
    for (let sent = 1, due = this.due(answered); due.length > 0 && sent < MOST_REQUESTS; sent++) {
      await this.exchange({}, due, answered)
      due = this.due(answered)
    }
    return first
  }

  private rereadAll(): void {
    for (const copy of this.copies.values()) copy.reread()
    this.fullReadAt = this.now() + FULL_READ_MS * (1 + this.random())
  }

  /** What to ask now: first the topics that are behind, then those without a watch that this call has not asked about. */
  private due(answered: ReadonlySet<string>): NonNullable<SyncRequest['topics']> {
    const now = this.now()
    const open = [...this.copies].filter(([name, { failure, isBehind, watchedUntil }]) => {
      if (failure) return !answered.has(name) && failure.until <= now
      return isBehind || (!answered.has(name) && watchedUntil <= now)
    })
    let room: number = SYNC_LIMITS.ids
    return open
      .sort(([, a], [, b]) => Number(b.isBehind) - Number(a.isBehind))
      .slice(0, SYNC_LIMITS.topics)
      .map(([name, copy]) => {
        const question = copy.question(room)
        room -= question.ids?.length ?? 0
        return { name, ...question }
      })
  }

  private async exchange(
    heartbeat: Heartbeat,
    topics: NonNullable<SyncRequest['topics']>,
    answered: Set<string>,
  ): Promise<SyncAnswer> {
    const dropped = [...this.dropped].slice(0, SYNC_LIMITS.topics).map(([name, cursor]) => ({ name, cursor }))
    const sentAt = this.now()
    const answer = await this.options.send({ ...heartbeat, topics, dropped, watch: this.options.watch })
    for (const { name } of dropped) this.dropped.delete(name)
    if (answer.generation !== (this.generation ?? answer.generation)) this.rereadAll()
    this.generation = answer.generation

    const asked = new Set(topics.map(({ name }) => name))
    const changed = new Set<string>()
    for (const update of answer.topics) {
      const copy = this.copies.get(update.name)
      // Berth would read a woken topic for every heartbeat, however often that fails.
      const unwanted = !copy || (update.state === 'failed' && !asked.has(update.name))
      if (unwanted && update.from) this.dropped.set(update.name, update.from)
      if (copy?.apply(update, asked.has(update.name), sentAt, this.random)) changed.add(update.name)
      answered.add(update.name)
    }
    if (answer.topics.some(bringsNews)) this.version++
    // Only now: an entry in this answer may have been read before a change that the answer also tells of.
    if (changed.size > 0) for (const copy of this.copies.values()) copy.noteChanges(changed)
    if (answer.topics.length > 0) this.followNamed()
    return answer
  }

  /** Follows what the roots lead to, and nothing else. */
  private followNamed(): void {
    const next = new Map<string, TopicCopy>()
    const reached = new Set(this.options.roots)
    for (const name of reached) {
      const copy = this.copies.get(name) ?? new TopicCopy()
      next.set(name, copy)
      for (const other of [...copy.follows(), ...copy.dependencies()]) reached.add(other)
    }
    this.copies = next
  }
}

function bringsNews(update: TopicUpdate): boolean {
  return update.state !== 'read' || update.cursor !== update.from || update.entries.length + update.deleted.length > 0
}
