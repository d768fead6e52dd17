import { networks } from '../../network/model.ts'
import { deleteNetwork } from '../../network/networks.ts'
import { findTopologies, getTopology, type Topology } from '../../network/topology/topology.ts'
import { requireRole } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { collect } from '../../platform/store/read.ts'
import { buildNetwork } from '../networks/create.ts'
import { type NetworkRequest, specFor } from '../networks/request.ts'
import { serviceSettings } from '../settings.ts'

// A pool of floating addresses is any external network with an IPv4 subnet, whichever API made it.

/** Oldest first, each with only its IPv4 subnets. */
export async function listFloatingPools(ctx: Context): Promise<Topology[]> {
  requireRole(ctx, 'reader', 'Listing floating pools')
  const ids = (await collect(networks.by(ctx, 'shared', 'true'))).flatMap(({ data }) => (data.external ? data.id : []))
  return [...(await findTopologies(ctx, ids)).values()]
    .map((pool) => ({ ...pool, subnets: pool.subnets.filter(({ family }) => family === 4) }))
    .filter((pool) => pool.subnets.length > 0)
    .toSorted((a, b) => a.network.createdAt - b.network.createdAt)
}

export async function createFloatingPool(
  ctx: Context,
  request: Pick<NetworkRequest, 'name' | 'gateway' | 'range' | 'physicalNetwork' | 'vlan'> & { cidr: string },
): Promise<Topology> {
  requireRole(ctx, 'admin', 'Creating a floating pool')
  const spec = specFor({ ...request, dns: [] }, await serviceSettings.read(ctx))
  return buildNetwork(ctx, ctx.caller.projectId, {
    reserve: async () => ({ ...spec, external: true }),
    finish: async (_tx, built) => built,
    read: (id) => getTopology(ctx, id),
  })
}

export async function deleteFloatingPool(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a floating pool')
  if (!(await listFloatingPools(ctx)).some(({ network }) => network.id === id)) throw notFound('floating_pool', id)
  await deleteNetwork(elevated(ctx), id)
}
