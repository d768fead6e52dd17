import { type Binding, DEFAULT_VIF_TYPE, type Port } from '../../model.ts'

/** All of a port's bindings: its own fields, and the inactive ones. */
export type Bindings = Binding & Pick<Port, 'inactiveBindings'>

/** What is left of a binding without a host, or whose host is yet to be asked. */
export const UNBOUND = { boundSegmentId: null, vifType: DEFAULT_VIF_TYPE, plugged: false, downReason: null } as const

/** The active binding, if there is one, and then the others. */
export function bindingsOf({ inactiveBindings, ...port }: Bindings): Binding[] {
  const { host, boundSegmentId, vnicType, profile, vifType, plugged, downReason } = port
  const active = { host, boundSegmentId, vnicType, profile, vifType, plugged, downReason }
  return host ? [active, ...inactiveBindings] : [...inactiveBindings]
}

/** A port has at most one binding on a host. */
export function bindingOn(port: Bindings, host: string): Binding | undefined {
  return bindingsOf(port).find((binding) => binding.host === host)
}

/** Replaces the port's binding on that host. On a new host it adds an inactive one. */
export function withBinding<P extends Bindings>(port: P, binding: Binding): P {
  if (binding.host === port.host) return { ...port, ...binding }
  const known = port.inactiveBindings.some(({ host }) => host === binding.host)
  const inactiveBindings = port.inactiveBindings.map((other) => (other.host === binding.host ? binding : other))
  return { ...port, inactiveBindings: known ? inactiveBindings : [...inactiveBindings, binding] }
}
