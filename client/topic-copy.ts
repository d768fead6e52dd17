import type { TopicEntry, TopicUpdate } from '../contract/native/sync.ts'

type Read = Extract<TopicUpdate, { state: 'read' }>

const LONGEST_WAIT_MS = 60_000

/** What a follower holds of one topic, and what it has yet to ask. */
export class TopicCopy {
  /** Until then Berth will tell of a change unasked. */
  watchedUntil = 0
  /** Why the last read failed, how many have in a row, and when to try again. */
  failure: { readonly reason: string; readonly times: number; readonly until: number } | undefined
  private cursor: string | null = null
  private entries: Map<string, TopicEntry> | undefined
  /** The pages of a full read that has not ended. */
  private incoming: Map<string, TopicEntry> | undefined
  private dependsOn: readonly string[] = []
  private sorted: readonly unknown[] | undefined
  private unread = true
  /** Entries to read again, each with the number of the question that must do so, or a later one. */
  private readonly stale = new Map<string, number>()
  private asked: { readonly number: number; readonly ids: readonly string[]; void?: true } = { number: 0, ids: [] }

  /** Whether it is known to lack something. */
  get isBehind(): boolean {
    return this.unread || this.stale.size > 0
  }

  values(): readonly unknown[] | undefined {
    this.sorted ??=
      this.entries &&
      [...this.entries.values()].sort((a, b) => (a.id < b.id ? -1 : 1)).flatMap(({ value }) => value ?? [])
    return this.sorted
  }

  follows(): string[] {
    return [...(this.entries?.values() ?? [])].flatMap(({ follows = [] }) => follows)
  }

  dependencies(): string[] {
    return [...this.dependsOn, ...this.held().flatMap(({ depends_on = [] }) => depends_on)]
  }

  reread(ids?: readonly string[]): void {
    for (const id of ids ?? []) this.stale.set(id, this.asked.number + 1)
    if (ids) return
    this.cursor = null
    this.unread = true
    this.watchedUntil = 0
    // An answer that is on its way was read too early.
    this.asked.void = true
  }

  /** Marks what depends on those topics to be read again. */
  noteChanges(topics: ReadonlySet<string>): void {
    const among = (names: readonly string[] = []): boolean => names.some((name) => topics.has(name))
    this.reread(
      among(this.dependsOn) ? undefined : this.held().flatMap(({ id, depends_on }) => (among(depends_on) ? id : [])),
    )
  }

  question(mostIds: number): { cursor: string | null; ids?: string[] } {
    if (this.cursor === null) this.stale.clear()
    const ids = [...this.stale.keys()].slice(0, mostIds)
    this.asked = { number: this.asked.number + 1, ids }
    return { cursor: this.cursor, ids: ids.length > 0 ? ids : undefined }
  }

  /** Takes an answer to the last question, or one that came unasked. Returns whether the topic has changed. */
  apply(update: TopicUpdate, wasAsked: boolean, sentAt: number, random: () => number): boolean {
    this.watchedUntil = 0
    if (update.state === 'failed') {
      const times = (this.failure?.times ?? 0) + 1
      const waitMs = Math.min(1000 * 2 ** (times - 1), LONGEST_WAIT_MS) * (0.5 + random() / 2)
      this.failure = { reason: update.reason, times, until: sentAt + waitMs }
      return false
    }
    this.failure = undefined
    if (update.state === 'deferred' || update.from !== this.cursor || (wasAsked && this.asked.void)) {
      this.unread = true
      return false
    }
    if (update.state === 'gone') {
      // Whatever names the topic is about to change too. Until then the last copy is the best there is.
      this.entries ??= new Map()
      this.incoming = undefined
      this.cursor = null
      this.unread = false
      this.stale.clear()
      return false
    }
    if (wasAsked)
      for (const id of this.asked.ids) if ((this.stale.get(id) ?? 0) <= this.asked.number) this.stale.delete(id)
    this.store(update)
    this.reread(update.unsent)
    this.watchedUntil = update.watched_seconds > 0 ? sentAt + update.watched_seconds * 1000 : 0
    return update.cursor !== update.from
  }

  private store({ reset, more, entries, deleted, cursor, depends_on }: Read): void {
    if (reset) this.incoming = new Map()
    const target = this.incoming ?? this.entries ?? new Map()
    for (const entry of entries) target.set(entry.id, entry)
    const removed = deleted.filter((id) => target.delete(id))
    if (this.incoming ? !more : entries.length + removed.length > 0) {
      this.entries = target
      this.incoming = undefined
      this.sorted = undefined
    }
    this.cursor = cursor
    this.dependsOn = depends_on
    this.unread = more
  }

  private held(): TopicEntry[] {
    return [...(this.entries?.values() ?? []), ...(this.incoming?.values() ?? [])]
  }
}
