import { createHash } from 'node:crypto'
import pMap from 'p-map'
import { keepHead, readHeads } from '../hosts/topics/log.ts'
import type { Context } from '../platform/context.ts'
import { FAN_OUT } from '../platform/store/read.ts'
import { leaseTopic } from './topics.ts'

/** Limits how long a lost event hides a change. */
const LONGEST_MS = 15 * 60_000

/** For those who read whole lists of leases: a value that changes soon after a lease on these subnets does. */
export async function leasesVersion(ctx: Context, subnetIds: readonly string[]): Promise<string> {
  const topics = subnetIds.map(leaseTopic.of)
  const seen = await readHeads(ctx, topics)
  const heads = await pMap(topics, (topic, n) => keepHead(ctx, topic, seen[n]), { concurrency: FAN_OUT })
  const period = (since: number): number => Math.floor(Math.max(0, ctx.clock.now() - since) / LONGEST_MS)
  const versions = heads.map(({ data }) => [data.epoch, data.length, period(data.createdAt)])
  return createHash('sha256').update(JSON.stringify(versions)).digest('hex').slice(0, 16)
}
