import { ports } from '../../network/model.ts'
import { projectFor, requireRole, visibleRow } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import { createOnce, type Upgrading } from '../../platform/store/idempotency.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Plan, type Transaction, transact } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { listOwned } from '../listing.ts'
import { type Vnic, vnics } from '../model.ts'
import { planVnicRemoved, planVnicsAdded } from '../plugins/association.ts'
import {
  type PluggedVnic,
  type PlugTarget,
  planPlug,
  planSave,
  planUnplug,
  portOf,
  requireOffHost,
} from './plugging.ts'

export type { PluggedVnic }

/** Where a caller wants a VNIC: in a port of theirs, or in a new port on a network. */
export interface Destination {
  readonly portId?: string
  readonly networkId?: string
}

export interface NewVnic extends Destination {
  readonly projectId?: string
  /** The service that the caller believes the project to use. */
  readonly service?: string
  readonly name?: string
  readonly mac?: string
}

/** `createOnce` for a plan that needs an admin's rights over ports. The caller's own rights must be checked first. */
export function createOnBehalf<T>(ctx: Context, upgrading: Upgrading<NoInfer<T>>, plan: Plan<T>): Promise<T> {
  return createOnce({ ...elevated(ctx), idempotency: ctx.idempotency }, upgrading, plan)
}

/** An unplugged VNIC. Its MAC has 40 random bits, outside the block of ports' own MACs, so it fits any network. */
export function blankVnic(ctx: Context, projectId: string): Omit<Vnic, 'service'> {
  const mac = [2, ...ctx.random.bytes(5)].map((octet) => octet.toString(16).padStart(2, '0')).join(':')
  const unused = { instanceId: null, isDefault: false, plug: null, floatingIpId: null, host: null }
  return { ...newResource(ctx, ctx.random.uuid()), projectId, name: '', mac, ...unused }
}

export async function createVnic(ctx: Context, input: NewVnic): Promise<PluggedVnic> {
  const projectId = projectFor(ctx, input.projectId, 'Creating a VNIC')
  if (input.mac !== undefined) requireRole(ctx, 'admin', "Choosing a VNIC's MAC")
  if (input.mac !== undefined && Number.parseInt(input.mac.slice(0, 2), 16) % 2 === 1) {
    throw refusal('invalid', `${input.mac} is a multicast MAC. Choose one whose first octet is even.`)
  }
  const blank = blankVnic(ctx, projectId)
  const target = plugTargetOf(ctx, input)
  // The idempotency record holds the VNIC, with its port as one more field.
  const { port, ...vnic } = await createOnBehalf(ctx, vnics, async (tx) => {
    const service = await planVnicsAdded(tx, projectId, 1, input.service)
    const unplugged = { ...blank, service, name: input.name ?? '', mac: input.mac ?? blank.mac }
    const made: PluggedVnic = target ? await planPlug(tx, unplugged, target) : { vnic: unplugged }
    return { ...vnics.insert(tx, made.vnic).data, port: made.port }
  })
  return { vnic, port: ports.upgrade(port) }
}

function plugTargetOf(ctx: Context, { portId, networkId }: Destination): PlugTarget | undefined {
  if (portId !== undefined && networkId !== undefined) {
    throw refusal('invalid', `Both port ${portId} and network ${networkId} were named. Name only one of them.`)
  }
  if (portId !== undefined) return { portId }
  return networkId === undefined ? undefined : { networkId, newPortId: ctx.random.uuid() }
}

/** A VNIC of the caller's, and if a service is given, of that service. */
async function ownVnic(ctx: Context, id: string, service?: string): Promise<Row<Vnic>> {
  const row = await visibleRow(ctx, vnics, id)
  if (service && row.data.service !== service) throw notFound('vnic', id)
  return row
}

export async function withPort(ctx: Context, vnic: Vnic): Promise<PluggedVnic> {
  return { vnic, port: (await portOf({ ctx }, vnic))?.data }
}

export async function withPorts(ctx: Context, list: readonly Vnic[]): Promise<PluggedVnic[]> {
  const ids = list.flatMap((vnic) => vnic.plug?.portId ?? [])
  const found = new Map((await ports.getMany(ctx, ids)).map(({ data }) => [data.id, data]))
  return list.map((vnic) => ({ vnic, port: found.get(vnic.plug?.portId ?? '') }))
}

export async function getVnic(ctx: Context, id: string, service?: string): Promise<PluggedVnic> {
  return withPort(ctx, (await ownVnic(ctx, id, service)).data)
}

export async function* listVnics(ctx: Context, service: string, projectId?: string, walk?: Walk): AsyncGenerator<Vnic> {
  for await (const vnic of listOwned(ctx, vnics, projectId, walk)) if (vnic.service === service) yield vnic
}

/** Plugging a VNIC in where it already is changes nothing. */
export async function plugVnic(ctx: Context, id: string, to: Destination, service?: string): Promise<PluggedVnic> {
  requireRole(ctx, 'member', 'Plugging in a VNIC')
  const target = plugTargetOf(ctx, to)
  if (!target) throw refusal('invalid', `VNIC ${id} needs somewhere to go. Name a port or a network.`)
  return transact(elevated(ctx), async (tx) => {
    const row = await ownVnic(ctx, id, service)
    const port = (await portOf(tx, row.data))?.data
    if (port && (port.id === to.portId || port.networkId === to.networkId)) return { vnic: row.data, port }
    if (port) throw serviceError('vnic_in_use', `VNIC ${id} is plugged into port ${port.id}. Unplug it first.`)
    requireOffHost(row.data, 'plugging it in')
    return planSave(tx, row, await planPlug(tx, row.data, target))
  })
}

export async function unplugVnic(ctx: Context, id: string, service?: string): Promise<void> {
  requireRole(ctx, 'member', 'Unplugging a VNIC')
  await transact(elevated(ctx), async (tx) => {
    const row = await ownVnic(ctx, id, service)
    if (!row.data.plug) return
    requireOffHost(row.data, 'unplugging it')
    await planSave(tx, row, { vnic: await planUnplug(tx, row.data) })
  })
}

export async function deleteVnic(ctx: Context, id: string, service?: string): Promise<void> {
  requireRole(ctx, 'member', 'Deleting a VNIC')
  await transact(elevated(ctx), async (tx) => {
    const row = await ownVnic(ctx, id, service)
    const { instanceId } = row.data
    if (instanceId) throw serviceError('vnic_in_use', `VNIC ${id} belongs to instance ${instanceId}. Detach it first.`)
    requireOffHost(row.data, 'deleting it')
    await planDeleteVnic(tx, row)
  })
}

export async function planDeleteVnic(tx: Transaction, row: Row<Vnic>): Promise<void> {
  await planUnplug(tx, row.data)
  await planVnicRemoved(tx, row.data.projectId)
  vnics.remove(tx, row)
}
