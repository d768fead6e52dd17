import { type HostView, withHeartbeats } from '../../hosts/heartbeats.ts'
import { hostId, hosts } from '../../hosts/model.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { Collection } from '../../platform/store/collection.ts'
import { derivedId, newResource, type Resource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { shareSettings } from '../settings.ts'
import { unmetSpec } from '../specs/match.ts'
import type { Capabilities, ExtraSpecs } from '../specs/model.ts'
import { holdAtMost, type Usage, withUsage } from '../usage.ts'
import type { Pool, Service } from '../view.ts'
import { listBackends, serviceName, usageId } from './backends.ts'
import type { Backend } from './config.ts'
import type { Offer } from './drivers/driver.ts'
import { anyFaultOf, outageOf } from './health.ts'

export { listZones } from './zones.ts'

/** Whether an admin has enabled or disabled a back end. One that was never changed has no record, and is enabled. */
export interface BackendState extends Resource {
  readonly name: string
  readonly enabled: boolean
}

export const backendStates = new Collection<BackendState>({ kind: 'share_backend' })

/** A back end with its current usage and health. Each has one pool, named after it. */
export interface BackendStatus {
  readonly backend: Backend
  readonly usage: Usage
  readonly enabled: boolean
  /** False while the host of a hosted driver can serve nothing. */
  readonly up: boolean
  /** What fails there, also if that is only one server. */
  readonly fault?: string
  /** As its host last reported it. */
  readonly disk?: Offer['disk']
  readonly capabilities: Capabilities
}

export async function backendStatuses(ctx: Context, backends: readonly Backend[]): Promise<BackendStatus[]> {
  const hostIds = backends.filter(({ driver }) => driver.abilities.hosted).map(({ host }) => hostId(host))
  const stateIds = backends.map(({ name }) => stateId(name))
  const counted = backends.map((backend) => ({ id: usageId(backend), backend }))
  const [usages, states, agents] = await Promise.all([
    withUsage(ctx, counted),
    backendStates.getMany(ctx, stateIds),
    hosts.getMany(ctx, hostIds).then((rows) => withHeartbeats(ctx, rows)),
  ])
  const agentOf = ({ host }: Backend): HostView | undefined => agents.find(({ name }) => name === host)
  return usages.map(([{ backend }, usage]) => {
    const { hosted } = backend.driver.abilities
    const { disk, capabilities } = backend.driver.offer?.(agentOf(backend)?.storage) ?? {}
    return {
      backend,
      usage,
      disk,
      enabled: states.find(({ data }) => data.name === backend.name)?.data.enabled ?? true,
      up: !hosted || !outageOf(backend.host, agentOf(backend)),
      fault: hosted ? anyFaultOf(backend.host, agentOf(backend)) : undefined,
      capabilities: { ...capabilitiesOf({ backend, usage, disk }), ...capabilities },
    }
  })
}

type Fill = Pick<BackendStatus, 'backend' | 'usage' | 'disk'>

/** The GiB that a back end can still give to shares. */
export function freeOf({ backend, usage, disk }: Fill): number {
  return Math.min(backend.capacity - usage.gigabytes, disk?.free ?? Number.POSITIVE_INFINITY)
}

/** Why a back end cannot give this many GiB, if it cannot. */
export function shortageOf(fill: Fill, gigabytes: number): string | undefined {
  if (fill.disk && fill.disk.free < gigabytes) {
    return `the disk of the storage host is full: it has ${fill.disk.free} GiB free, and this needs ${gigabytes}`
  }
  return freeOf(fill) < gigabytes ? `there is too little capacity for ${gigabytes} GiB` : undefined
}

/** For gigabytes that were free: lets the transaction commit only while they still are. Call it before counting them. */
export function holdCapacity(tx: Transaction, status: BackendStatus, gigabytes: number): void {
  const most = status.usage.gigabytes + freeOf(status) - gigabytes
  if (Number.isFinite(most)) holdAtMost(tx, usageId(status.backend), 'gigabytes', most)
}

function stateId(name: string): string {
  return derivedId('share_backend', name)
}

/** Extra specs are written against these names, so they are Manila's. */
function capabilitiesOf(fill: Fill): Capabilities {
  const { backend, usage, disk } = fill
  const { name, label, mode, capacity, driver, driverName } = backend
  const { abilities } = driver
  const finite = (gigabytes: number): number | string => (Number.isFinite(gigabytes) ? gigabytes : 'infinite')
  const servers = mode !== 'single_svm'
  return {
    driver_version: '1.0',
    dedupe: false,
    compression: false,
    ipv4_support: true,
    ipv6_support: true,
    ...abilities.capabilities,
    pool_name: name,
    share_backend_name: label,
    vendor_name: abilities.vendor,
    driver_name: driverName,
    driver_mode: mode,
    driver_handles_share_servers: servers,
    storage_protocol: abilities.protocols.join('_'),
    total_capacity_gb: finite(Math.min(capacity, disk?.total ?? capacity)),
    free_capacity_gb: finite(Math.max(0, freeOf(fill))),
    allocated_capacity_gb: usage.gigabytes,
    reserved_percentage: 0,
    reserved_snapshot_percentage: 0,
    reserved_share_extend_percentage: 0,
    snapshot_support: abilities.snapshots === true,
    mount_snapshot_support: abilities.mountSnapshots === true,
    create_share_from_snapshot_support: driver.createShareFromSnapshot !== undefined,
    revert_to_snapshot_support: driver.revertToSnapshot !== undefined,
    replication_type: null,
    replication_domain: null,
    sg_consistent_snapshot_support: null,
    security_service_update_support: false,
    share_server_multiple_subnet_support: servers && abilities.multipleSubnets === true,
    network_allocation_update_support: servers && abilities.allocationUpdate === true,
  }
}

export function poolName(backend: Backend): string {
  return `${serviceName(backend)}#${backend.name}`
}

/** The pools that the scheduler can choose from, or those of them that meet some extra specs. */
export async function listPools(ctx: Context, { extraSpecs = {} }: { extraSpecs?: ExtraSpecs } = {}): Promise<Pool[]> {
  requireRole(ctx, 'admin', 'Listing pools')
  return (await backendStatuses(ctx, await listBackends(ctx)))
    .filter(({ enabled, up, capabilities }) => enabled && up && !unmetSpec(extraSpecs, capabilities))
    .map(({ backend, capabilities }) => {
      const { host, name } = backend
      return { name: poolName(backend), host, backend: name, pool: name, capabilities }
    })
}

export async function listServices(ctx: Context): Promise<Service[]> {
  requireRole(ctx, 'admin', 'Listing services')
  const statuses = await backendStatuses(ctx, await listBackends(ctx))
  const { host, storage_availability_zone: zone } = await shareSettings.read(ctx)
  const services = [
    { role: 'scheduler', host, zone, enabled: true, up: true } as const,
    ...statuses.map(({ backend, enabled, fault }) => {
      return { role: 'share', host: serviceName(backend), zone: backend.zone, enabled, up: !fault } as const
    }),
  ]
  return services.map((service, index) => ({ ...service, id: index + 1, updatedAt: ctx.clock.now() }))
}

/** A disabled back end gets no new shares. Those that it has are served and changed as before. */
export async function setServiceEnabled(ctx: Context, host: string, enabled: boolean): Promise<Service> {
  requireRole(ctx, 'admin', 'Enabling or disabling a back end')
  const service = (await listServices(ctx)).find((each) => each.role === 'share' && each.host === host)
  if (!service) throw notFound('service', host)
  const name = host.slice(host.indexOf('@') + 1)
  await transact(ctx, async (tx) => {
    const row = await backendStates.get(ctx, stateId(name))
    if (row) backendStates.update(tx, row, { ...row.data, enabled })
    else backendStates.insert(tx, { ...newResource(ctx, stateId(name)), name, enabled })
  })
  return { ...service, enabled }
}
