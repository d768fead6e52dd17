import { type Edit, SPACE, type Storage, sortable } from './storage.ts'

interface Commit {
  edits: Edit[]
  changes: string[]
  resolve(after: number): void
  reject(error: unknown): void
}

const SEQUENCE = `${SPACE.meta}sequence`

/** Where the change with this number is stored. Numbers start at 1 and have no gaps. */
export function changeKey(sequence: number): string {
  return SPACE.change + sortable(sequence)
}

/**
 * The only writer. Commits that arrive during one sync share the next, and changes are numbered in commit order.
 *
 * After a failed write LevelDB's log may end in half a record. It would go on appending, and at the next start drop
 * what it had acknowledged since. So a failure stops all writing until the storage has been reopened.
 */
export class Journal {
  /** The number of the last durable change. */
  sequence = 0
  /** Called whenever `sequence` may have grown. */
  onCommit: () => void = () => {}
  readonly #storage: Storage
  readonly #reload: () => Promise<void>
  #queue: Commit[] = []
  #flushing: Promise<void> | undefined
  #recovering: Promise<void> | undefined
  #failure: unknown
  #closed = false

  /** `reload` refreshes what others hold in memory: a write that failed while syncing can be there after reopening. */
  constructor(storage: Storage, reload: () => Promise<void>) {
    this.#storage = storage
    this.#reload = reload
  }

  async load(): Promise<void> {
    this.sequence = Number(this.#storage.get(SEQUENCE) ?? 0)
    await this.#reload()
  }

  /**
   * Resolves once the edits and changes are durable, with the number after which the changes come. Call it in the same
   * turn as the reads that they rest on.
   */
  commit(edits: Edit[], changes: string[] = []): Promise<number> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new Error('The engine is closed')
      if (this.#failure) throw this.#failure
      this.#queue.push({ edits, changes, resolve, reject })
      this.#flushing ??= this.#flush()
    })
  }

  /** Tries to recover from a failed write, if there was one. If it cannot, commits go on failing with the cause. */
  async recover(): Promise<void> {
    if (!this.#failure || this.#closed) return
    this.#recovering ??= this.#reopen()
    await this.#recovering
  }

  /** Finishes the commits under way, and takes no more. */
  async close(): Promise<void> {
    this.#closed = true
    await this.#flushing
    await this.#recovering
  }

  async #flush(): Promise<void> {
    while (this.#queue.length > 0) {
      const group = this.#queue.splice(0)
      const edits: Edit[] = []
      let sequence = this.sequence
      for (const commit of group) {
        for (const edit of commit.edits) edits.push(edit)
        for (const change of commit.changes) edits.push([changeKey(++sequence), change])
      }
      edits.push([SEQUENCE, String(sequence)])
      try {
        await this.#storage.write(edits)
        for (const commit of group) {
          commit.resolve(this.sequence)
          this.sequence += commit.changes.length
        }
        this.onCommit()
      } catch (error) {
        this.#failure = error
        for (const commit of [...group, ...this.#queue.splice(0)]) commit.reject(error)
      }
    }
    this.#flushing = undefined
  }

  async #reopen(): Promise<void> {
    try {
      await this.#storage.reopen()
      await this.load()
      this.#failure = undefined
      this.onCommit()
    } catch (error) {
      this.#failure = error
    }
    this.#recovering = undefined
  }
}
