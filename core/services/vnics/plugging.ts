import { type Port, ports } from '../../network/model.ts'
import { planCreatePort, planDeletePort, planUpdatePort } from '../../network/ports/plans.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { floatingIps, type Instance, instances, type Vnic, vnics } from '../model.ts'
import { networkOf } from '../networks/networks.ts'
import { getReferenced } from '../references.ts'

// Steps of a transaction that runs with an admin's rights. Each updates the VNIC's port and floating address, and
// returns the changed VNIC. `planSave` stores that, and updates its instance.

/** The device owner of a port that has a VNIC in it. Its device is the VNIC's instance. */
export const VNIC_OWNER = 'compute:vnic'

/** Where to plug a VNIC: into a port that exists, or into one made for it under `newPortId`. */
export type PlugTarget = { readonly portId: string } | { readonly networkId: string; readonly newPortId: string }

/** A VNIC and the port that it is in. */
export interface PluggedVnic {
  readonly vnic: Vnic
  readonly port?: Port
}

/** The port that a VNIC is in, unless that has been deleted since. */
export async function portOf(tx: Pick<Transaction, 'ctx'>, vnic: Vnic): Promise<Row<Port> | undefined> {
  if (!vnic.plug) return undefined
  return (await ports.get(tx.ctx, vnic.plug.portId)) ?? getReferenced(tx.ctx, ports, vnic.plug.portId)
}

/** Plugs in a VNIC that is in no port. */
export async function planPlug(tx: Transaction, stored: Vnic, target: PlugTarget): Promise<PluggedVnic> {
  const vnic = await planDropFloating(tx, stored)
  const { projectId, service, mac } = vnic
  const fields = { mac, deviceOwner: VNIC_OWNER, deviceId: vnic.instanceId ?? '', host: vnic.host ?? undefined }
  if ('networkId' in target) {
    const { networkId, newPortId: portId } = target
    await networkOf(tx.ctx, service, networkId, projectId)
    const port = await planCreatePort(tx, { id: portId, networkId, projectId, ...fields })
    return { vnic: { ...vnic, plug: { portId, networkId, automatic: true } }, port }
  }
  const port = await ports.get(tx.ctx, target.portId)
  if (port?.data.projectId !== projectId) throw notFound('port', target.portId)
  const { id: portId, networkId, deviceOwner, deviceId } = port.data
  await networkOf(tx.ctx, service, networkId, projectId)
  if (deviceOwner !== '' || deviceId !== '') {
    throw serviceError('port_in_use', `Port ${portId} is in use by ${deviceOwner || deviceId}. Choose another port.`)
  }
  const plug = { portId, networkId, automatic: false }
  return { vnic: { ...vnic, plug }, port: await planUpdatePort(tx, port, fields) }
}

export async function planUnplug(tx: Transaction, vnic: Vnic): Promise<Vnic> {
  const port = await portOf(tx, vnic)
  if (port && vnic.plug?.automatic) await planDeletePort(tx, port)
  else if (port) await planUpdatePort(tx, port, { mac: null, deviceOwner: '', deviceId: '', host: '' })
  return { ...(await planDropFloating(tx, vnic)), plug: null }
}

/** Gives a VNIC another instance or host, and its port with it. */
export async function planMove(
  tx: Transaction,
  vnic: Vnic,
  to: Partial<Pick<Vnic, 'instanceId' | 'host'>>,
): Promise<PluggedVnic> {
  const moved = { ...vnic, ...to }
  const port = await portOf(tx, vnic)
  if (!port) return { vnic: await planUnplug(tx, moved) }
  const change = { deviceId: moved.instanceId ?? '', host: moved.host ?? '' }
  return { vnic: moved, port: await planUpdatePort(tx, port, change) }
}

async function planDropFloating(tx: Transaction, vnic: Vnic): Promise<Vnic> {
  const floating = vnic.floatingIpId && (await getReferenced(tx.ctx, floatingIps, vnic.floatingIpId))
  if (floating) floatingIps.update(tx, floating, { ...floating.data, target: null })
  return { ...vnic, floatingIpId: null }
}

/** Stores a VNIC whose instance has not changed. */
export async function planSave(tx: Transaction, row: Row<Vnic>, { vnic, port }: PluggedVnic): Promise<PluggedVnic> {
  const moved = row.data.plug?.networkId !== vnic.plug?.networkId
  const instance = moved && vnic.instanceId && (await getReferenced(tx.ctx, instances, vnic.instanceId))
  if (instance) instances.update(tx, instance, withVnic(instance.data, vnic))
  return { vnic: vnics.update(tx, row, vnic).data, port }
}

/** An instance with a VNIC added, or with that VNIC's network brought up to date. */
export function withVnic(instance: Instance, { id, plug }: Vnic): Instance {
  const entry = { id, networkId: plug?.networkId ?? null }
  const conflict = plug && instance.vnics.find((other) => other.id !== id && other.networkId === plug.networkId)
  if (conflict) {
    const cause = `VNICs ${conflict.id} and ${id} of instance ${instance.id} would both be on network ${plug.networkId}.`
    throw serviceError('network_used_twice', `${cause} Plug each into a different network.`)
  }
  const at = instance.vnics.findIndex((other) => other.id === id)
  return { ...instance, vnics: at < 0 ? [...instance.vnics, entry] : instance.vnics.with(at, entry) }
}

/**
 * A running machine's tap stays on its bridge whatever Berth records. So a VNIC must not change while it is set up on a
 * host, or its filter would no longer match.
 */
export function requireOffHost({ id, host }: Vnic, action: string): void {
  if (host === null) return
  throw serviceError('vnic_in_use', `VNIC ${id} is set up on host ${host}. Tear it down there before ${action}.`)
}
