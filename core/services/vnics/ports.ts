import { type Port, ports } from '../../network/model.ts'
import { createPort, deletePort, getPort } from '../../network/ports/ports.ts'
import { projectFor } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { serviceError } from '../errors.ts'
import { listOwned } from '../listing.ts'
import { serviceNetworks, vnics } from '../model.ts'
import { networkOf, networksOf } from '../networks/networks.ts'
import type { NetworkService } from '../plugin.ts'
import { noNetwork, offeredNetworks } from '../plugins/project-network.ts'

// A service's ports are the ordinary ports of its networks, under the ordinary rules.

export interface NewServicePort {
  readonly projectId?: string
  /** By default, the service's first choice for the project. */
  readonly networkId?: string
  readonly name?: string
  readonly address?: string
}

export async function createServicePort(ctx: Context, service: NetworkService, input: NewServicePort): Promise<Port> {
  const projectId = projectFor(ctx, input.projectId, 'Creating a port')
  const [found] =
    input.networkId === undefined
      ? await offeredNetworks(ctx, service, projectId)
      : [await networkOf(ctx, service.name, input.networkId, projectId)]
  if (!found) throw noNetwork(service.name, projectId)
  const fixedIps = input.address === undefined ? undefined : [{ address: input.address }]
  return createPort(ctx, { networkId: found.network.id, projectId, name: input.name, fixedIps })
}

export async function getServicePort(ctx: Context, service: NetworkService, id: string): Promise<Port> {
  const port = await getPort(ctx, id)
  if ((await serviceNetworks.get(ctx, port.networkId))?.data.service !== service.name) throw notFound('port', id)
  return port
}

export async function* listServicePorts(
  ctx: Context,
  service: NetworkService,
  projectId?: string,
  walk?: Walk,
): AsyncGenerator<Port> {
  const served = new Set((await networksOf(ctx, service.name, projectId)).map(({ network }) => network.id))
  for await (const port of listOwned(ctx, ports, projectId, walk)) if (served.has(port.networkId)) yield port
}

export async function deleteServicePort(ctx: Context, service: NetworkService, id: string): Promise<void> {
  const { revision } = await getServicePort(ctx, service, id)
  const vnic = await vnics.find(ctx, 'port', id)
  if (vnic) throw serviceError('port_in_use', `Port ${id} has VNIC ${vnic.data.id} in it. Unplug that first.`)
  await deletePort(ctx, id, revision)
}
