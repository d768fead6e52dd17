import { requireRole } from '../../../platform/access.ts'
import type { Context } from '../../../platform/context.ts'
import { notFound, refusal } from '../../../platform/errors.ts'
import type { Row } from '../../../platform/store/item.ts'
import { patched } from '../../../platform/store/resource.ts'
import type { Transaction } from '../../../platform/store/transaction.ts'
import { networkError } from '../../errors.ts'
import { type Binding, type BindingView, type Port, ports } from '../../model.ts'
import { guarded } from '../../topology/guard.ts'
import { type Topology, viewOf } from '../../topology/topology.ts'
import { requireHolderKept } from '../held.ts'
import { planUpdatePort } from '../plans.ts'
import { changePort, getPort } from '../ports.ts'
import { portView } from '../view.ts'
import { type BindingRequest, bind, restarted } from './bind.ts'
import { bindingOn, bindingsOf, UNBOUND, withBinding } from './binding.ts'
import { reportOf } from './hosts.ts'

// A migration binds a port to its target before anything moves, activates that binding once the instance has moved, and
// then deletes the source's. Unlike an update of the port, none of these calls ever stores a failed binding.

/** A migration needs one. The rest is room for those that failed migrations have left behind. */
export const MAX_INACTIVE_BINDINGS = 8

export type BindingChange = Partial<Omit<BindingRequest, 'host'>>

export async function listBindings(ctx: Context, portId: string): Promise<BindingView[]> {
  const port = await readPort(ctx, portId)
  return bindingsOf(port).map(({ host }) => viewOn(port, host))
}

export async function getBinding(ctx: Context, portId: string, host: string): Promise<BindingView> {
  return viewOn(await readPort(ctx, portId), host)
}

/** The new binding is inactive, unless the port has no active one. */
export function createBinding(
  ctx: Context,
  portId: string,
  { host, ...change }: BindingChange & Pick<Binding, 'host'>,
): Promise<BindingView> {
  return editing(ctx, portId, async ({ tx, row, topology, port, save }) => {
    requireCompute(port)
    await requireHolderKept(ctx, port, { ...port, host })
    if (bindingOn(port, host)) {
      throw networkError('binding_exists', `Port ${portId} has a binding on host ${host} already. Update or delete it.`)
    }
    if (!port.host) {
      const bound = await planUpdatePort(tx, row, { ...change, host })
      requireBound(port, bound)
      return viewOn(bound, host)
    }
    if (port.inactiveBindings.length >= MAX_INACTIVE_BINDINGS) {
      throw refusal('conflict', `Port ${portId} has ${MAX_INACTIVE_BINDINGS} inactive bindings. Delete one first.`)
    }
    const request = patched<BindingRequest>({ host, vnicType: port.vnicType, profile: {} }, change)
    return viewOn(save(withBinding(row.data, requireBound(port, await bind(tx, topology, port, request)))), host)
  })
}

/** Binds again by the host's latest report. This is how a bound port takes up the host's new VIF type. */
export function updateBinding(ctx: Context, portId: string, host: string, change: BindingChange): Promise<BindingView> {
  return editing(ctx, portId, async ({ tx, row, topology, port, save }) => {
    requireCompute(port)
    const current = requireBinding(port, host)
    const bound = requireBound(port, await bind(tx, topology, port, patched(current, change), current))
    const vifType = (await reportOf(tx, host))?.vifType ?? bound.vifType
    const next = vifType === bound.vifType ? bound : await restarted(tx, topology, port, { ...bound, vifType })
    return viewOn(save(withBinding(row.data, next)), host)
  })
}

/** Swaps an inactive binding with the active one. The port is ACTIVE at once if the new host has plugged it. */
export function activateBinding(ctx: Context, portId: string, host: string): Promise<BindingView> {
  return editing(ctx, portId, async ({ tx, row, topology, port, save }) => {
    requireCompute(port)
    const target = requireBinding(port, host)
    if (port.host === host) {
      throw networkError('binding_already_active', `The binding of port ${portId} on host ${host} is active already.`)
    }
    const bound = requireBound(port, await bind(tx, topology, port, target, target))
    const inactiveBindings = bindingsOf(port).filter((other) => other.host !== host)
    return viewOn(save({ ...row.data, ...bound, inactiveBindings }), host)
  })
}

/** Deleting the active binding leaves the port unbound, and its inactive bindings as they are. */
export function deleteBinding(ctx: Context, portId: string, host: string): Promise<void> {
  return editing(ctx, portId, async ({ row, port, save }) => {
    requireBinding(port, host)
    const next =
      port.host === host
        ? { ...row.data, ...UNBOUND, host: '', profile: {} }
        : { ...row.data, inactiveBindings: row.data.inactiveBindings.filter((other) => other.host !== host) }
    await requireHolderKept(ctx, row.data, next)
    save(next)
  })
}

export function requireBinding(port: Port, host: string): Binding {
  const binding = bindingOn(port, host)
  if (!binding) throw noBinding(port.id, host)
  return binding
}

export function noBinding(portId: string, host: string): Error {
  return networkError('port_binding_not_found', `Port ${portId} has no binding on host ${host}.`)
}

interface Edit {
  readonly tx: Transaction
  readonly row: Row<Port>
  readonly topology: Topology
  /** As readers see it. What is saved starts from `row`, which still has the addresses of a subnet being deleted. */
  readonly port: Port
  save(next: Port): Port
}

function editing<T>(ctx: Context, portId: string, plan: (edit: Edit) => Promise<T>): Promise<T> {
  requireRole(ctx, 'admin', "Changing a port's bindings")
  return changePort(ctx, portId, (tx, row) =>
    guarded(tx, row.data.networkId, async (guard) => {
      const topology = await viewOf(ctx, guard.members)
      if (!topology) throw notFound('port', portId)
      const save = (next: Port): Port => ports.update(tx, row, next).data
      return plan({ tx, row, topology, port: portView(topology, row.data), save })
    }),
  )
}

async function readPort(ctx: Context, portId: string): Promise<Port> {
  requireRole(ctx, 'admin', "Reading a port's bindings")
  const port = await getPort(ctx, portId)
  requireCompute(port)
  return port
}

function viewOn(port: Port, host: string): BindingView {
  return { ...requireBinding(port, host), active: port.host === host, mac: port.mac }
}

function requireCompute({ id, deviceOwner }: Port): void {
  if (deviceOwner.startsWith('compute:')) return
  const cause = `Port ${id} is not an instance's: its device owner does not begin with compute:.`
  throw refusal('invalid', `${cause} Use its binding:host_id instead.`)
}

function requireBound({ id }: Port, binding: Binding): Binding {
  if (binding.boundSegmentId !== null) return binding
  throw networkError('binding_failed', `Port ${id} cannot be bound to host ${binding.host}. ${binding.downReason}`)
}
