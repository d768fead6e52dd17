import { announce } from '../../../hosts/topics/notices.ts'
import { prefix } from '../../../ip/prefix.ts'
import { overlaps } from '../../../ip/range.ts'
import { type Port, ports, type Route, type Subnet, subnets } from '../../../network/model.ts'
import { createNetwork, deleteNetwork } from '../../../network/networks.ts'
import type { SubnetPool } from '../../../network/pools/model.ts'
import { planUpdatePort } from '../../../network/ports/plans.ts'
import { createPort, deletePort } from '../../../network/ports/ports.ts'
import { createSubnet, updateSubnet } from '../../../network/subnets/subnets.ts'
import { findTopology } from '../../../network/topology/topology.ts'
import type { Context } from '../../../platform/context.ts'
import { isRefusal, refusal } from '../../../platform/errors.ts'
import type { Collection } from '../../../platform/store/collection.ts'
import type { Row } from '../../../platform/store/item.ts'
import { derivedId, newResource, type Resource } from '../../../platform/store/resource.ts'
import { backOff } from '../../../platform/store/retry.ts'
import { type Transaction, transact } from '../../../platform/store/transaction.ts'
import { shareError } from '../../errors.ts'
import { JobCollection } from '../../job-collection.ts'
import { type NetworkRequest, type Place, SHARE_PROJECT } from './helper.ts'
import type { TenantPlace } from './reach.ts'
import { unlessDone } from './repeatable.ts'

/**
 * A network of Berth's own for the servers that one host runs for one subnet of a share network, and the forwarder
 * between it and that subnet. This record is written before any of its parts and removed after them, so none is lost.
 */
export interface ServiceNetwork extends Resource {
  readonly host: string
  readonly networkId: string
  readonly tenantSubnetId: string
  /** Each is `SERVER_ID/SHARE_SUBNET_ID`. */
  readonly users: readonly string[]
  /** Its last user is taking it down, and stays listed until that is done. */
  readonly closing: boolean
}

export const serviceNetworks = new JobCollection<ServiceNetwork, 'host' | 'user'>({
  kind: 'share_service_network',
  internal: true,
  indexes: { host: { of: (service) => service.host }, user: { of: (service) => service.users } },
})

/** The type of the topic that holds a host's share servers and forwarders. */
export const STORAGE_TOPIC = 'storage'

/** Tells the host that its forwarder has come or is going. */
function announced(tx: Transaction, { data }: Row<ServiceNetwork>): ServiceNetwork {
  const pointers = serviceNetworks.indexKeys(data, ['host']).map(({ key }) => key)
  announce(tx, `${STORAGE_TOPIC}/${data.host}`, `forwarder:${data.id}`, serviceNetworks.key(data.id), ...pointers)
  return data
}

export const FORWARDER_OWNER = 'network:share_forwarder'

/** The ids of its other parts. */
export function partsOf({ networkId }: ServiceNetwork): Record<'subnetId' | 'servicePortId' | 'tenantPortId', string> {
  return {
    subnetId: derivedId(networkId, 'subnet'),
    servicePortId: derivedId(networkId, 'service'),
    tenantPortId: derivedId(networkId, 'tenant'),
  }
}

/** The forwarder's two ports, each with the subnet on which it has its address. */
export function forwarderPortsOf(service: ServiceNetwork): { portId: string; subnetId: string }[] {
  const { subnetId, servicePortId, tenantPortId } = partsOf(service)
  return [
    { portId: servicePortId, subnetId },
    { portId: tenantPortId, subnetId: service.tenantSubnetId },
  ]
}

/** Whether a port is still the forwarder's on that subnet. */
export function isForwarderPort(port: Port | undefined, { id }: ServiceNetwork, subnetId: string): boolean {
  const marked = port?.deviceOwner === FORWARDER_OWNER && port.deviceId === id
  return marked && port.fixedIps.some((fixedIp) => fixedIp.subnetId === subnetId)
}

/** The subnet that the share network names gets a route, whose next hop is a port of the back end's host on it. */
export function requireJoinable({ ownerId }: NetworkRequest, { network, named, subnetIds }: TenantPlace): void {
  if (network.projectId !== ownerId) {
    const cause = `The back end adds a route to subnet ${named.id}, whose network belongs to another project.`
    throw shareError('network_unusable', `${cause} Use a network that the share network's project owns.`)
  }
  if (!subnetIds.includes(named.id)) {
    const cause = `Subnet ${named.cidr} is on a segment that the back end's host does not reach, so it can have no route to the share.`
    throw shareError('network_unusable', `${cause} Name a subnet on one that it reaches, such as ${subnetIds[0]}.`)
  }
}

export async function joinServiceNetwork(
  ctx: Context,
  request: NetworkRequest,
  namedId: string,
  pool: SubnetPool,
): Promise<Place> {
  const service = await addUser(ctx, request, namedId)
  const { networkId, host, tenantSubnetId } = service
  const { subnetId, servicePortId, tenantPortId } = partsOf(service)
  const owned = { projectId: SHARE_PROJECT, name: `share-service-${request.shareNetworkId}` }
  const forwarder = { host, deviceId: service.id, deviceOwner: FORWARDER_OWNER }
  const ensure = async <T extends Resource, I extends string>(
    collection: Collection<T, I>,
    id: string,
    create: () => Promise<unknown>,
  ): Promise<T> => {
    const exists = async (): Promise<boolean> => (await collection.get(ctx, id)) !== undefined
    if (!(await exists())) await unlessDone(create(), exists)
    return (await collection.require(ctx, id)).data
  }

  const tenantSubnet = (await subnets.require(ctx, tenantSubnetId)).data
  // A network that a concurrent run created is readable before its topology is, and accepts no subnet until then.
  const usable = async (): Promise<boolean> => (await findTopology(ctx, networkId)) !== undefined
  if (!(await usable())) await unlessDone(createNetwork(ctx, { ...owned, id: networkId, portSecurity: null }), usable)
  const serviceSubnet = await ensure(subnets, subnetId, () =>
    createSubnet(ctx, { ...owned, id: subnetId, networkId, family: pool.family, subnetPoolId: pool.id, dhcp: false }),
  )
  if (overlaps(prefix(serviceSubnet.cidr), prefix(tenantSubnet.cidr))) {
    const message = `${tenantSubnet.cidr} overlaps the service network ${serviceSubnet.cidr}, so no route can join them. Use another CIDR.`
    throw shareError('network_unusable', message)
  }
  const gateway = serviceSubnet.gateway ?? ''
  const ensurePort = async (id: string, subnet: Subnet, address?: string): Promise<Port> => {
    const fields = { ...forwarder, fixedIps: [{ subnetId: subnet.id, address }] }
    const port = await ensure(ports, id, () =>
      createPort(ctx, { ...owned, ...fields, id, networkId: subnet.networkId }),
    )
    if (isForwarderPort(port, service, subnet.id)) return port
    return transact(ctx, async (tx) => planUpdatePort(tx, await ports.require(ctx, id), fields))
  }
  // A forwarder that lost its port takes the address that machines still route to, if that is free.
  const former = tenantSubnet.hostRoutes.find(({ destination }) => destination === serviceSubnet.cidr)?.nexthop
  await ensurePort(servicePortId, serviceSubnet, gateway)
  const { fixedIps } = await ensurePort(tenantPortId, tenantSubnet, former).catch((error: unknown) => {
    if (!former || !isRefusal(error) || !['conflict', 'invalid'].includes(error.kind)) throw error
    return ensurePort(tenantPortId, tenantSubnet)
  })
  const nexthop = fixedIps.find((fixed) => fixed.subnetId === tenantSubnet.id)?.address ?? ''
  await setRoute(ctx, serviceSubnet, { destination: tenantSubnet.cidr, nexthop: gateway }, true)
  if (former && former !== nexthop)
    await setRoute(ctx, tenantSubnet, { destination: serviceSubnet.cidr, nexthop: former }, false)
  await setRoute(ctx, tenantSubnet, { destination: serviceSubnet.cidr, nexthop }, true)
  return { networkId, subnetIds: [subnetId] }
}

function addUser(ctx: Context, request: NetworkRequest, tenantSubnetId: string): Promise<ServiceNetwork> {
  const { host, shareNetworkId, serverId, subnet } = request
  const id = derivedId('service-network', shareNetworkId, subnet?.neutronSubnetId ?? '', host)
  const user = `${serverId}/${subnet?.id}`
  const networkId = ctx.random.uuid()
  return transact(ctx, async (tx) => {
    // One that has moved with its back end keeps the id that it had on the old host.
    const row = (await serviceNetworks.get(ctx, id)) ?? (await serviceNetworks.find(ctx, 'user', user))
    if (!row) {
      const fresh = { ...newResource(ctx, id), host, networkId, tenantSubnetId, users: [user], closing: false }
      return announced(tx, serviceNetworks.insert(tx, fresh))
    }
    if (row.data.users.includes(user)) {
      // A set-up that crashed during its clean-up is being retried, so reopen the network.
      return row.data.closing
        ? announced(tx, serviceNetworks.update(tx, row, { ...row.data, closing: false }))
        : row.data
    }
    if (row.data.closing) throw refusal('overloaded', 'The service network is being removed, and will be made anew.')
    return serviceNetworks.update(tx, row, { ...row.data, users: [...row.data.users, user] }).data
  })
}

export function moveServiceNetwork(ctx: Context, id: string, host: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await serviceNetworks.get(ctx, id)
    if (!row || row.data.host === host) return
    announced(tx, row)
    announced(tx, serviceNetworks.update(tx, row, { ...row.data, host }))
  })
}

/** Removes a server from its service network. The last one to leave deletes the network and its forwarder. */
export async function leaveServiceNetwork(ctx: Context, serverId: string, shareSubnetId: string | null): Promise<void> {
  const user = `${serverId}/${shareSubnetId}`
  const closed = await transact(ctx, async (tx) => {
    const row = await serviceNetworks.find(ctx, 'user', user)
    if (!row) return undefined
    const users = row.data.users.filter((other) => other !== user)
    if (users.length === 0) return announced(tx, serviceNetworks.update(tx, row, { ...row.data, closing: true }))
    serviceNetworks.update(tx, row, { ...row.data, users })
    return undefined
  })
  if (!closed) return
  const { subnetId, servicePortId, tenantPortId } = partsOf(closed)
  const [serviceSubnet, tenantSubnet, port] = await Promise.all([
    subnets.get(ctx, subnetId),
    subnets.get(ctx, closed.tenantSubnetId),
    ports.get(ctx, tenantPortId),
  ])
  const nexthop = port?.data.fixedIps.find((fixed) => fixed.subnetId === closed.tenantSubnetId)?.address
  if (serviceSubnet && tenantSubnet)
    await setRoute(ctx, tenantSubnet.data, { destination: serviceSubnet.data.cidr, nexthop }, false)
  await unlessDone(deletePort(ctx, tenantPortId))
  await unlessDone(deletePort(ctx, servicePortId))
  await unlessDone(deleteNetwork(ctx, closed.networkId))
  await transact(ctx, async (tx) => {
    // The sweep and a server's deletion may both get here, and by now the id may belong to a new service network.
    const row = await serviceNetworks.get(ctx, closed.id)
    if (row?.data.networkId !== closed.networkId) return
    serviceNetworks.remove(tx, row)
    announced(tx, row)
  })
}

/**
 * Adds or removes one route, and keeps concurrent changes by the subnet's owner. It reads the topology, from which the
 * server's routes are derived too: the subnet's own item may show a concurrent change sooner.
 */
async function setRoute(
  ctx: Context,
  { id, networkId }: Subnet,
  route: Partial<Route>,
  wanted: boolean,
): Promise<void> {
  const { destination = '', nexthop } = route
  const matches = (other: Route): boolean =>
    other.destination === destination && other.nexthop === (nexthop ?? other.nexthop)
  for (let attempt = 1; ; attempt++) {
    const subnet = (await findTopology(ctx, networkId))?.subnets.find((each) => each.id === id)
    if (!subnet || subnet.hostRoutes.some(matches) === wanted) return
    const others = subnet.hostRoutes.filter((other) => !matches(other))
    try {
      const hostRoutes = wanted && nexthop ? [...others, { destination, nexthop }] : others
      await updateSubnet(ctx, id, { hostRoutes }, subnet.revision)
      return
    } catch (error) {
      if (!isRefusal(error, 'stale_revision')) throw error
      await backOff(ctx, attempt, error)
    }
  }
}
