import type { Transaction } from '../../../platform/store/transaction.ts'
import { type Binding, DHCP_OWNER, type Port } from '../../model.ts'
import type { Topology } from '../../topology/topology.ts'
import { type AddressedPort, Addressing } from '../addressing.ts'
import { bindingOn, bindingsOf, UNBOUND, withBinding } from './binding.ts'
import { reportOf } from './hosts.ts'

export type BindingRequest = Pick<Binding, 'host' | 'vnicType' | 'profile'>

type Bindable = Omit<AddressedPort, 'host' | 'boundSegmentId'> & Pick<Port, 'adminStateUp'>

/**
 * Binds a port, with the addresses that it will have, by the host's report. A host that does not reach those addresses is
 * refused; any other obstacle gives a failed binding. What is plugged stays so if `previous` still describes it.
 */
export async function bind(
  tx: Transaction,
  topology: Topology,
  port: Bindable,
  { host, vnicType, profile }: BindingRequest,
  previous?: Binding,
): Promise<Binding> {
  const unbound = { host, vnicType, profile, ...UNBOUND }
  if (!host) return unbound
  const placed = { ...port, host, boundSegmentId: previous?.boundSegmentId ?? null }
  const boundSegmentId = await new Addressing(tx, topology, placed).bind()
  const report = await reportOf(tx, host)
  if (!report) return { ...unbound, downReason: `Host ${host} has not been reported.` }
  if (boundSegmentId === null) return { ...unbound, downReason: `Host ${host} reaches no segment of the network.` }
  if (previous?.boundSegmentId === boundSegmentId && previous.vnicType === vnicType) return { ...previous, profile }
  // A DHCP server's port is plugged by the server itself.
  if (report.vnicTypes && !report.vnicTypes.includes(vnicType) && port.deviceOwner !== DHCP_OWNER) {
    const offered = report.vnicTypes.join(', ') || 'none'
    return { ...unbound, downReason: `Host ${host} lacks the VNIC type ${vnicType}. It has: ${offered}.` }
  }
  return restarted(tx, topology, port, { ...unbound, boundSegmentId, vifType: report.vifType })
}

/** A binding of which its host has said nothing yet: DOWN, unless the host makes a port ACTIVE by binding it. */
export async function restarted(
  tx: Transaction,
  { segments }: Topology,
  { adminStateUp }: Pick<Port, 'adminStateUp'>,
  binding: Binding,
): Promise<Binding> {
  const segment = segments.find(({ id }) => id === binding.boundSegmentId)
  if (!segment) return binding
  const report = adminStateUp ? await reportOf(tx, binding.host) : undefined
  const plugged = report?.activeWhen === 'bound' && report.reaches(segment)
  if (plugged) report.assertCurrent()
  return { ...binding, plugged, downReason: null }
}

export interface Rebinding {
  /** The request named the port's addresses. */
  readonly readdressed: boolean
  /** The host that the request named, or '' to unbind. Naming it gives a failed binding another try. */
  readonly namedHost: string | undefined
}

/**
 * The bindings that follow from an update. A new host takes over its own inactive binding, if it has one, and unbinding
 * drops them all. New addresses must be in reach of every host that has a binding.
 */
export async function rebind(
  tx: Transaction,
  topology: Topology,
  before: Port,
  next: Port,
  { readdressed, namedHost }: Rebinding,
): Promise<Port> {
  const moved = next.host !== before.host
  const kept = namedHost === '' ? [] : before.inactiveBindings.filter(({ host }) => host !== next.host)
  let port: Port = { ...next, inactiveBindings: kept }
  if (moved || readdressed || next.vnicType !== before.vnicType || (namedHost && before.boundSegmentId === null)) {
    port = { ...port, ...(await bind(tx, topology, next, next, bindingOn(before, next.host))) }
  }
  for (const binding of readdressed ? kept : []) {
    port = withBinding(port, await bind(tx, topology, next, binding, binding))
  }
  for (const binding of next.adminStateUp === before.adminStateUp ? [] : bindingsOf(port)) {
    port = withBinding(port, await restarted(tx, topology, next, binding))
  }
  return port
}
