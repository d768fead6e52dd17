import pMap from 'p-map'
import type { Context } from '../../platform/context.ts'
import { type Key, keyPart, type Row } from '../../platform/store/item.ts'
import { chunks, FAN_OUT, getRows, queryPages, queryRows } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { hostId } from '../model.ts'

// A host that has read a topic to its end leaves a watch on it. The next change turns each watch into a wake-up, which
// lies in its host's partition. So a quiet host reads one empty partition however many topics it follows, and a burst
// of changes wakes it once. The wake-up stays until the host has caught up, so a lost answer loses nothing.
//
// A host stores its watch and then reads the log's head; a change stores the head and then reads the watches. One of
// them therefore sees the other, and no transaction has to check an item that every follower would share.

/** A watch, and then the wake-up that it becomes. */
export interface Watch {
  readonly host: string
  readonly topic: string
  /** Where the host stood. */
  readonly cursor: string
}

/** A host relies on a watch for up to half of this. */
export const WATCH_KEPT_MS = 48 * 3600_000

/** A partition takes 1,000 write units a second, and every host of a fleet may watch one topic. */
const SHARDS = 16
const PER_WRITE = 50

export function shardOf(host: string): number {
  return Number.parseInt(hostId(host).slice(0, 2), 16) % SHARDS
}

function partOf(topic: string): string {
  return keyPart(topic.replace('/', ':'))
}

function watchPartition(topic: string, shard: number): string {
  return `topic_watch#${partOf(topic)}#${shard.toString(16)}`
}

function wakeUpKey(host: string, topic: string): Key {
  return { pk: `topic_wake#${keyPart(host)}`, sk: partOf(topic) }
}

export function allWakeUps(ctx: Context, host: string): Promise<Row<Watch>[]> {
  return queryRows<Watch>(ctx, wakeUpKey(host, '').pk)
}

export async function findWakeUps(ctx: Context, host: string, topics: readonly string[]): Promise<Row<Watch>[]> {
  const keys = topics.map((topic) => wakeUpKey(host, topic))
  return (await getRows<Watch>(ctx, keys)).filter((row) => row !== undefined)
}

export async function storeWatches(ctx: Context, watches: readonly Watch[]): Promise<void> {
  for (const some of chunks(watches, PER_WRITE)) {
    await transact(ctx, (tx) => {
      for (const watch of some) {
        const key = { pk: watchPartition(watch.topic, shardOf(watch.host)), sk: keyPart(watch.host) }
        tx.overwrite(key, watch, { expiresAt: ctx.clock.now() + WATCH_KEPT_MS })
      }
    })
  }
}

/** Removes wake-ups, but for any that was written again since it was read. */
export async function removeWakeUps(ctx: Context, seen: readonly Row<Watch>[]): Promise<void> {
  for (const some of chunks(seen, PER_WRITE)) {
    await transact(ctx, async (tx) => {
      const now = tx.attempt === 1 ? some : await getRows(ctx, some)
      for (const [n, row] of some.entries()) if (now[n]?.stamp === row.stamp) tx.remove(row)
    })
  }
}

export async function wakeWatchers(ctx: Context, topic: string, shards: readonly number[]): Promise<void> {
  const wakeShard = async (shard: number): Promise<void> => {
    for await (const page of queryPages<Watch>(ctx, watchPartition(topic, shard), { pageSize: PER_WRITE })) {
      await transact(ctx, async (tx) => {
        // Another batch of the stream may be waking the same hosts.
        for (const row of tx.attempt === 1 ? page : await getRows<Watch>(ctx, page)) {
          if (!row) continue
          tx.remove(row)
          tx.overwrite(wakeUpKey(row.data.host, topic), row.data, { expiresAt: row.expiresAt })
        }
      })
    }
  }
  await pMap(shards, wakeShard, { concurrency: FAN_OUT })
}
