import { join } from 'node:path'
import type { Forwarder, StorageInterface, StorageServer } from '../../client/shares.ts'
import type { Namespace, Route, Unit } from '../blueprint.ts'
import type { ExportIds } from '../export-ids.ts'
import { type AgentOptions, digest, unitFolder } from '../options.ts'
import { macToken } from '../render/tokens.ts'
import { ganesha } from './ganesha.ts'
import { bridgeOf, segmentUnitName, type Wire } from './segments.ts'
import { blockOf, canonical, everywhere, idToken, inBlock, isV6, onSubnet } from './values.ts'

export function serverUnitName(serverId: string): string {
  return `share-${serverId}`
}

export function forwarderUnitName({ id }: Forwarder): string {
  return `forward-${id}`
}

export function wireOfInterface(nic: StorageInterface): Wire {
  return { ...nic, id: nic.segment_id }
}

export function shareFolder({ shareDir }: Pick<AgentOptions, 'shareDir'>, shareId: string): string {
  return join(shareDir, idToken(shareId))
}

/**
 * A namespace on the server's networks, with an nfs-ganesha for each address, since one binds only one. A single_svm back
 * end needs no namespace.
 */
export function designShareServer(server: StorageServer, ids: ExportIds, options: AgentOptions): Omit<Unit, 'name'> {
  const folder = unitFolder(options, serverUnitName(idToken(server.id)))
  const exports = server.exports.map((entry) => {
    const id = ids.shares[entry.share_id]
    if (id === undefined) throw new Error(`Share ${entry.share_id} has no export id.`)
    return { ...entry, id, folder: shareFolder(options, entry.share_id) }
  })
  const listeners = [
    ...server.interfaces.map((nic) => ({ device: deviceOf(nic), address: nic.ip_address, port: nic.port_id })),
    ...(server.host_addresses ?? []).map((address) => ({ address, port: server.id })),
  ]
  return {
    ...designStoppedServer(server, options),
    // Open to all, as in Manila: who may mount it is for the access rules to say.
    folders: exports.filter((entry) => entry.is_new).map((entry) => ({ path: entry.folder, mode: 0o777 })),
    daemons: listeners.map((each) => ganesha({ ...each, folder, address: canonical(each.address) }, exports)),
  }
}

/** A server whose disk is missing keeps its addresses and runs no daemon, so that clients wait for it. */
export function designStoppedServer(server: StorageServer, options: AgentOptions): Omit<Unit, 'name'> {
  idToken(server.id)
  return server.host_addresses ? {} : plugged(server.interfaces, false, options)
}

/** A router between a service network and a tenant's subnet. */
export function designForwarder({ id, service, tenant }: Forwarder, options: AgentOptions): Omit<Unit, 'name'> {
  idToken(id)
  return plugged([tenant, service], true, options)
}

function plugged(nics: readonly StorageInterface[], forwards: boolean, options: AgentOptions): Omit<Unit, 'name'> {
  const ports = [...new Map(nics.map((nic) => [nic.port_id, nic])).values()].map((nic) => ({
    device: deviceOf(nic),
    bridge: bridgeOf(wireOfInterface(nic), options),
    mac: macToken(nic.mac_address),
    mtu: nic.mtu,
    addresses: nics.filter(({ port_id }) => port_id === nic.port_id).map((own) => onSubnet(own.ip_address, own.cidr)),
  }))
  const namespace: Namespace = { forwards, ports, loopback: [], routes: routesOf(nics) }
  return { needs: nics.map((nic) => segmentUnitName(nic.segment_id)), namespace }
}

/**
 * The first route to a destination stands. A subnet's routes are its users' to write and are meant for all of its
 * machines, so those that cannot apply here are skipped: to a subnet that we are on, by way of ourselves, or by way
 * of an address that is not on the link.
 */
function routesOf(nics: readonly StorageInterface[]): Route[] {
  const taken = new Set(nics.map((nic) => blockOf(nic.cidr)))
  const own = nics.map((nic) => canonical(nic.ip_address))
  const near = (nic: StorageInterface, hop: string): boolean => inBlock(hop, nic.cidr) || inBlock(hop, 'fe80::/10')
  const given = nics.flatMap((nic) =>
    nic.routes.flatMap(({ destination, nexthop }): Route[] => {
      const route = { destination: blockOf(destination), device: deviceOf(nic) }
      if (isV6(destination) !== isV6(nexthop) || isV6(destination) !== isV6(nic.cidr)) return []
      if (['0.0.0.0', '::'].includes(nexthop)) return [route]
      return near(nic, nexthop) ? [{ ...route, via: canonical(nexthop) }] : []
    }),
  )
  const defaults = nics.flatMap((nic): Route[] => {
    if (nic.admin || !nic.gateway) return []
    const via = canonical(nic.gateway)
    return [{ destination: everywhere(via), device: deviceOf(nic), via, onlink: !near(nic, via) }]
  })
  return [...given, ...defaults].filter(
    ({ destination, via }) => !own.includes(via ?? '') && !taken.has(destination) && taken.add(destination),
  )
}

function deviceOf(nic: StorageInterface): string {
  return `eth${digest(nic.port_id, 8)}`
}
