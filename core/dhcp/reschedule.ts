import { withHeartbeats } from '../hosts/heartbeats.ts'
import { fabricsOf, getHost, type Host, offersDhcp } from '../hosts/model.ts'
import { DEFAULT_AGENTS, dhcpSettings } from '../hosts/settings.ts'
import { DHCP_OWNER, type Port, ports, subnets } from '../network/model.ts'
import { whenChanged } from '../platform/config/changes.ts'
import { CONFIG_CACHE_MS } from '../platform/config/settings.ts'
import type { Context } from '../platform/context.ts'
import type { Change, Reaction, Sweep } from '../platform/domain.ts'
import { isRefusal } from '../platform/errors.ts'
import { untilReadable } from '../platform/events/reactions.ts'
import { groupBy } from '../platform/group-by.ts'
import { collect, getRow } from '../platform/store/read.ts'
import { transact } from '../platform/store/transaction.ts'
import { Paused } from '../platform/store/write-gate.ts'
import { enqueue, type TaskType } from '../platform/tasks/task.ts'
import type { Trigger } from './assignments.ts'
import { ANY_FABRIC, type Group, groups, loadKey, pins } from './model.ts'
import { scheduleDhcp } from './schedule.ts'

/** Which networks to schedule again: those of one host, or all if `host` is null. */
interface Rescheduling {
  readonly host: string | null
  /** The networks up to this id are done. */
  readonly after?: string
  /** Only these, on which an earlier run failed. */
  readonly only?: readonly string[]
}

/** A run hands the rest to a new task after this long, so that a report is answered promptly. */
const SLICE_MS = 5000

export const rescheduleTask: TaskType<Rescheduling> = {
  type: 'dhcp.reschedule',
  async run(ctx, { subject, attempts, input: { host, after = '', only } }) {
    const until = ctx.clock.now() + SLICE_MS
    const arrived = host === null ? undefined : await fitHost(ctx, host)
    const affected = groupBy(await affectedParts(ctx, { host, only }, arrived, attempts > 1), (part) => part.networkId)
    const networkIds = [...affected.keys()].filter((id) => id > after).sort()
    const failures: Failures = new Map()
    for (const [n, networkId] of networkIds.entries()) {
      const named = (affected.get(networkId) ?? []).map(({ segmentId }) => segmentId)
      const segmentIds = named.every((id) => id !== null) ? [...new Set(named)] : undefined
      await scheduleOrNote(ctx, networkId, failures, { arrived, segmentIds })
      if (ctx.clock.now() < until || n === networkIds.length - 1) continue
      await transact(ctx, (tx) => {
        enqueue(tx, rescheduleTask, { subject, input: { host, only, after: networkId } })
        // Throwing here would enqueue the remaining networks again on every retry.
        if (failures.size > 0) enqueue(tx, rescheduleTask, { subject, input: { host, only: [...failures.keys()] } })
      })
      return
    }
    if (host !== null) await dropIdleLoad(ctx, host)
    rethrow(failures)
  },
}

/** What was thrown, by network. */
type Failures = Map<string, unknown>

/** Records a failure instead of throwing, so that one network cannot block the others. */
async function scheduleOrNote(ctx: Context, networkId: string, failures: Failures, trigger?: Trigger): Promise<void> {
  try {
    await scheduleDhcp(ctx, networkId, trigger)
  } catch (error) {
    if (isRefusal(error, 'lease_lost') || error instanceof Paused) throw error
    ctx.log.warn({ err: error, networkId }, 'DHCP could not be scheduled')
    failures.set(networkId, error)
  }
}

function rethrow(failures: Failures): void {
  if (failures.size > 0) throw [...failures.values()][0]
}

async function fitHost(ctx: Context, name: string): Promise<Host | undefined> {
  const row = await getHost(ctx, name)
  const [host] = await withHeartbeats(ctx, row ? [row] : [])
  return host && !host.lost && offersDhcp(host) ? host : undefined
}

/** One rack of a network, or all of the network if `segmentId` is null. */
type Part = Pick<Group, 'networkId' | 'segmentId'>

function whole(networkId: string): Part {
  return { networkId, segmentId: null }
}

async function affectedParts(
  ctx: Context,
  { host, only }: Rescheduling,
  fit: Host | undefined,
  retried: boolean,
): Promise<Part[]> {
  if (only || host === null) return (only ?? (await networksWithDhcp(ctx))).map(whole)
  // An attempt that was cut short may have taken the host out of a group, and not yet moved the server's port.
  const bound = retried ? await collect(ports.by(ctx, 'host', host)) : []
  const stranded = bound.flatMap(({ data }) => (data.deviceOwner === DHCP_OWNER ? whole(data.networkId) : []))
  return [...stranded, ...(await partsOfHost(ctx, host, fit))]
}

/**
 * What the host serves and, if it can serve, what lacks a server on its fabrics. A host that cannot serve loses its
 * pins.
 */
async function partsOfHost(ctx: Context, name: string, fit: Host | undefined): Promise<Part[]> {
  const pinned = await collect(pins.by(ctx, 'host', name))
  for (const { data } of fit ? [] : pinned) {
    await transact(ctx, async (tx) => {
      const pin = await pins.get(ctx, data.id)
      if (pin) pins.remove(tx, pin)
    })
  }
  const waiting = (fit ? [...fabricsOf(fit), ANY_FABRIC] : []).map((fabric) => groups.by(ctx, 'wanting', fabric))
  const found = await Promise.all([groups.by(ctx, 'host', name), ...waiting].map(collect))
  return [...pinned.map(({ data }) => whole(data.networkId)), ...found.flat().map(({ data }) => data)]
}

async function networksWithDhcp(ctx: Context): Promise<string[]> {
  return (await collect(subnets.all(ctx))).filter(({ data }) => data.dhcp).map(({ data }) => data.networkId)
}

function dropIdleLoad(ctx: Context, host: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const load = await getRow(ctx, loadKey(host))
    if (load?.counts.servers === 0) tx.remove(load)
  })
}

/** Retries the servers that got no address because their subnet was full. */
export const starvedSweep: Sweep = {
  name: 'dhcp.starved',
  async run(ctx) {
    const starved = await collect(groups.by(ctx, 'starved', 'true'))
    const failures: Failures = new Map()
    for (const id of new Set(starved.map(({ data }) => data.networkId))) await scheduleOrNote(ctx, id, failures)
    rethrow(failures)
  },
}

/** Applies a new `agents_per_segment` to the networks that exist, once every instance has it. */
export const agentCountSweep: Sweep = {
  name: 'dhcp.agent_count',
  async run(ctx) {
    const setting = { value: String((await dhcpSettings.read(ctx)).agents_per_segment), initial: DEFAULT_AGENTS }
    await whenChanged(ctx, 'dhcp', setting, (tx) =>
      enqueue(tx, rescheduleTask, { subject: 'dhcp', input: { host: null }, delayMs: CONFIG_CACHE_MS }),
    )
  },
}

/** A network's owner may delete a DHCP port, and an admin may change it. This restores the port or its addresses. */
export const lostPortReaction: Reaction = {
  name: 'dhcp.lost_port',
  kinds: ['port'],
  async react(ctx, change) {
    const { before, after } = change as Change<Port>
    if (before?.deviceOwner !== DHCP_OWNER) return
    const intact = after?.deviceOwner === DHCP_OWNER && after.fixedIps.length >= before.fixedIps.length
    if (intact) return
    await untilReadable(ctx, ports, [change as Change<Port>])
    await scheduleDhcp(ctx, before.networkId)
  },
}
