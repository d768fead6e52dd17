import type { DhcpAssignment, SubnetMap, SubnetUsage } from '../contract/native/maps.ts'
import { Calls } from './calls.ts'
import { type Connection, path, type RequestOptions } from './connection.ts'
import { idempotent } from './idempotency.ts'
import type * as Neutron from './neutron-types.ts'
import { everyPage } from './pages.ts'

export type * from './neutron-types.ts'
export type { DhcpAssignment as DhcpSeat, SubnetMap, SubnetUsage }

/** Neutron's filters, such as `{ name: 'web', fixed_ips: 'ip_address=192.0.2.7' }`. A list matches any of its values. */
export type Filters = NonNullable<RequestOptions['query']>

export interface CreateOptions {
  /** Give your own to make a create safe to repeat after your program restarts. Otherwise each call makes one up. */
  readonly idempotencyKey?: string
}

export interface ChangeOptions {
  /** Refuses with 412 unless the resource still has this `revision_number`. */
  readonly revision?: number
}

export interface ListPage<T> {
  readonly items: T[]
  /** The `marker` of the page that follows, if this one was full. */
  readonly next: string | undefined
}

const PAGE_SIZE = 1000

/** The calls that every Neutron resource has. */
export class ResourceCalls<T extends { readonly id: string }, New, Change> extends Calls {
  protected readonly name: string
  protected readonly target: string

  constructor(connection: Connection, name: string) {
    super(connection)
    this.name = name
    this.target = `/network/v2.0/${name}s`
  }

  create(resource: New, { idempotencyKey }: CreateOptions = {}): Promise<T> {
    return this.one('POST', '', { body: { [this.name]: resource }, headers: idempotent(idempotencyKey) })
  }

  get(id: string): Promise<T> {
    return this.one('GET', path`/${id}`)
  }

  update(id: string, change: Change, options: ChangeOptions = {}): Promise<T> {
    return this.one('PUT', path`/${id}`, { body: { [this.name]: change }, headers: ifMatch(options) })
  }

  delete(id: string, options: ChangeOptions = {}): Promise<void> {
    return this.connection.request('DELETE', this.target + path`/${id}`, { headers: ifMatch(options) })
  }

  /** Follows every page. */
  async list(filters: Filters = {}): Promise<T[]> {
    const pages = await everyPage((marker) => this.page(marker ? { ...filters, marker } : filters))
    return pages.flatMap((page) => page.items)
  }

  /** One page, of at most `limit` items after `marker`. */
  async page(filters: Filters = {}): Promise<ListPage<T>> {
    const query = { limit: PAGE_SIZE, ...filters }
    const answer = await this.connection.request<Record<string, unknown>>('GET', this.target, { query })
    const links = (answer[`${this.name}s_links`] ?? []) as { rel: string; href: string }[]
    // Only the marker is taken from the link, so the token never follows one to another host.
    const link = links.find(({ rel }) => rel === 'next')
    const next = link && new URL(link.href).searchParams.get('marker')
    return { items: answer[`${this.name}s`] as T[], next: next ?? undefined }
  }

  private async one(method: string, member: string, options?: RequestOptions): Promise<T> {
    return (await this.connection.request<Record<string, T>>(method, this.target + member, options))[this.name] as T
  }
}

/** For the resources that Neutron also creates in bulk. */
export class BulkCalls<T extends { readonly id: string }, New, Change> extends ResourceCalls<T, New, Change> {
  /** All or nothing, in the order given. */
  async createMany(resources: readonly New[], { idempotencyKey }: CreateOptions = {}): Promise<T[]> {
    if (resources.length === 0) return []
    const options = { body: { [`${this.name}s`]: resources }, headers: idempotent(idempotencyKey) }
    return (await this.connection.request<Record<string, T[]>>('POST', this.target, options))[`${this.name}s`] as T[]
  }
}

export class NetworkCalls extends BulkCalls<Neutron.Network, Neutron.NewNetwork, Neutron.NetworkChange> {
  constructor(connection: Connection) {
    super(connection, 'network')
  }

  /** How full each of its subnets is. For its owner. */
  async usage(id: string): Promise<SubnetUsage[]> {
    return (await this.call('GET /networks/:id/usage', { id })).usage
  }

  /** For its owner. */
  async countPorts(id: string): Promise<number> {
    return (await this.call('GET /networks/:id/port-count', { id })).ports
  }

  /** Which host serves DHCP on which segment. For admins. */
  async dhcpServers(id: string): Promise<DhcpAssignment[]> {
    return (await this.call('GET /networks/:id/dhcp-servers', { id })).dhcp_servers
  }
}

export class SegmentCalls extends ResourceCalls<Neutron.Segment, Neutron.NewSegment, Neutron.SegmentChange> {
  constructor(connection: Connection) {
    super(connection, 'segment')
  }
}

export class SubnetCalls extends BulkCalls<Neutron.Subnet, Neutron.NewSubnet, Neutron.SubnetChange> {
  constructor(connection: Connection) {
    super(connection, 'subnet')
  }

  /** How the held addresses are spread over the subnet, or over the block `cidr` within it. */
  async map(id: string, query: { cidr?: string; fit?: boolean } = {}): Promise<SubnetMap> {
    return (await this.call('GET /subnets/:id/map', { id, query })).map
  }
}

/** To allocate addresses, create a port. To release them, delete it. */
export class PortCalls extends BulkCalls<Neutron.Port, Neutron.NewPort, Neutron.PortChange> {
  constructor(connection: Connection) {
    super(connection, 'port')
  }

  /** Tells Berth where a port has landed. One that was deferred comes back with its addresses. For admins. */
  bind(id: string, host: string): Promise<Neutron.Port> {
    return this.update(id, { 'binding:host_id': host })
  }
}

function ifMatch({ revision }: ChangeOptions): Record<string, string> {
  return revision === undefined ? {} : { 'If-Match': `revision_number=${revision}` }
}
