import type { Context } from '../platform/context.ts'
import type { Key, Row } from '../platform/store/item.ts'
import { readMode } from '../platform/store/mode.ts'
import { getRow, getRows, inBatches } from '../platform/store/read.ts'
import { shardKey, walkShards } from '../platform/store/shards.ts'
import { transact } from '../platform/store/transaction.ts'
import { livenessAsOf, noteReport, noteReturn, readUptime, type Uptime } from '../platform/tasks/uptime.ts'
import { type Host, hostHealth, hostId, type Problem } from './model.ts'
import { dhcpSettings } from './settings.ts'

/** When a host last reported. It is not a resource, so writing it causes no event. */
export interface Heartbeat {
  readonly host: string
  readonly at: number
  /** Whether the host offered DHCP, so that the sweeper need not read hosts. */
  readonly dhcp: boolean
  /** The sweeper has noticed the silence, and had the host's DHCP servers moved. */
  readonly missed: boolean
  /** An agent has reported for it. A host that an admin reported once is not expected to report again. */
  readonly agent?: true
  /** Its silence has been announced, and its return will be. */
  readonly silent?: true
  /** It has problems on record, so that those of a healthy host need not be looked for. */
  readonly failing?: true
  /** Of the report and the problems that are stored. A heartbeat that repeats them need read neither. */
  readonly digest?: string
}

export interface HostView extends Host {
  readonly reportedAt: number
  /** May be given work: it reported within the silence period, or Berth itself has been up for less than that. */
  readonly alive: boolean
  /** Its silence period ran out while other hosts' reports were arriving. Only then is its work moved elsewhere. */
  readonly lost: boolean
  /** It is not alive, although it has an agent or offers DHCP. */
  readonly silent: boolean
  /** What its agent last reported as failing. */
  readonly problems: readonly Problem[]
}

const SET = 'heartbeat'
const SHARDS = 16
const LONGEST_INTERVAL_MS = 20_000

export function heartbeatKey(hostId: string): Key {
  return { pk: shardKey(SET, SHARDS, hostId), sk: hostId }
}

export function allHeartbeats(ctx: Context): AsyncGenerator<Row<Heartbeat>[]> {
  return walkShards<Heartbeat>(ctx, SET, SHARDS, {})
}

/** Whether the host's silence is a fault. */
export function isExpected({ agent, dhcp }: Heartbeat): boolean {
  return agent || dhcp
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

/** How long an agent may pause between heartbeats: two can be lost before the host is silent. */
export async function heartbeatIntervalMs(ctx: Context): Promise<number> {
  return Math.min(LONGEST_INTERVAL_MS, Math.floor((await silenceMs(ctx)) * 0.27))
}

/** A scheduler whose clock is a little ahead may have skipped a host that is only nearly silent. */
export async function isNearlySilent(ctx: Context, { at }: Heartbeat): Promise<boolean> {
  return ctx.clock.now() - at > (await silenceMs(ctx)) * 0.9
}

/**
 * Takes a heartbeat that says what the last one did, from a host that has not been silent. Returns false for any other.
 * A host that asks often has only some of its heartbeats written.
 */
export async function repeatHeartbeat(ctx: Context, name: string, digest: string): Promise<boolean> {
  await noteHeartbeat(ctx)
  return transact(ctx, async (tx) => {
    const row = await getRow<Heartbeat>(ctx, heartbeatKey(hostId(name)))
    if (row?.data.digest !== digest || row.data.missed || row.data.silent) return false
    if (await isNearlySilent(ctx, row.data)) return false
    const at = ctx.clock.now()
    if (at - row.data.at >= (await heartbeatIntervalMs(ctx)) * 0.75) tx.replace(row, { ...row.data, at })
    return true
  })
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

/** Adds to each host its last report time, whether it is alive, and its problems. */
export async function withHeartbeats(ctx: Context, rows: readonly Row<Host>[]): Promise<HostView[]> {
  const keys = rows.map((row) => heartbeatKey(row.data.id))
  const [beats, since] = await Promise.all([getRows<Heartbeat>(ctx, keys), surelyAliveSince(ctx)])
  const reported = rows.map(({ data }, n) => ({ ...data, reportedAt: beats[n]?.data.at ?? data.createdAt }))
  // Read after the heartbeats and never cached: the first report after an absence records it before its own heartbeat.
  const { aliveSince, lostBefore } = reported.some((host) => host.reportedAt < since)
    ? await readCutoffs(ctx)
    : { aliveSince: since, lostBefore: since }
  const failing = rows.filter((_, n) => beats[n]?.data.failing).map(({ data }) => data.id)
  const problems = new Map((await hostHealth.getMany(ctx, failing)).map(({ data }) => [data.id, data.problems]))
  return reported.map((host, n) => {
    const [alive, beat] = [host.reportedAt >= aliveSince, beats[n]?.data]
    const silent = !alive && beat !== undefined && isExpected(beat)
    return { ...host, alive, silent, lost: host.reportedAt < lostBefore, problems: problems.get(host.id) ?? [] }
  })
}

/** {@link withHeartbeats}, for a list that is read lazily. */
export async function* eachWithHeartbeat(
  ctx: Context,
  rows: AsyncIterable<Row<Host>>,
  batchSize = 500,
): AsyncGenerator<HostView> {
  for await (const batch of inBatches(rows, batchSize)) yield* await withHeartbeats(ctx, batch)
}
