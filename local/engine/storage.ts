import { mkdir, realpath, statfs } from 'node:fs/promises'
import { ClassicLevel } from 'classic-level'
import { MemoryLevel } from 'memory-level'
import { DataFolderLockedError } from './errors.ts'
import { MB } from './items.ts'

/** A key with its value. */
export type Entry = [key: string, value: string]

/** A key with its new value, or with undefined to delete it. */
export type Edit = [key: string, value: string | undefined]

/** The keys from `gte` up to, and without, `lt`. */
export interface Range {
  gte: string
  lt: string
  reverse?: boolean
  limit?: number
}

interface Folder {
  /** As the user gave it, for messages. */
  path: string
  real: string
}

/** Sorts after every key character, as those are bytes. */
export const LAST = '\u0100'

/** The first character of every key says what it holds. Data folders keep these for good. */
export const SPACE = {
  change: 'c',
  expiry: 'e',
  item: 'i',
  meta: 'm',
  table: 's',
  token: 't',
  tokenAge: 'u',
} as const

/** LevelDB maps every open table file into memory. These, its smallest settings, keep that to about 64 MB. */
const BOUNDED_MAPPING = { maxOpenFiles: 74, maxFileSize: MB }

/** Each time that it is written out, LevelDB merges it with much of the table. Its default is 4 MB. */
const WRITE_BUFFER_BYTES = 24 * MB

/** An iterator keeps room for a whole batch until it is garbage collected, and most ranges are short. */
const BATCH = { first: 32, most: 1000 }

/** Fewer are found sooner than another thread could answer. */
const KEYS_WORTH_A_THREAD = 12

/** Reopening writes out up to two write buffers and a manifest. */
const ROOM_TO_REOPEN = 2 * WRITE_BUFFER_BYTES + 8 * MB

/** Asked for a folder that this process has open, LevelDB refuses, but drops the lock that keeps others out. */
const openFolders = new Set<string>()

/** Every key that starts with `prefix`. */
export function under(prefix: string): Range {
  return { gte: prefix, lt: prefix + LAST }
}

/** A whole number as 16 digits, which sort as the numbers do. */
export function sortable(count: number): string {
  return String(count).padStart(16, '0')
}

/** Ordered keys and values, in LevelDB or in memory. In memory nothing waits for more than a microtask. */
export class Storage {
  readonly #level: ClassicLevel
  readonly #folder: Folder | undefined

  private constructor(level: ClassicLevel, folder?: Folder) {
    this.#level = level
    this.#folder = folder
  }

  /** Opens the folder at `path`, making it for its owner alone if it is missing, or else an empty store in memory. */
  static async open(path: string | undefined): Promise<Storage> {
    if (path === undefined) {
      // The two agree on every method used here.
      const level = new MemoryLevel({ storeEncoding: 'utf8' }) as unknown as ClassicLevel
      await level.open()
      return new Storage(level)
    }
    await mkdir(path, { recursive: true, mode: 0o700 }).catch((error) => Promise.reject(explain(path, error)))
    const real = await realpath(path)
    if (openFolders.has(real)) throw new DataFolderLockedError(path)
    openFolders.add(real)
    const level = new ClassicLevel(real, { ...BOUNDED_MAPPING, writeBufferSize: WRITE_BUFFER_BYTES })
    await level.open().catch((error) => {
      openFolders.delete(real)
      throw explain(path, error)
    })
    return new Storage(level, { path, real })
  }

  get(key: string): string | undefined {
    return this.#level.getSync(key)
  }

  /**
   * What is stored under each key. Many keys are looked up on another thread. Closing waits for that, so the caller
   * goes on before the storage can have been reopened.
   */
  async getMany(keys: string[]): Promise<Map<string, string | undefined>> {
    const elsewhere = this.#folder && keys.length >= KEYS_WORTH_A_THREAD
    const values = elsewhere ? await this.#level.getMany(keys) : keys.map((key) => this.get(key))
    return new Map(keys.map((key, n) => [key, values[n]]))
  }

  /** The entries of a range as they stood at the first step, a batch at a time. */
  async *read(range: Range): AsyncGenerator<Entry[]> {
    const iterator = this.#level.iterator({ ...range, highWaterMarkBytes: MB / 4 })
    try {
      for (let size = BATCH.first; ; size = Math.min(size * 8, BATCH.most)) {
        const entries = await iterator.nextv(size)
        if (entries.length === 0) return
        yield entries
      }
    } finally {
      await iterator.close()
    }
  }

  /** Applies all edits or none. LevelDB syncs its log first, and only then lets readers see them. */
  async write(edits: Edit[]): Promise<void> {
    const batch = this.#level.batch()
    for (const [key, value] of edits) {
      if (value === undefined) batch.del(key)
      else batch.put(key, value)
    }
    await batch.write({ sync: true })
  }

  /** Starts a new LevelDB log. Refuses while the disk is full: opening would fail, and take reading with it. */
  async reopen(): Promise<void> {
    if (!this.#folder) return
    const { path, real } = this.#folder
    const { bavail, bsize } = await statfs(real)
    if (bavail * bsize < ROOM_TO_REOPEN) {
      throw new Error(`The disk that holds ${path} is full: free ${ROOM_TO_REOPEN / MB} MB and writing resumes`)
    }
    await this.#level.close()
    await this.#level.open().catch((error) => Promise.reject(explain(path, error)))
  }

  async close(): Promise<void> {
    await this.#level.close()
    if (this.#folder) openFolders.delete(this.#folder.real)
  }
}

function explain(path: string, error: Error): Error {
  const cause = (error.cause ?? error) as NodeJS.ErrnoException
  if (cause.code === 'LEVEL_LOCKED') return new DataFolderLockedError(path)
  return new Error(`Cannot open the data folder ${path}: ${cause.message}`, { cause })
}
