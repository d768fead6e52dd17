import type { DynamoDBRecord, StreamRecord } from 'aws-lambda'
import { type Item, itemSize } from './items.ts'
import { changeKey, type Journal } from './journal.ts'
import { type Edit, SPACE, type Storage } from './storage.ts'
import { REGION, streamArn, type Table } from './tables.ts'

/** A stream record with its place in the log. */
export interface Change {
  sequence: number
  record: DynamoDBRecord
}

/** The log of every change to every item, for one consumer. */
export interface Changes {
  /** Up to `limit` changes later than `after`, oldest first, as Lambda delivers them with `NEW_AND_OLD_IMAGES`. */
  read(after: number, limit: number): Promise<Change[]>
  /** Resolves once a change later than `after` exists, the signal aborts, or the engine closes. */
  wait(after: number, signal?: AbortSignal): Promise<void>
  /** The consumer's durable position: 0 at first. */
  checkpoint(): number
  /** Moves the checkpoint forward, and drops the changes up to it. */
  advance(sequence: number): Promise<void>
}

type Image = NonNullable<StreamRecord['Keys']>
type Stored = [arn: string, seconds: number, expired: boolean, key: Image, old: Image | null, next: Image | null]

const CHECKPOINT = `${SPACE.meta}checkpoint`
const PRUNED_AT_ONCE = 10_000

/** A change as it is stored. The images are the items' stored JSON. */
export function encodeChange(
  table: Table,
  key: Item,
  change: { old?: string; next?: string; at: number; expired: boolean },
): string {
  const head = `"${streamArn(table)}",${Math.floor(change.at / 1000)},${change.expired}`
  return `[${head},${JSON.stringify(key)},${change.old ?? null},${change.next ?? null}]`
}

function decodeChange(sequence: number, stored: string): DynamoDBRecord {
  const [arn, seconds, expired, key, old, next]: Stored = JSON.parse(stored)
  return {
    eventID: sequence.toString(16).padStart(32, '0'),
    eventName: !old ? 'INSERT' : next ? 'MODIFY' : 'REMOVE',
    eventVersion: '1.1',
    eventSource: 'aws:dynamodb',
    awsRegion: REGION,
    dynamodb: {
      ApproximateCreationDateTime: seconds,
      Keys: key,
      ...(next && { NewImage: next }),
      ...(old && { OldImage: old }),
      // As on AWS, too long for a JavaScript number.
      SequenceNumber: `1${String(sequence).padStart(20, '0')}`,
      SizeBytes: itemSize(key) + itemSize(old ?? undefined) + itemSize(next ?? undefined),
      StreamViewType: 'NEW_AND_OLD_IMAGES',
    },
    ...(expired && { userIdentity: { type: 'Service', principalId: 'dynamodb.amazonaws.com' } }),
    eventSourceARN: arn,
  }
}

/** The reading side of the log that {@link Journal} writes. */
export class ChangeLog implements Changes {
  readonly #storage: Storage
  readonly #journal: Journal
  readonly #waiters = new Set<() => void>()
  readonly #holds = new Set<{ sequence: number }>()
  #checkpoint = 0
  #advancing: Promise<unknown> = Promise.resolve()
  #closed = false

  constructor(storage: Storage, journal: Journal) {
    this.#storage = storage
    this.#journal = journal
    journal.onCommit = () => this.#wake()
  }

  load(): void {
    this.#checkpoint = Number(this.#storage.get(CHECKPOINT) ?? 0)
  }

  async read(after: number, limit: number): Promise<Change[]> {
    if (this.#closed) throw new Error('The engine is closed')
    await this.#journal.recover()
    const first = Math.max(after, this.#checkpoint) + 1
    const sequences = Array.from({ length: Math.min(limit, this.#head() - first + 1) }, (_, n) => first + n)
    const found = await this.#storage.getMany(sequences.map(changeKey))
    return sequences.flatMap((sequence) => {
      const stored = found.get(changeKey(sequence))
      return stored ? { sequence, record: decodeChange(sequence, stored) } : []
    })
  }

  wait(after: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (this.#head() <= Math.max(after, this.#checkpoint) && !signal?.aborted && !this.#closed) return
        this.#waiters.delete(check)
        signal?.removeEventListener('abort', check)
        resolve()
      }
      this.#waiters.add(check)
      signal?.addEventListener('abort', check)
      check()
    })
  }

  checkpoint(): number {
    return this.#checkpoint
  }

  advance(sequence: number): Promise<void> {
    const advanced = this.#advancing.then(() => this.#prune(sequence))
    this.#advancing = advanced.catch(() => {})
    return advanced
  }

  /** Hides the changes committed from now on. The returned function shows those up to a number, or without one all. */
  hold(): (upTo?: number) => void {
    const hold = { sequence: this.#journal.sequence }
    this.#holds.add(hold)
    return (upTo) => {
      if (upTo === undefined) this.#holds.delete(hold)
      else hold.sequence = upTo
      this.#wake()
    }
  }

  close(): void {
    this.#closed = true
    this.#wake()
  }

  #head(): number {
    let head = this.#journal.sequence
    for (const { sequence } of this.#holds) head = Math.min(head, sequence)
    return head
  }

  #wake(): void {
    for (const check of this.#waiters) check()
  }

  async #prune(sequence: number): Promise<void> {
    await this.#journal.recover()
    if (!Number.isInteger(sequence) || sequence > this.#journal.sequence) {
      throw new RangeError(`Cannot advance to change ${sequence}: the last one is ${this.#journal.sequence}`)
    }
    while (this.#checkpoint < sequence) {
      const end = Math.min(sequence, this.#checkpoint + PRUNED_AT_ONCE)
      const edits: Edit[] = [[CHECKPOINT, String(end)]]
      for (let pruned = this.#checkpoint + 1; pruned <= end; pruned++) edits.push([changeKey(pruned), undefined])
      await this.#journal.commit(edits)
      this.#checkpoint = end
    }
  }
}
