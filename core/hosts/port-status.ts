import { isDeepStrictEqual } from 'node:util'
import { networkError } from '../network/errors.ts'
import { type Binding, type Port, ports } from '../network/model.ts'
import { bindingOn, withBinding } from '../network/ports/bindings/binding.ts'
import { noBinding, requireBinding } from '../network/ports/bindings/bindings.ts'
import { type ReportedHost, reportOf } from '../network/ports/bindings/hosts.ts'
import { findTopology } from '../network/topology/topology.ts'
import { requireHostAccess } from '../platform/access.ts'
import { type Context, nearDeadline } from '../platform/context.ts'
import type { Row } from '../platform/store/item.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { enqueue, type TaskType } from '../platform/tasks/task.ts'
import { fabricsOf, getHost, type Host, hostId, hosts, reaches } from './model.ts'

// A port is ACTIVE on a host that exists, reaches its segment, and has said so or needs not. Silence changes nothing: a
// guest keeps its traffic while the agent is away.

export type PortStatus = Pick<Binding, 'plugged' | 'downReason'>

export async function readReport(tx: Transaction, name: string): Promise<ReportedHost | undefined> {
  const row = await getHost(tx.ctx, name)
  if (!row) return undefined
  const { vifType, vnicTypes, activeWhen } = row.data
  return {
    vifType,
    vnicTypes,
    activeWhen,
    reaches: (segment) => reaches(row.data, segment),
    assertCurrent: () => tx.assert(hosts.key(hostId(name)), row),
  }
}

/** Stores what a host says of a port that has a binding there, active or not. Returns the status that results. */
export function reportPort(ctx: Context, host: string, portId: string, said: PortStatus): Promise<PortStatus> {
  requireHostAccess(ctx, host, "Reporting a port's status")
  return transact(ctx, async (tx) => {
    // An agent is not told whether another host's port exists.
    const row = await ports.get(ctx, portId)
    if (!row) throw noBinding(portId, host)
    const binding = requireBinding(row.data, host)
    if (!said.plugged) return binding.boundSegmentId === null ? binding : save(tx, row, binding, said)
    const obstacle = await obstacleTo(tx, row.data, binding)
    if (obstacle) throw networkError('binding_failed', `Port ${portId} cannot be ACTIVE on host ${host}. ${obstacle}`)
    return save(tx, row, binding, { plugged: row.data.adminStateUp, downReason: null })
  })
}

/** Whether a change of a host, or its deletion, can change the status of its ports. */
export function affectsPorts(before: Host | undefined, after: Host | undefined): boolean {
  const [was, is] = [before ? fabricsOf(before) : [], after ? fabricsOf(after) : []]
  if (was.some((fabric) => !is.includes(fabric))) return true
  return after?.activeWhen === 'bound' && (before?.activeWhen !== 'bound' || is.some((each) => !was.includes(each)))
}

/** Brings the status of a host's ports in line with its report. Its input is the last port that an earlier run handled. */
export const followHostTask: TaskType<string | null> = {
  type: 'host.update_port_status',
  async run(ctx, { subject: host, input }) {
    for await (const listed of ports.by(ctx, 'host', host, { after: input ?? undefined })) {
      const { id } = listed.data
      await transact(ctx, async (tx) => followHost(tx, host, tx.attempt === 1 ? listed : await ports.get(ctx, id)))
      if (!nearDeadline(ctx)) continue
      await transact(ctx, (tx) => enqueue(tx, followHostTask, { subject: host, input: id }))
      return
    }
  },
}

async function followHost(tx: Transaction, host: string, row: Row<Port> | undefined): Promise<void> {
  const binding = row && bindingOn(row.data, host)
  if (!row || !binding?.boundSegmentId) return
  const obstacle = await obstacleTo(tx, row.data, binding)
  if (obstacle) {
    if (binding.plugged) await save(tx, row, binding, { plugged: false, downReason: obstacle })
  } else if ((await reportOf(tx, host))?.activeWhen === 'bound') {
    await save(tx, row, binding, { plugged: row.data.adminStateUp, downReason: null })
  }
}

/** What keeps a binding from being plugged, as a sentence. */
async function obstacleTo(tx: Transaction, { networkId }: Port, binding: Binding): Promise<string | undefined> {
  const { host, boundSegmentId } = binding
  if (boundSegmentId === null) return `${binding.downReason ?? 'Its binding has failed.'} Bind it again.`
  const [report, topology] = await Promise.all([reportOf(tx, host), findTopology(tx.ctx, networkId)])
  const segment = topology?.segments.find(({ id }) => id === boundSegmentId)
  if (!report) return `Host ${host} has been deleted.`
  return segment && report.reaches(segment) ? undefined : `Host ${host} no longer reaches segment ${boundSegmentId}.`
}

/** A status that is stored already writes nothing. */
async function save(tx: Transaction, row: Row<Port>, binding: Binding, status: PortStatus): Promise<PortStatus> {
  const next = { ...binding, ...status }
  if (isDeepStrictEqual(next, binding)) return status
  if (next.plugged) (await reportOf(tx, binding.host))?.assertCurrent()
  ports.update(tx, row, withBinding(row.data, next))
  return status
}
