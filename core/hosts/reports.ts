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
import { noteHostChange } from './fabric-cache.ts'
import { alert, problemsOf, type ReportedProblem, saveProblems } from './health.ts'
import {
  eachWithHeartbeat,
  type Heartbeat,
  type HostView,
  heartbeatKey,
  isNearlySilent,
  noteHeartbeat,
  withHeartbeats,
} from './heartbeats.ts'
import { DEFAULT_PLUGGING, fabricsOf, getHost, type Host, hostHealth, hostId, hosts, offersDhcp } from './model.ts'
import { affectsPorts, followHostTask } from './port-status.ts'

/** What a host says about itself. A field that is left out keeps its value. */
export type HostReport = Partial<
  Pick<Host, 'bridgeMappings' | 'tunnelTypes' | 'tunnelIp' | 'dhcp' | 'zone' | 'storage'> & Plugging
>

/** What only an admin decides. */
export type HostDecision = Partial<Pick<Host, 'enabled' | 'dhcpEnabled' | 'description' | 'dhcpDescription'>>

/** Tasks to run when a host's offer of DHCP changes, or a silent host reports again. */
export const dhcpOfferFollowers = new Hook<TaskType<{ readonly host: string | null }>>()

/** What an agent's sync request adds to its report. */
interface FromSync {
  readonly problems: readonly ReportedProblem[] | undefined
  readonly digest: string
}

/** Stores a report, which is also a heartbeat. One that changes nothing writes the heartbeat alone. */
export async function reportHost(
  ctx: Context,
  name: string,
  report: HostReport = {},
  sync?: FromSync,
): Promise<HostView> {
  requireHostAccess(ctx, name, 'Reporting a host')
  await noteHeartbeat(ctx)
  try {
    return await storeReport(ctx, name, report, sync)
  } catch (error) {
    if (!isRefusal(error, 'too_large')) throw error
  }
  // The removals fit in one transaction, and so do the additions, but both together may not.
  await dropUnreported(ctx, name, report)
  return storeReport(ctx, name, report, sync)
}

function dropUnreported(ctx: Context, name: string, report: HostReport): Promise<void> {
  return transactAndReschedule(ctx, name, async (tx) => {
    const row = await requireHost(ctx, name)
    const next = patched(row.data, report)
    const mappings = Object.entries(row.data.bridgeMappings).filter(([key]) => Object.hasOwn(next.bridgeMappings, key))
    const tunnelTypes = row.data.tunnelTypes.filter((type) => next.tunnelTypes.includes(type))
    const host = save(tx, row, { ...row.data, bridgeMappings: Object.fromEntries(mappings), tunnelTypes })
    await forgetDigest(tx, host)
    return { result: undefined, reschedule: movesDhcp(row.data, host) }
  })
}

function storeReport(ctx: Context, name: string, report: HostReport, sync?: FromSync): Promise<HostView> {
  const key = heartbeatKey(hostId(name))
  const tunnelTypes = report.tunnelTypes && [...new Set(report.tunnelTypes)].sort()
  return transactAndReschedule(ctx, name, async (tx) => {
    // The heartbeat is read first, so a host that is created or deleted between the two reads fails its condition.
    const beat = await getRow<Heartbeat>(ctx, key)
    const row = await getHost(ctx, name)
    const host = save(tx, row, patched(row?.data ?? newHost(ctx, name), { ...report, tunnelTypes }))
    // The digest vouches for the host's item too.
    if (sync && host === row?.data) tx.assert(row, row)
    const [last, at] = [beat?.data, ctx.clock.now()]
    const onRecord = last?.failing ? await problemsOf(ctx, host.id) : []
    const problems = sync?.problems ? await saveProblems(tx, host, sync.problems) : onRecord
    if (last?.silent) alert(tx, 'host_returned', host, at, problems)
    tx.save<Heartbeat>(key, beat, {
      ...{ host: name, at, dhcp: host.dhcp, missed: false },
      ...((sync || last?.agent || ctx.caller.host === name) && { agent: true }),
      ...(problems.length > 0 && { failing: true }),
      ...(sync && { digest: sync.digest }),
    })
    const returned = host.dhcp && last !== undefined && (last.missed || (await isNearlySilent(ctx, last)))
    return {
      result: { ...host, reportedAt: at, alive: true, lost: false, silent: false, problems },
      reschedule: returned || movesDhcp(row?.data, host),
    }
  })
}

/** For a change of a host that is not its report: the agent's next heartbeat must be compared with the host again. */
async function forgetDigest(tx: Transaction, { id }: Host): Promise<void> {
  const beat = await getRow<Heartbeat>(tx.ctx, heartbeatKey(id))
  if (!beat) return
  const { digest: _, ...rest } = beat.data
  tx.replace(beat, rest)
}

/** Changes a host without counting as its heartbeat. */
export async function updateHost(ctx: Context, name: string, change: HostDecision & HostReport): Promise<HostView> {
  requireRole(ctx, 'admin', 'Enabling, disabling or describing a host')
  return transactAndReschedule(ctx, name, async (tx) => {
    const row = await requireHost(ctx, name)
    const host = save(tx, row, patched(row.data, change))
    if ((change.bridgeMappings ?? change.tunnelTypes ?? change.dhcp) !== undefined) await forgetDigest(tx, host)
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
    noteHostChange(tx, row.data)
    updatePortStatus(tx, row.data, undefined)
    const health = await hostHealth.get(ctx, row.data.id)
    tx.assert(hostHealth.key(row.data.id), health)
    if (health) hostHealth.remove(tx, health)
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
  if (row && isDeepStrictEqual(row.data, next)) return row.data
  noteHostChange(tx, next)
  return (row ? hosts.update(tx, row, next) : hosts.insert(tx, next)).data
}

function updatePortStatus(tx: Transaction, before: Host | undefined, after: Host | undefined): void {
  const host = after ?? before
  if (host && affectsPorts(before, after)) enqueue(tx, followHostTask, { subject: host.name, input: null })
}

function movesDhcp(before: Host | undefined, after: Host): boolean {
  const offer = (host: Host | undefined): string[] | null => (host && offersDhcp(host) ? fabricsOf(host).sort() : null)
  return !isDeepStrictEqual(offer(before), offer(after))
}
