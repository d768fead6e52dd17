import type { DynamoDBRecord } from 'aws-lambda'
import pMap from 'p-map'
import { createContext, type Runtime, SYSTEM } from '../../core/platform/context.ts'
import { moveBookmark, type Positions, READER_LEASE_MS, takeBookmark } from '../../core/platform/events/bookmark.ts'
import { FAN_OUT } from '../../core/platform/store/read.ts'
import { type Batch, listShards, openShard, readBatch, type Shard, type Stream } from './shards.ts'

/** As often as Lambda polls a shard. */
const POLL_MS = 250
const STANDBY_MS = 1000
const RENEW_MS = READER_LEASE_MS / 3
const RELIST_MS = 10_000

/** What the holder of the lease knows. It is dropped with the lease. */
interface LeaseState {
  readonly positions: Positions
  readonly iterators: Map<string, string>
  shards: Shard[]
  relistAt: number
  renewAt: number
}

/**
 * Does for an outside table what Lambda's event source mapping does: it hands over each shard's records in order and at
 * least once. A position moves only after its records were handled.
 */
export class StreamReader {
  readonly #runtime: Runtime
  readonly #stream: Stream
  readonly #handle: (records: DynamoDBRecord[]) => Promise<unknown>
  readonly #batch: number
  readonly #id: string
  #state: LeaseState | undefined

  constructor(
    runtime: Runtime,
    stream: Stream,
    batch: number,
    handle: (records: DynamoDBRecord[]) => Promise<unknown>,
  ) {
    this.#runtime = runtime
    this.#stream = stream
    this.#batch = batch
    this.#handle = handle
    this.#id = runtime.random.uuid()
  }

  /** Reads one batch from each shard whose turn has come, and says how long to wait before the next round. */
  async round(): Promise<number> {
    const { clock } = this.#runtime
    // After a pause or a stall, another server may have come further.
    if (this.#state && clock.now() >= this.#state.renewAt) await this.#save(READER_LEASE_MS)
    const state = this.#state ?? (await this.#take())
    if (!state) return STANDBY_MS
    if (clock.now() >= state.relistAt) await this.#relist(state)

    const unfinished = state.shards.filter(({ id }) => state.positions[id] !== true)
    const unfinishedIds = new Set<string | undefined>(unfinished.map(({ id }) => id))
    const ready = unfinished.filter(({ parentId }) => !unfinishedIds.has(parentId))
    const failures: unknown[] = []
    const advance = ({ id }: Shard): Promise<boolean> =>
      this.#advance(state, id).catch((error: unknown) => {
        failures.push(error)
        return false
      })
    // The write of the positions comes back through the stream. It must not count as a reason for another.
    const moved = (await pMap(ready, advance, { concurrency: FAN_OUT })).includes(true)
    if (moved) await this.#save(READER_LEASE_MS)
    if (failures.length > 0) throw failures[0]
    return moved ? 0 : POLL_MS
  }

  /** Lets another server take over at once. */
  async resign(): Promise<void> {
    await this.#save(0)
    this.#state = undefined
  }

  async #take(): Promise<LeaseState | undefined> {
    const row = await takeBookmark(createContext(this.#runtime, SYSTEM), this.#id)
    const renewAt = this.#runtime.clock.now() + RENEW_MS
    this.#state = row && {
      positions: { ...row.data.positions },
      iterators: new Map(),
      shards: [],
      relistAt: 0,
      renewAt,
    }
    return this.#state
  }

  async #save(leaseMs: number): Promise<void> {
    if (!this.#state) return
    const now = this.#runtime.clock.now()
    const bookmark = { reader: this.#id, until: now + leaseMs, positions: this.#state.positions }
    if (await moveBookmark(createContext(this.#runtime, SYSTEM), bookmark)) this.#state.renewAt = now + RENEW_MS
    else this.#state = undefined
  }

  async #relist(state: LeaseState): Promise<void> {
    state.shards = await listShards(this.#stream)
    state.relistAt = this.#runtime.clock.now() + RELIST_MS
    const listed = new Set(state.shards.map(({ id }) => id))
    for (const [id, position] of Object.entries(state.positions)) {
      if (listed.has(id)) continue
      if (position !== true) this.#reportGap(id)
      delete state.positions[id]
      state.iterators.delete(id)
    }
  }

  /** Returns whether the position should be stored. */
  async #advance(state: LeaseState, id: string): Promise<boolean> {
    const { records, next } = await this.#read(state, id)
    const wanted = records.filter(({ dynamodb }) => dynamodb?.NewImage?.kind !== undefined)
    if (wanted.length > 0) await this.#handle(wanted)
    const position = next ? records.at(-1)?.dynamodb?.SequenceNumber : true
    if (position) state.positions[id] = position
    if (next) state.iterators.set(id, next)
    else state.relistAt = 0
    return wanted.length > 0 || records.length >= this.#batch || !next
  }

  async #read({ positions, iterators }: LeaseState, id: string): Promise<Batch> {
    const position = positions[id]
    const kept = iterators.get(id)
    // It is put back only after the batch is handled. Whatever fails, the next try starts from the position.
    iterators.delete(id)
    try {
      const iterator = kept ?? (await openShard(this.#stream, id, position === true ? undefined : position))
      return await readBatch(this.#stream, iterator, this.#batch)
    } catch (error) {
      if ((error as Error).name !== 'TrimmedDataAccessException') throw error
      this.#reportGap(id)
      delete positions[id]
      return readBatch(this.#stream, await openShard(this.#stream, id), this.#batch)
    }
  }

  #reportGap(shard: string): void {
    this.#runtime.log.error({ shard }, 'the stream dropped changes before they were read: their events may be missing')
  }
}
