import * as v from 'valibot'
import { filledText, flag, integerFrom, LARGEST_INTEGER, listOf } from '../../contract/neutron/values.ts'
import { cidr } from '../../contract/values.ts'
import type { SubnetPool } from '../../core/network/pools/model.ts'
import {
  addPrefixes,
  createSubnetPool,
  deleteSubnetPool,
  getSubnetPool,
  listSubnetPools,
  removePrefixes,
  type SubnetPoolChange,
  updateSubnetPool,
} from '../../core/network/pools/pools.ts'
import { parseValue, unwrap } from './bodies.ts'
import { answer, endpoint, type Router } from './endpoints.ts'
import { type Field, type Fields, ownedFields, searchable, type UpdateBody, writable } from './fields.ts'
import { byFlag, byNumber, ownedNarrowing } from './filters.ts'
import { type ResourceType, serveResource } from './resource.ts'

const prefixList = listOf(cidr)
const length = integerFrom(0, LARGEST_INTEGER)

/** Neutron shows prefix lengths as text. */
function lengthField(of: (pool: SubnetPool) => number): Field<SubnetPool> & Record<'create' | 'update', typeof length> {
  return { show: (pool) => String(of(pool)), ...writable(length), filter: byNumber, sort: of }
}

const fields = {
  ...ownedFields<SubnetPool>((pool) => pool),
  name: { show: (pool) => pool.name, ...writable(filledText), required: true, ...searchable },
  prefixes: { show: (pool) => pool.prefixes, ...writable(prefixList), required: true },
  ip_version: { show: (pool) => pool.family, filter: byNumber, sort: true },
  min_prefixlen: lengthField((pool) => pool.minLength),
  default_prefixlen: lengthField((pool) => pool.defaultLength),
  max_prefixlen: lengthField((pool) => pool.maxLength),
  default_quota: { show: (pool) => pool.quota, ...writable(v.nullable(length)), filter: byNumber, sort: true },
  is_default: { show: (pool) => pool.isDefault, ...writable(flag), filter: byFlag, sort: true },
  shared: { show: (pool) => pool.shared, create: flag, filter: byFlag, sort: true },
  address_scope_id: {
    show: () => null,
    ...writable(v.null('must be null, as Berth has no address scopes')),
    ...searchable,
  },
} satisfies Fields<SubnetPool>

function changeOf(body: UpdateBody<typeof fields>): SubnetPoolChange {
  return {
    name: body.name,
    description: body.description,
    prefixes: body.prefixes,
    minLength: body.min_prefixlen,
    defaultLength: body.default_prefixlen,
    maxLength: body.max_prefixlen,
    quota: body.default_quota,
    isDefault: body.is_default,
  }
}

export const subnetPoolResource: ResourceType<SubnetPool, typeof fields> = {
  name: 'subnetpool',
  collection: 'subnetpools',
  fields,
  idOf: (pool) => pool.id,
  list: (ctx, query, walk) => listSubnetPools(ctx, ownedNarrowing(query), walk),
  get: getSubnetPool,
  create(ctx, body) {
    const { name, prefixes, shared, project_id: projectId } = body
    return createSubnetPool(ctx, { ...changeOf(body), name, prefixes, shared, projectId })
  },
  update: (ctx, id, body, revision) => updateSubnetPool(ctx, id, changeOf(body), revision),
  remove: deleteSubnetPool,
  tags: { read: getSubnetPool, write: updateSubnetPool },
}

export function serveSubnetPools(router: Router): void {
  serveResource(router, subnetPoolResource)

  for (const [action, change] of Object.entries({ add_prefixes: addPrefixes, remove_prefixes: removePrefixes })) {
    endpoint(router, `/subnetpools/:id/${action}`, {
      async PUT({ ctx, id, body, revision }) {
        const cidrs = parseValue('prefixes', prefixList, unwrap(await body(), 'prefixes'))
        return answer({ prefixes: (await change(ctx, id, cidrs, revision())).prefixes })
      },
    })
  }
}
