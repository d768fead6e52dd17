import type {
  Aggregate,
  Candidates,
  DhcpLease,
  HostDhcp,
  HostView,
  SegmentView,
  TunnelPeer,
} from '../contract/native/hosts.ts'
import { Calls, path, type RequestOptions } from './connection.ts'
import { getPages } from './pages.ts'

export type {
  AddressCounts,
  Aggregate,
  Candidates,
  DhcpLease,
  DhcpServer,
  DhcpSubnet,
  HostDhcp,
  HostView,
  SegmentView,
  TunnelPeer,
} from '../contract/native/hosts.ts'

/** A field that is left out keeps its value. */
export type HostReport = Partial<
  Pick<HostView, 'bridge_mappings' | 'tunnel_types' | 'tunnel_ip' | 'dhcp' | 'availability_zone'>
>

type Cancellable = Pick<RequestOptions, 'signal'>

/** Hosts, their DHCP servers and placement. Lists follow every page. */
export class HostCalls extends Calls {
  /** Also the heartbeat. */
  report(name: string, report: HostReport = {}, options: Cancellable = {}): Promise<HostView> {
    return this.host('PUT', name, { ...options, body: { host: report } })
  }

  get(name: string): Promise<HostView> {
    return this.host('GET', name)
  }

  update(name: string, change: Partial<Pick<HostView, 'enabled' | 'description'>>): Promise<HostView> {
    return this.host('PATCH', name, { body: { host: change } })
  }

  delete(name: string): Promise<void> {
    return this.connection.request('DELETE', path`/v1/hosts/${name}`)
  }

  list(): Promise<HostView[]> {
    return this.all('/v1/hosts', 'hosts')
  }

  /** The segments that a host reaches. */
  segments(name: string): Promise<SegmentView[]> {
    return this.all(path`/v1/hosts/${name}/segments`, 'segments')
  }

  /** The names of the hosts that reach a segment. */
  onSegment(segmentId: string): Promise<string[]> {
    return this.all(path`/v1/segments/${segmentId}/hosts`, 'hosts')
  }

  /** The other hosts that share a tunnel type with this one. It reads them all, so poll it sparingly. */
  peers(name: string, options: Cancellable = {}): Promise<TunnelPeer[]> {
    return this.all(path`/v1/hosts/${name}/peers`, 'peers', options)
  }

  /** The DHCP servers that a host should run, without their leases. */
  async dhcp(name: string, options: Cancellable = {}): Promise<HostDhcp> {
    const pages = await getPages<HostDhcp>(this.connection, path`/v1/hosts/${name}/dhcp`, options)
    return { servers: pages.flatMap((page) => page.servers), metadata: pages[0]?.metadata ?? null }
  }

  dhcpLeases(name: string, serverId: string, options: Cancellable = {}): Promise<DhcpLease[]> {
    return this.all(path`/v1/hosts/${name}/dhcp/${serverId}/leases`, 'leases', options)
  }

  /** Each segment of a network, with its hosts and its addresses. */
  aggregates(networkId: string): Promise<Aggregate[]> {
    return this.all(path`/v1/networks/${networkId}/aggregates`, 'aggregates')
  }

  /** The hosts that can take a new port on a network. */
  networkCandidates(networkId: string, deviceOwner?: string): Promise<Candidates> {
    const query = { device_owner: deviceOwner }
    return this.connection.request('GET', path`/v1/networks/${networkId}/candidates`, { query })
  }

  /** The hosts to which a port can be bound. */
  portCandidates(portId: string): Promise<Candidates> {
    return this.connection.request('GET', path`/v1/ports/${portId}/candidates`)
  }

  private async host(method: string, name: string, options?: RequestOptions): Promise<HostView> {
    return (await this.connection.request<{ host: HostView }>(method, path`/v1/hosts/${name}`, options)).host
  }

  private async all<T, Field extends string>(target: string, field: Field, options: Cancellable = {}): Promise<T[]> {
    return (await getPages<Record<Field, T[]>>(this.connection, target, options)).flatMap((page) => page[field])
  }
}
