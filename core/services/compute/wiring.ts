import { type Host, reaches } from '../../hosts/model.ts'
import type { Port, Segment } from '../../network/model.ts'
import type { Topology } from '../../network/topology/topology.ts'
import type { ServiceNetwork, Vnic } from '../model.ts'

/** What one VNIC may send. */
export interface VnicFilter {
  readonly tap: string
  readonly mac: string
  /** Null on a network without addresses. */
  readonly allowed: readonly { readonly mac: string; readonly address: string }[] | null
  readonly firewall: boolean
  /** Null if its port has no port security. */
  readonly groupIds?: readonly string[] | null
}

/** Linux allows a device 15 characters. */
function deviceName(prefix: string, id: string): string {
  return prefix + id.slice(0, 11)
}

export function tapOf(vnic: Vnic): string {
  return deviceName('tap', vnic.id)
}

/** The bridge that a host maps to a segment's physical network. */
export function uplinkOf(host: Host, segment: Segment): string | null {
  const { physicalNetwork } = segment
  return (physicalNetwork !== null && reaches(host, segment) && host.bridgeMappings[physicalNetwork]) || null
}

export function bridgeOf(host: Host, segment: Segment): string {
  return (segment.type === 'flat' && uplinkOf(host, segment)) || deviceName('brb', segment.id)
}

/** The segment through which a host reaches a network: for a port, the one that it was bound through. */
export function segmentAt(host: Host, { segments }: Topology, port?: Port): Segment | undefined {
  const reached = segments.filter((segment) => reaches(host, segment))
  return reached.find((segment) => segment.id === port?.boundSegmentId) ?? reached[0]
}

export function filterOf(
  vnic: Vnic,
  port: Port,
  { subnets, served }: Topology & { served: ServiceNetwork },
): VnicFilter {
  const allowed = [...port.fixedIps.map(({ address }) => ({ mac: port.mac, address })), ...port.addressPairs]
  const groupIds = port.portSecurity ? port.securityGroups : null
  return {
    tap: tapOf(vnic),
    mac: port.mac,
    allowed: subnets.length > 0 ? allowed : null,
    firewall: served.firewall,
    groupIds,
  }
}
