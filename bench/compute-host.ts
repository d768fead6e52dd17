import { rootsOf } from '../agent/desired.ts'
import { Follower, type Heartbeat, type SyncAnswer, type SyncRequest } from '../client/follower.ts'

/** What a compute host's agent reports. */
export function reportOf(n: number): NonNullable<Heartbeat['host']> {
  const tunnel_ip = `100.64.${n >> 8}.${n & 255}`
  return {
    bridge_mappings: { [`rack${Math.floor(n / 40)}`]: 'br-ex' },
    tunnel_types: ['vxlan'],
    tunnel_ip,
    dhcp: false,
    vif_type: 'tap',
    vnic_types: ['normal'],
  }
}

/** The part of an agent that talks to Berth. */
export interface ComputeHost {
  readonly follower: Follower
  heartbeat(): Promise<unknown>
}

export function computeHost(
  n: number,
  send: (request: SyncRequest) => Promise<SyncAnswer>,
  { roots = [] as readonly string[], report = {}, now = Date.now } = {},
): ComputeHost {
  const own = rootsOf({ host: `h${n}`, dhcp: null, plugPorts: true })
  const follower = new Follower({ roots: [...own, ...roots], send, watch: true, now })
  return { follower, heartbeat: () => follower.sync({ host: { ...reportOf(n), ...report }, problems: [] }) }
}

/** The body of a login with a host's credential. */
export function loginWith({ id, secret }: { readonly id: string; readonly secret: string }): object {
  return { auth: { identity: { methods: ['application_credential'], application_credential: { id, secret } } } }
}
