import type { DhcpLease, DhcpServer, DhcpSubnet, HostDhcp } from '../contract/native/dhcp.ts'
import type { DiskReport, HostView, PortReport, PortStatus, TunnelPeer } from '../contract/native/hosts.ts'
import type { AddressCounts, Aggregate, Candidates } from '../contract/native/placement.ts'
import type { SegmentView } from '../contract/native/segment.ts'
import type { SyncAnswer, SyncRequest } from '../contract/native/sync.ts'
import { Calls } from './calls.ts'
import type { RequestOptions } from './connection.ts'

export type {
  AddressCounts,
  Aggregate,
  Candidates,
  DhcpLease,
  DhcpServer,
  DhcpSubnet,
  HostDhcp,
  HostView,
  PortReport,
  PortStatus,
  SegmentView,
  TunnelPeer,
}

/** A field that is left out keeps its value. */
export type HostReport = Partial<
  Pick<
    HostView,
    | 'bridge_mappings'
    | 'tunnel_types'
    | 'tunnel_ip'
    | 'dhcp'
    | 'availability_zone'
    | 'vif_type'
    | 'vnic_types'
    | 'active_when'
  > & { storage: DiskReport }
>

type Cancellable = Pick<RequestOptions, 'signal'>

/** Hosts, their DHCP servers and placement. Lists follow every page. */
export class HostCalls extends Calls {
  /** Also the heartbeat. */
  async report(name: string, report: HostReport = {}, options: Cancellable = {}): Promise<HostView> {
    return (await this.call('PUT /hosts/:name', { ...options, name, body: { host: report } })).host
  }

  /** An agent's one request. `Follower` makes these, and keeps what they answer. */
  sync(name: string, request: SyncRequest, options: Cancellable = {}): Promise<SyncAnswer> {
    return this.call('POST /hosts/:name/sync', { ...options, name, body: request })
  }

  /** Says whether a port that has a binding on the host is plugged there. */
  async reportPort(name: string, id: string, port: PortReport, options: Cancellable = {}): Promise<PortStatus> {
    return (await this.call('PUT /hosts/:name/ports/:id', { ...options, name, id, body: { port } })).port
  }

  async get(name: string): Promise<HostView> {
    return (await this.call('GET /hosts/:name', { name })).host
  }

  async update(name: string, change: Partial<Pick<HostView, 'enabled' | 'description'>>): Promise<HostView> {
    return (await this.call('PATCH /hosts/:name', { name, body: { host: change } })).host
  }

  delete(name: string): Promise<void> {
    return this.call('DELETE /hosts/:name', { name })
  }

  list(): Promise<HostView[]> {
    return this.all('hosts', 'GET /hosts', {})
  }

  /** The segments that a host reaches. */
  segments(name: string): Promise<SegmentView[]> {
    return this.all('segments', 'GET /hosts/:name/segments', { name })
  }

  /** The names of the hosts that reach a segment. */
  onSegment(segmentId: string): Promise<string[]> {
    return this.all('hosts', 'GET /segments/:id/hosts', { id: segmentId })
  }

  /** The other hosts that share a tunnel type with this one. It reads them all, so poll it sparingly. */
  peers(name: string, options: Cancellable = {}): Promise<TunnelPeer[]> {
    return this.all('peers', 'GET /hosts/:name/peers', { ...options, name })
  }

  /** The DHCP servers that a host should run, without their leases. */
  async dhcp(name: string, options: Cancellable = {}): Promise<HostDhcp> {
    const pages = await this.everyPage('GET /hosts/:name/dhcp', { ...options, name })
    return { servers: pages.flatMap((page) => page.servers), metadata: pages[0]?.metadata ?? null }
  }

  dhcpLeases(name: string, serverId: string, options: Cancellable = {}): Promise<DhcpLease[]> {
    return this.all('leases', 'GET /hosts/:name/dhcp/:id/leases', { ...options, name, id: serverId })
  }

  /** Each segment of a network, with its hosts and its addresses. */
  aggregates(networkId: string): Promise<Aggregate[]> {
    return this.all('aggregates', 'GET /networks/:id/aggregates', { id: networkId })
  }

  /** The hosts that can take a new port on a network. */
  networkCandidates(networkId: string, deviceOwner?: string): Promise<Candidates> {
    return this.call('GET /networks/:id/candidates', { id: networkId, query: { device_owner: deviceOwner } })
  }

  /** The hosts to which a port can be bound. */
  portCandidates(portId: string): Promise<Candidates> {
    return this.call('GET /ports/:id/candidates', { id: portId })
  }
}
