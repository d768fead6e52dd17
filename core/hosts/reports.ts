import { isDeepStrictEqual } from 'node:util'
import type { Plugging } from '../network/ports/bindings/hosts.ts'
import { requireHostAccess, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { isRefusal, notFound } from '../platform/errors.ts'
import { Hook } from '../platform/hooks.ts'
import type { Row } from '../platform/store/item.ts'
import { getRow } from '../platform/store/read.ts'
import { newResource, patched } from '../platform/store/resource.ts'
import type { Walk } from '../platform/store/shards.ts'
import type { Transaction } from '../platform/store/transaction.ts'
import { type Plan, transact } from '../platform/store/transaction.ts'
import { runLeased } from '../platform/tasks/run.ts'
import { enqueue, type TaskType } from '../platform/tasks/task.ts'
import {
  eachWithHeartbeat,
  type Heartbeat,
  type HostView,
  heartbeatKey,
  noteHeartbeat,
  surelyAliveSince,
  withHeartbeats,
} from './heartbeats.ts'
import { DEFAULT_PLUGGING, fabricsOf, getHost, type Host, hostId, hosts, offersDhcp } from './model.ts'
import { affectsPorts, followHostTask } from './port-status.ts'

/** What a host says about itself. A field that is left out keeps its value. */
export type HostReport = Partial<Pick<Host, 'bridgeMappings' | 'tunnelTypes' | 'tunnelIp' | 'dhcp' | 'zone'> & Plugging>

/** What only an admin decides. */
export type HostDecision = Partial<Pick<Host, 'enabled' | 'dhcpEnabled' | 'description' | 'dhcpDescription'>>

/** Tasks to run when a host's offer of DHCP changes, or a silent host reports again. */
export const dhcpOfferFollowers = new Hook<TaskType<{ readonly host: string | null }>>()

/** Stores a report, which is also a heartbeat. One that changes nothing writes the heartbeat alone. */
export async function reportHost(ctx: Context, name: string, report: HostReport = {}): Promise<HostView> {
  requireHostAccess(ctx, name, 'Reporting a host')
  await noteHeartbeat(ctx)
  try {
    return await storeReport(ctx, name, report)
  } catch (error) {
    if (!isRefusal(error, 'too_large')) throw error
  }
  // The removals fit in one transaction, and so do the additions, but both together may not.
  await dropUnreported(ctx, name, report)
  return storeReport(ctx, name, report)
}

function dropUnreported(ctx: Context, name: string, report: HostReport): Promise<void> {
  return transactAndReschedule(ctx, name, async (tx) => {
    const row = await requireHost(ctx, name)
    const next = patched(row.data, report)
    const mappings = Object.entries(row.data.bridgeMappings).filter(([key]) => Object.hasOwn(next.bridgeMappings, key))
    const tunnelTypes = row.data.tunnelTypes.filter((type) => next.tunnelTypes.includes(type))
    const host = save(tx, row, { ...row.data, bridgeMappings: Object.fromEntries(mappings), tunnelTypes })
    return { result: undefined, reschedule: movesDhcp(row.data, host) }
  })
}

function storeReport(ctx: Context, name: string, report: HostReport): Promise<HostView> {
  const key = heartbeatKey(hostId(name))
  const tunnelTypes = report.tunnelTypes && [...new Set(report.tunnelTypes)].sort()
  return transactAndReschedule(ctx, name, async (tx) => {
    // The heartbeat is read first, so a host that is created or deleted between the two reads fails its condition.
    const beat = await getRow<Heartbeat>(ctx, key)
    const [row, since] = await Promise.all([getHost(ctx, name), surelyAliveSince(ctx)])
    const host = save(tx, row, patched(row?.data ?? newHost(ctx, name), { ...report, tunnelTypes }))
    const at = ctx.clock.now()
    tx.save(key, beat, { host: name, at, dhcp: host.dhcp, missed: false } satisfies Heartbeat)
    // A scheduler whose clock is a little ahead may have skipped a host that is only nearly silent.
    const nearlySilent = since + (at - since) / 10
    const returned = host.dhcp && beat !== undefined && (beat.data.missed || beat.data.at < nearlySilent)
    return {
      result: { ...host, reportedAt: at, alive: true, lost: false },
      reschedule: returned || movesDhcp(row?.data, host),
    }
  })
}

/** Changes a host without counting as its heartbeat. */
export async function updateHost(ctx: Context, name: string, change: HostDecision & HostReport): Promise<HostView> {
  requireRole(ctx, 'admin', 'Enabling, disabling or describing a host')
  return transactAndReschedule(ctx, name, async (tx) => {
    const row = await requireHost(ctx, name)
    const host = save(tx, row, patched(row.data, change))
    const [view] = await withHeartbeats(ctx, [{ ...row, data: host }])
    return { result: view as HostView, reschedule: movesDhcp(row.data, host) }
  })
}

/** Ports that are bound to the host keep their addresses, and go DOWN. An agent that still runs there will report it again. */
export async function deleteHost(ctx: Context, name: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a host')
  await transactAndReschedule(ctx, name, async (tx) => {
    const row = await requireHost(ctx, name)
    hosts.remove(tx, row)
    updatePortStatus(tx, row.data, undefined)
    tx.discard(heartbeatKey(row.data.id))
    return { result: undefined, reschedule: row.data.dhcp }
  })
}

export async function showHost(ctx: Context, name: string): Promise<HostView> {
  if (!ctx.caller.observing) requireHostAccess(ctx, name, 'Reading a host')
  const [view] = await withHeartbeats(ctx, [await requireHost(ctx, name)])
  return view as HostView
}

/** In order of id. */
export function listHosts(ctx: Context, walk: Walk = {}): AsyncGenerator<HostView> {
  requireRole(ctx, 'admin', 'Listing hosts')
  return eachWithHeartbeat(ctx, hosts.all(ctx, walk), walk.pageSize)
}

/** Checks no access rights. */
export async function requireHost(ctx: Context, name: string): Promise<Row<Host>> {
  const row = await getHost(ctx, name)
  if (!row) throw notFound('host', name)
  return row
}

/** Commits a change of a host. If the plan asks for it, the host's DHCP servers follow before this returns. */
async function transactAndReschedule<T>(
  ctx: Context,
  host: string,
  plan: Plan<{ result: T; reschedule: boolean }>,
): Promise<T> {
  const { result, leased } = await transact(ctx, async (tx) => {
    const { result, reschedule } = await plan(tx)
    const types = reschedule ? dhcpOfferFollowers.all(ctx) : []
    return {
      result,
      leased: types.map((type) => [type, enqueue(tx, type, { subject: host, input: { host }, leased: true })] as const),
    }
  })
  for (const [type, lease] of leased) await runLeased(ctx, type, lease)
  return result
}

function newHost(ctx: Context, name: string): Host {
  return {
    ...newResource(ctx, hostId(name)),
    name,
    bridgeMappings: {},
    tunnelTypes: [],
    tunnelIp: null,
    dhcp: false,
    zone: 'nova',
    enabled: true,
    dhcpEnabled: true,
    description: null,
    dhcpDescription: null,
    ...DEFAULT_PLUGGING,
  }
}

function save(tx: Transaction, row: Row<Host> | undefined, next: Host): Host {
  updatePortStatus(tx, row?.data, next)
  if (!row) return hosts.insert(tx, next).data
  return isDeepStrictEqual(row.data, next) ? row.data : hosts.update(tx, row, next).data
}

function updatePortStatus(tx: Transaction, before: Host | undefined, after: Host | undefined): void {
  const host = after ?? before
  if (host && affectsPorts(before, after)) enqueue(tx, followHostTask, { subject: host.name, input: null })
}

function movesDhcp(before: Host | undefined, after: Host): boolean {
  const offer = (host: Host | undefined): string[] | null => (host && offersDhcp(host) ? fabricsOf(host).sort() : null)
  return !isDeepStrictEqual(offer(before), offer(after))
}
