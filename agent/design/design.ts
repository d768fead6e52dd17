import type { Blueprint, Unit } from '../blueprint.ts'
import type { Desired } from '../desired.ts'
import type { ExportIds } from '../export-ids.ts'
import { type AgentOptions, unitFolder } from '../options.ts'
import { reasonOf } from '../reason.ts'
import { deviceToken } from '../render/tokens.ts'
import { designDhcpServer, designMetadataProxy, dhcpUnitName, METADATA_UNIT, wireOfDhcp } from './dhcp.ts'
import { FIREWALL_UNIT } from './firewall.ts'
import { designGateway, designIsolation, type Gateway, ISOLATION_UNIT } from './gateways.ts'
import { designPorts } from './ports/ports.ts'
import type { TrackingMode } from './ports/tracking.ts'
import { bridgeOf, designSegment, segmentUnitName, type Wire } from './segments.ts'
import {
  designForwarder,
  designShareServer,
  designStoppedServer,
  forwarderUnitName,
  serverUnitName,
  wireOfInterface,
} from './storage.ts'

/** What the agent has found out about the host. */
interface Circumstances {
  readonly diskMissing?: boolean
  readonly tracking?: TrackingMode
}

/** Turns what Berth asks for into links, namespaces, tables and daemons. Pure. */
export function design(
  desired: Desired,
  exportIds: ExportIds,
  options: AgentOptions,
  { diskMissing = false, tracking }: Circumstances = {},
): Blueprint {
  const units: Unit[] = []
  const refused = new Map<string, string>()
  const add = (name: string, build: () => Omit<Unit, 'name'>): void => {
    try {
      units.push({ ...build(), name })
    } catch (error) {
      refused.set(name, reasonOf(error))
    }
  }
  const { segments: plumbing = [], blocked_taps: blocked = [] } = desired.plumbing ?? {}
  const { servers = [], forwarders = [] } = desired.storage ?? {}
  const dhcpServers = desired.dhcp?.servers.filter((server) => options.dhcp && server.admin_state_up) ?? []
  const metadata = desired.dhcp?.metadata

  const nics = [...servers.flatMap((s) => s.interfaces), ...forwarders.flatMap((f) => [f.service, f.tenant])]
  const bound = desired.ports?.map((port) => port.segment) ?? []
  const all: Wire[] = [...nics.map(wireOfInterface), ...dhcpServers.map(wireOfDhcp), ...bound, ...plumbing]
  const wires = [...new Map(all.map((each) => [each.id, each])).values()]
  for (const wire of wires) {
    const addresses = plumbing.find(({ id }) => id === wire.id)?.gateway?.addresses ?? []
    add(segmentUnitName(wire.id), () => designSegment(wire, addresses, desired.peers, options))
  }

  const gateways: Gateway[] = []
  for (const segment of plumbing) {
    const { id, gateway, vnics } = segment
    add(`taps-${id}`, () => ({
      needs: [segmentUnitName(id), FIREWALL_UNIT],
      taps: vnics
        .filter((vnic) => !vnic.security_groups)
        .map(({ tap }) => ({ device: deviceToken(tap), bridge: bridgeOf(segment, options) })),
    }))
    if (!gateway) continue
    add(`gateway-${id}`, () => {
      const ownBridge = segment.network_type !== 'flat'
      const routed = { ...gateway, segmentId: id, bridge: bridgeOf(segment, options), ownBridge }
      const unit = designGateway(routed, options.dhcp !== null)
      gateways.push(routed)
      return unit
    })
  }
  add(ISOLATION_UNIT, () => designIsolation(gateways, options.tunnelIp ? options.vxlanPort : null))
  add(FIREWALL_UNIT, () => {
    const vnics = plumbing.flatMap((segment) => segment.vnics)
    const { tables, daemons, warnings } =
      options.firewall?.(vnics, { folder: unitFolder(options, FIREWALL_UNIT), blocked }) ?? {}
    return { tables, daemons, warnings }
  })

  for (const server of dhcpServers) add(dhcpUnitName(server), () => designDhcpServer(server, !!metadata, options))
  if (metadata && dhcpServers.length > 0) add(METADATA_UNIT, () => designMetadataProxy(dhcpServers, metadata, options))
  for (const server of servers) {
    add(serverUnitName(server.id), () =>
      diskMissing ? designStoppedServer(server, options) : designShareServer(server, exportIds, options),
    )
  }
  for (const forwarder of forwarders) add(forwarderUnitName(forwarder), () => designForwarder(forwarder, options))

  const ports = designPorts(desired, tracking, options)
  return {
    units: [...units, ...(ports?.units ?? [])],
    refused: new Map([...refused, ...(ports?.refused ?? [])]),
    closed: ports?.closed,
    complete: Boolean(desired.dhcp && desired.storage && ports),
  }
}
