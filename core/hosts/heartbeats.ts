import type { Context } from '../platform/context.ts'
import type { Key, Row } from '../platform/store/item.ts'
import { readMode } from '../platform/store/mode.ts'
import { getRows } from '../platform/store/read.ts'
import { shardKey, walkShards } from '../platform/store/shards.ts'
import type { Host } from './model.ts'
import { dhcpSettings } from './settings.ts'

/** When a host last reported. It is no resource, so writing it causes no event. */
export interface Heartbeat {
  readonly host: string
  readonly at: number
  /** Whether the host offered DHCP, so that the sweeper need not read hosts. */
  readonly dhcp: boolean
  /** The sweeper has noticed the silence, and had the host's DHCP servers moved. */
  readonly missed: boolean
}

export interface HostView extends Host {
  readonly reportedAt: number
  readonly alive: boolean
}

const SET = 'heartbeat'
const SHARDS = 16

export function heartbeatKey(hostId: string): Key {
  return { pk: shardKey(SET, SHARDS, hostId), sk: hostId }
}

export function allHeartbeats(ctx: Context): AsyncGenerator<Row<Heartbeat>[]> {
  return walkShards<Heartbeat>(ctx, SET, SHARDS, {})
}

/** A host is alive if it has reported since this time. After a pause of writes, it has one more period to do so. */
export async function aliveSince(ctx: Context): Promise<number> {
  const silence = (await dhcpSettings.read(ctx)).silence_seconds * 1000
  const [now, pause] = [ctx.clock.now(), await readMode(ctx)]
  return (pause && now < pause.until + silence ? Math.min(now, pause.since) : now) - silence
}

/** The same hosts, each with its last sign of life. */
export async function withHeartbeats(ctx: Context, rows: readonly Row<Host>[]): Promise<HostView[]> {
  const keys = rows.map((row) => heartbeatKey(row.data.id))
  const [beats, since] = await Promise.all([getRows<Heartbeat>(ctx, keys), aliveSince(ctx)])
  return rows.map(({ data }, n) => {
    const reportedAt = beats[n]?.data.at ?? data.createdAt
    return { ...data, reportedAt, alive: reportedAt >= since }
  })
}

/** For a list that is read as it is consumed. */
export async function* eachWithHeartbeat(
  ctx: Context,
  rows: AsyncIterable<Row<Host>>,
  batchSize = 500,
): AsyncGenerator<HostView> {
  const batch: Row<Host>[] = []
  for await (const row of rows) {
    if (batch.push(row) >= batchSize) yield* await withHeartbeats(ctx, batch.splice(0))
  }
  yield* await withHeartbeats(ctx, batch)
}
