import { joinPlumbing } from '../contract/native/feeds.ts'
import { Calls } from './calls.ts'
import { idempotent } from './idempotency.ts'
import { type ForProject, type ServiceApi, serviceApi } from './services-api.ts'
import type { AssociationView, InstanceView, NetworkInfo, Plumbing, ServiceView, VnicView } from './services-types.ts'

/** Network services: which project uses which, their management, instances, and what compute hosts ask of them. */
export class ServiceCalls extends Calls {
  async list(): Promise<ServiceView[]> {
    return (await this.call('GET /services', {})).services
  }

  /** Enables exactly the services that the text of a file lists. */
  async enable(file: string): Promise<ServiceView[]> {
    return (await this.call('PUT /services', { body: { file } })).services
  }

  /** `project` is an id or a name. */
  association(project: string): Promise<AssociationView> {
    return this.call('GET /projects/:project/network_service', { project })
  }

  /** Null returns the project to the default service. */
  associate(project: string, service: string | null): Promise<AssociationView> {
    return this.call('PUT /projects/:project/network_service', { project, body: { network_service: service } })
  }

  /** One service's management API. */
  of(service: string): ServiceApi {
    return serviceApi(this.connection, service)
  }

  instances(filter: ForProject = {}): Promise<InstanceView[]> {
    return this.all('instances', 'GET /instances', { query: { project_id: filter.project_id } })
  }

  async instance(id: string): Promise<InstanceView> {
    return (await this.call('GET /instances/:id', { id })).instance
  }

  async createInstance(
    instance: ForProject & { id?: string; name?: string; vnic_ids: readonly string[] },
  ): Promise<InstanceView> {
    return (await this.call('POST /instances', { body: { instance }, headers: idempotent() })).instance
  }

  /** Each instance gets one default VNIC. */
  async createLegacyInstances(request: ForProject & { name?: string; count?: number } = {}): Promise<InstanceView[]> {
    return (await this.call('POST /instances/legacy', { body: request, headers: idempotent() })).instances
  }

  async attach(instanceId: string, vnicId: string): Promise<InstanceView> {
    return (await this.call('PUT /instances/:id/vnics/:vnic', { id: instanceId, vnic: vnicId })).instance
  }

  detach(instanceId: string, vnicId: string): Promise<void> {
    return this.call('DELETE /instances/:id/vnics/:vnic', { id: instanceId, vnic: vnicId })
  }

  deleteInstance(id: string): Promise<void> {
    return this.call('DELETE /instances/:id', { id })
  }

  async defaultVnic(project: ForProject = {}): Promise<VnicView> {
    return (await this.call('POST /vnics', { body: project, headers: idempotent() })).vnic
  }

  async vpn(project: string): Promise<{ address: string; port: number } | null> {
    return (await this.call('GET /projects/:project/vpn', { project })).vpn
  }

  /** Repeatable, as are `setUp` and `tearDown`. */
  async bind(vnicIds: readonly string[]): Promise<VnicView[]> {
    return (await this.call('POST /vnics/bind', { body: { vnic_ids: vnicIds }, headers: idempotent() })).vnics
  }

  async setUp(host: string, vnicIds: readonly string[]): Promise<VnicView[]> {
    const request = { name: host, body: { vnic_ids: vnicIds }, headers: idempotent() }
    return (await this.call('POST /hosts/:name/plumbing/setup', request)).vnics
  }

  tearDown(host: string, vnicIds: readonly string[]): Promise<void> {
    const request = { name: host, body: { vnic_ids: vnicIds }, headers: idempotent() }
    return this.call('POST /hosts/:name/plumbing/teardown', request)
  }

  async networkInfo(vnicId: string): Promise<NetworkInfo> {
    return (await this.call('GET /vnics/:id/network_info', { id: vnicId })).network_info
  }

  async requiresFileInjection(vnicId: string): Promise<boolean> {
    return (await this.networkInfo(vnicId)).requires_file_injection
  }

  /** All of it, from every page. */
  async plumbing(host: string, signal?: AbortSignal): Promise<Plumbing> {
    return joinPlumbing(host, await this.everyPage('GET /hosts/:name/plumbing', { name: host, signal }))
  }
}
