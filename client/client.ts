import { AdminCalls } from './admin.ts'
import { ConfigCalls } from './config.ts'
import { Connection, type ConnectionOptions } from './connection.ts'
import { DrainCalls } from './drains.ts'
import { EventCalls } from './events.ts'
import { HostCalls } from './hosts.ts'
import { IdentityCalls } from './identity.ts'
import { InventoryCalls } from './inventory.ts'
import { NetworkCalls, PortCalls, SegmentCalls, SubnetCalls } from './networks.ts'
import { SearchCalls } from './search.ts'
import { ServiceCalls } from './services.ts'
import { ShareCalls } from './shares.ts'
import { StatusCalls } from './status.ts'
import { TaskCalls } from './tasks.ts'
import { WebhookCalls } from './webhooks.ts'

export type { Credentials } from '../openstack/keystone.ts'
export type { ConnectionOptions, RequestOptions } from './connection.ts'
export { Connection, path } from './connection.ts'
export { ApiError, ConnectionError } from './errors.ts'

/** Berth's API, typed. Routes that have no call of their own are reached through `connection`. */
export class BerthClient {
  readonly connection: Connection
  readonly admin: AdminCalls
  readonly config: ConfigCalls
  readonly drains: DrainCalls
  readonly events: EventCalls
  readonly hosts: HostCalls
  readonly identity: IdentityCalls
  readonly inventory: InventoryCalls
  readonly networks: NetworkCalls
  readonly ports: PortCalls
  readonly search: SearchCalls
  readonly segments: SegmentCalls
  readonly services: ServiceCalls
  readonly shares: ShareCalls
  readonly subnets: SubnetCalls
  readonly status: StatusCalls
  readonly tasks: TaskCalls
  readonly webhooks: WebhookCalls

  constructor(options: ConnectionOptions) {
    this.connection = new Connection(options)
    this.admin = new AdminCalls(this.connection)
    this.config = new ConfigCalls(this.connection)
    this.drains = new DrainCalls(this.connection)
    this.events = new EventCalls(this.connection)
    this.hosts = new HostCalls(this.connection)
    this.identity = new IdentityCalls(this.connection)
    this.inventory = new InventoryCalls(this.connection)
    this.networks = new NetworkCalls(this.connection)
    this.ports = new PortCalls(this.connection)
    this.search = new SearchCalls(this.connection)
    this.segments = new SegmentCalls(this.connection)
    this.services = new ServiceCalls(this.connection)
    this.shares = new ShareCalls(this.connection)
    this.subnets = new SubnetCalls(this.connection)
    this.status = new StatusCalls(this.connection)
    this.tasks = new TaskCalls(this.connection)
    this.webhooks = new WebhookCalls(this.connection)
  }
}
