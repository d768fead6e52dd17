import type { BoundPort } from '../../../contract/native/bound-ports.ts'
import type { Guard, Unit } from '../../blueprint.ts'
import type { Desired } from '../../desired.ts'
import type { AgentOptions } from '../../options.ts'
import { reasonOf } from '../../reason.ts'
import { deviceToken, macToken } from '../../render/tokens.ts'
import { FIREWALL_UNIT } from '../firewall.ts'
import { bridgeOf, segmentUnitName, type Wire } from '../segments.ts'
import { type Filter, FilterTable } from './filters.ts'
import { designTracking, type Tracking, type TrackingMode, type Zone } from './tracking.ts'

export const FILTERS_UNIT = 'port-filters'

export function portUnitName(portId: string): string {
  return `port-${portId}`
}

export interface PortsDesign {
  readonly units: readonly Unit[]
  readonly refused: ReadonlyMap<string, string>
  /** Taps of bound ports that must pass nothing. */
  readonly closed: readonly string[]
}

/**
 * The bound ports' taps, and the filters for those and for VNICs that have security groups. The filters are one table, so
 * nothing is designed until Berth has answered for both.
 */
export function designPorts(
  desired: Desired,
  mode: TrackingMode | undefined,
  options: AgentOptions,
): PortsDesign | undefined {
  const { plumbing, security = { groups: {}, members: {} } } = desired
  const ports = options.plugPorts ? desired.ports : []
  if (!plumbing || !ports) return undefined
  const filters = new FilterTable(security, mode && trackingOf(desired, mode, options))
  const guardOf = (filter: Filter): Guard | undefined =>
    options.firewall ? { device: filter.tap, unit: FILTERS_UNIT, parts: filters.add(filter) } : undefined
  const units: Unit[] = []
  const refused = new Map<string, string>()
  const closed: string[] = []

  for (const port of ports) {
    const name = portUnitName(port.id)
    try {
      const { tap, segment, security_groups: groupIds } = port
      const twin = ports.find((other) => other.tap === tap && other !== port)
      if (twin) throw new Error(`Port ${twin.id} has the tap ${tap} too. Bind one of the two to another host.`)
      const guard = guardOf({
        tap,
        sources: port.allowed ? port : undefined,
        groupIds,
        onTrunk: segment.network_type === 'flat',
      })
      if (!port.admin_state_up) closed.push(tap)
      else units.push({ name, needs: [segmentUnitName(segment.id)], guard, plug: plugOf(port, options) })
    } catch (error) {
      refused.set(name, reasonOf(error))
      closed.push(port.tap)
    }
  }
  for (const segment of plumbing.segments) {
    for (const { id, tap, security_groups: groupIds } of segment.vnics) {
      if (!groupIds) continue
      const name = `vnic-${id}`
      try {
        const guard = guardOf({ tap, groupIds, onTrunk: segment.network_type === 'flat' })
        const taps = [{ device: deviceToken(tap), bridge: bridgeOf(segment, options) }]
        units.push({ name, needs: [segmentUnitName(segment.id), FIREWALL_UNIT], guard, taps })
      } catch (error) {
        refused.set(name, reasonOf(error))
      }
    }
  }
  return { units: [{ name: FILTERS_UNIT, tables: filters.tables() }, ...units], refused, closed }
}

/** Whether any tap of the host has a group that needs its connections tracked. */
export function needsTracking({ security }: Desired): boolean {
  return Object.values(security?.groups ?? {}).some((group) => group.stateful)
}

/** The tap's MAC is the one that libvirt gives it. It is high, since a bridge takes the lowest among its ports. */
function plugOf({ tap, segment, mac_address: mac }: BoundPort, options: AgentOptions): Unit['plug'] {
  const [first, rest] = [macToken(mac).slice(0, 2), mac.slice(2)]
  const own = (first === 'fe' ? 'fa' : 'fe') + rest
  return { device: deviceToken(tap), bridge: bridgeOf(segment, options), mtu: segment.mtu, mac: own }
}

/**
 * A segment for which the host is the gateway shares the host's zone, or NAT would not find its connections. Its addresses
 * are unique here, since the host routes them.
 */
function trackingOf(desired: Desired, mode: TrackingMode, options: AgentOptions): Tracking | undefined {
  const routed = new Set(desired.plumbing?.segments.filter(({ gateway }) => gateway).map(({ id }) => id))
  const used: Wire[] = [...(desired.ports?.map(({ segment }) => segment) ?? []), ...(desired.plumbing?.segments ?? [])]
  const zones = [...new Map(used.map((wire) => [wire.id, wire])).values()].flatMap((wire): Zone[] => {
    const { id: segmentId, network_type: type, segmentation_id: vlan } = wire
    const uplink = options.bridgeMappings.get(wire.physical_network ?? '')
    if (type === 'flat' && !uplink) return []
    const trunk = type === 'vlan' && uplink && vlan !== null ? { bridge: uplink, vlan } : undefined
    return [{ segmentId, bridge: bridgeOf(wire, options), ownBridge: type !== 'flat', trunk }]
  })
  if (zones.length === 0 || !needsTracking(desired)) return undefined
  const apart = zones.filter(({ segmentId }) => !routed.has(segmentId))
  return designTracking(mode, apart, zones.map(({ bridge }) => bridge).sort())
}
