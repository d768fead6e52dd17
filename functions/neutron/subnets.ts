import { badRequest } from '../../contract/neutron/error.ts'
import type { Checked } from '../../contract/neutron/fields.ts'
import { spelled } from '../../contract/neutron/filters.ts'
import { subnet } from '../../contract/neutron/subnets.ts'
import { cidr } from '../../contract/values.ts'
import type { NewSubnet } from '../../core/network/subnets/create.ts'
import {
  createSubnet,
  createSubnets,
  deleteSubnet,
  getSubnet,
  listSubnets,
  updateSubnet,
} from '../../core/network/subnets/subnets.ts'
import { narrowing, ownedNarrowing } from './filters.ts'
import { serveResource } from './resource.ts'

function newSubnet({
  use_default_subnetpool: byDefault,
  prefixlen,
  ...body
}: Checked<typeof subnet.fields, 'create'>): NewSubnet {
  if (body.subnetPoolId && byDefault)
    throw badRequest('Give subnetpool_id or use_default_subnetpool, not both.', 'BadRequest')
  const [cidr, subnetPoolId] = [body.cidr ?? undefined, byDefault ? 'default' : (body.subnetPoolId ?? undefined)]
  if (cidr && prefixlen !== undefined) throw badRequest('Give cidr or prefixlen, not both.', 'BadRequest')
  if (!cidr && !subnetPoolId)
    throw badRequest('A subnet needs a cidr, or a subnet pool to take one from.', 'BadRequest')
  return { ...body, cidr, subnetPoolId, prefixLength: prefixlen, pools: body.pools?.length ? body.pools : undefined }
}

export const subnetEndpoints = serveResource(subnet, {
  list: (ctx, query, walk) =>
    listSubnets(
      ctx,
      {
        ...ownedNarrowing(query),
        networkId: narrowing(query, 'network_id'),
        cidr: narrowing(query, 'cidr')?.map((text) => spelled(cidr, text)),
      },
      walk,
    ),
  get: (ctx, id) => getSubnet(ctx, id),
  create: (ctx, body) => createSubnet(ctx, newSubnet(body)),
  createMany: (ctx, bodies) => createSubnets(ctx, bodies.map(newSubnet)),
  update: updateSubnet,
  remove: deleteSubnet,
  tags: { read: getSubnet, write: updateSubnet },
})
