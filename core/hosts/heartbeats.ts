import type { Context } from '../platform/context.ts'
import type { Key, Row } from '../platform/store/item.ts'
import { readMode } from '../platform/store/mode.ts'
import { getRows, inBatches } from '../platform/store/read.ts'
import { shardKey, walkShards } from '../platform/store/shards.ts'
import { livenessAsOf, noteReport, noteReturn, readUptime, type Uptime } from '../platform/tasks/uptime.ts'
import type { Host } from './model.ts'
import { dhcpSettings } from './settings.ts'

/** When a host last reported. It is not a resource, so writing it causes no event. */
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
  /** May be given work: it reported within the silence period, or Berth itself has been up for less than that. */
  readonly alive: boolean
  /** Its silence period ran out while other hosts' reports were arriving. Only then is its work moved elsewhere. */
  readonly lost: boolean
}

const SET = 'heartbeat'
const SHARDS = 16

export function heartbeatKey(hostId: string): Key {
  return { pk: shardKey(SET, SHARDS, hostId), sk: hostId }
}

export function allHeartbeats(ctx: Context): AsyncGenerator<Row<Heartbeat>[]> {
  return walkShards<Heartbeat>(ctx, SET, SHARDS, {})
}

/** A host that last reported before `aliveSince` is not alive; before `lostBefore`, it is lost. */
export interface Cutoffs {
  readonly aliveSince: number
  readonly lostBefore: number
}

/** After an outage of Berth or a pause of writes, a host that was alive gets a full silence period to report. */
export async function readCutoffs(ctx: Context): Promise<Cutoffs> {
  return cutoffsOf(ctx, await readUptime(ctx))
}

/** A host that has reported since this time is alive whether or not Berth was away. It costs no read. */
export async function surelyAliveSince(ctx: Context): Promise<number> {
  return (await cutoffsOf(ctx, undefined)).aliveSince
}

async function cutoffsOf(ctx: Context, uptime: Uptime | undefined): Promise<Cutoffs> {
  const silence = await silenceMs(ctx)
  const [now, pause] = [ctx.clock.now(), await readMode(ctx)]
  const absences = [...(uptime?.absences ?? []), ...(pause ? [{ from: pause.since, until: pause.until }] : [])]
  const asOf = (moment: number): number => livenessAsOf(moment, absences, silence) - silence
  return { aliveSince: asOf(now), lostBefore: asOf(Math.min(now, uptime?.heardAt ?? now)) }
}

/** Records that reports are reaching Berth. */
export async function noteHeartbeat(ctx: Context): Promise<void> {
  await noteReport(ctx, await silenceMs(ctx), () => latestHeartbeat(ctx))
}

/** Starts the hosts' grace period. A server calls this as it starts. */
export async function noteStart(ctx: Context): Promise<void> {
  await noteReturn(ctx, await silenceMs(ctx), () => latestHeartbeat(ctx))
}

async function silenceMs(ctx: Context): Promise<number> {
  return (await dhcpSettings.read(ctx)).silence_seconds * 1000
}

async function latestHeartbeat(ctx: Context): Promise<number | undefined> {
  let latest = 0
  for await (const page of allHeartbeats(ctx)) for (const { data } of page) latest = Math.max(latest, data.at)
  return latest || undefined
}

/** Adds to each host its last report time and whether it is alive. */
export async function withHeartbeats(ctx: Context, rows: readonly Row<Host>[]): Promise<HostView[]> {
  const keys = rows.map((row) => heartbeatKey(row.data.id))
  const [beats, since] = await Promise.all([getRows<Heartbeat>(ctx, keys), surelyAliveSince(ctx)])
  const reported = rows.map(({ data }, n) => ({ ...data, reportedAt: beats[n]?.data.at ?? data.createdAt }))
  // Read after the heartbeats and never cached: the first report after an absence records it before its own heartbeat.
  const { aliveSince, lostBefore } = reported.some((host) => host.reportedAt < since)
    ? await readCutoffs(ctx)
    : { aliveSince: since, lostBefore: since }
  return reported.map((host) => ({ ...host, alive: host.reportedAt >= aliveSince, lost: host.reportedAt < lostBefore }))
}

/** {@link withHeartbeats}, for a list that is read lazily. */
export async function* eachWithHeartbeat(
  ctx: Context,
  rows: AsyncIterable<Row<Host>>,
  batchSize = 500,
): AsyncGenerator<HostView> {
  for await (const batch of inBatches(rows, batchSize)) yield* await withHeartbeats(ctx, batch)
}
