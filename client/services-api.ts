import { type Connection, path, type RequestOptions } from './connection.ts'
import { idempotent } from './idempotency.ts'
import { everyPage } from './pages.ts'
import type {
  FloatingIpView,
  NetworkView,
  NewNetworkBody,
  NewPoolBody,
  PoolView,
  PortView,
  VnicView,
} from './services-types.ts'

/** For an admin, the project to act for. */
export interface ForProject {
  readonly project_id?: string
}

export interface Destination {
  readonly port_id?: string
  readonly network_id?: string
}

/** The calls on one kind of resource of one service. `name` is singular. */
export class Resources<View, New extends object, Change extends object = never> {
  protected readonly connection: Connection
  protected readonly root: string
  private readonly name: string

  constructor(connection: Connection, service: string, name: string) {
    this.connection = connection
    this.root = path`/services/v1/${service}/${`${name}s`}`
    this.name = name
  }

  async list(filter: ForProject = {}): Promise<View[]> {
    const pages = await everyPage((after) =>
      this.connection.request<Record<string, View[]>>('GET', this.root, {
        query: { project_id: filter.project_id, after },
      }),
    )
    return pages.flatMap((page) => page[`${this.name}s`] as View[])
  }

  get(id: string): Promise<View> {
    return this.call('GET', path`/${id}`)
  }

  create(fields: New): Promise<View> {
    return this.call('POST', '', { body: { [this.name]: fields }, headers: idempotent() })
  }

  update(id: string, change: Change): Promise<View> {
    return this.call('PUT', path`/${id}`, { body: { [this.name]: change } })
  }

  delete(id: string): Promise<void> {
    return this.connection.request('DELETE', this.root + path`/${id}`)
  }

  protected async call(method: string, rest: string, options?: RequestOptions): Promise<View> {
    return (await this.connection.request<Record<string, View>>(method, this.root + rest, options))[this.name] as View
  }
}

export class Vnics extends Resources<VnicView, ForProject & Destination & { name?: string; mac_address?: string }> {
  plug(id: string, plug: Destination): Promise<VnicView> {
    return this.call('PUT', path`/${id}/plug`, { body: { plug } })
  }

  unplug(id: string): Promise<void> {
    return this.connection.request('DELETE', this.root + path`/${id}/plug`)
  }
}

/** The management API that network services share. Only those with NAT have floating addresses. */
export interface ServiceApi {
  readonly networks: Resources<NetworkView, NewNetworkBody, { gateway_host?: string | null; firewall?: boolean }>
  readonly ports: Resources<PortView, ForProject & { network_id?: string; name?: string; address?: string }>
  readonly vnics: Vnics
  readonly floatingPools: Pick<Resources<PoolView, NewPoolBody>, 'list' | 'create' | 'delete'>
  readonly floatingIps: Resources<
    FloatingIpView,
    ForProject & { pool_id?: string; address?: string; vnic_id?: string },
    { vnic_id: string | null }
  >
}

export function serviceApi(connection: Connection, service: string): ServiceApi {
  return {
    networks: new Resources(connection, service, 'network'),
    ports: new Resources(connection, service, 'port'),
    vnics: new Vnics(connection, service, 'vnic'),
    floatingPools: new Resources<PoolView, NewPoolBody>(connection, service, 'floating_pool'),
    floatingIps: new Resources(connection, service, 'floating_ip'),
  }
}
