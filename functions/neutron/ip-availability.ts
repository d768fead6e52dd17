import { prefix } from '../../core/ip/prefix.ts'
import { sizeOf } from '../../core/ip/range.ts'
import { type Inventory, inventories } from '../../core/network/allocation/inventory.ts'
import type { Network, Subnet } from '../../core/network/model.ts'
import { listNetworks } from '../../core/network/networks.ts'
import { getTopology, type Topology } from '../../core/network/topology/topology.ts'
import { isAdmin, requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { type Field, type Fields, searchable } from './fields.ts'
import { exactly, narrowing } from './filters.ts'
import type { ResourceType } from './resource.ts'

type Counts = Record<'total_ips' | 'used_ips' | 'resting_ips', bigint>

/** A network with the subnets that a query asks about. Their addresses are counted once, and only if it is shown. */
interface Availability {
  readonly network: Network
  readonly subnets: readonly Subnet[]
  counts(): Promise<Counts[]>
}

function availabilityOf(ctx: Context, topology: Topology, query?: URLSearchParams): Availability {
  const families = query?.getAll('ip_version') ?? []
  const subnets = topology.subnets.filter(({ family }) => families.length === 0 || families.includes(String(family)))
  let counted: Promise<Counts[]> | undefined
  const count = async (): Promise<Counts[]> => {
    const found = await inventories(ctx, topology, subnets)
    return subnets.map((subnet) => countsOf(subnet, found.get(subnet.id)))
  }
  return { network: topology.network, subnets, counts: () => (counted ??= count()) }
}

/** A subnet without pools counts as its whole CIDR, as in Neutron. */
function countsOf({ pools, cidr }: Subnet, { total = 0n, used = 0n, resting = 0n }: Partial<Inventory> = {}): Counts {
  return { total_ips: pools.length > 0 ? total : sizeOf(prefix(cidr)), used_ips: used, resting_ips: resting }
}

function sumField(name: keyof Counts): Field<Availability> {
  return { load: async (_ctx, { counts }) => (await counts()).reduce((sum, each) => sum + each[name], 0n) }
}

const project: Field<Availability> = { show: ({ network }) => network.projectId, filter: exactly }

const fields: Fields<Availability> = {
  id: { show: ({ network }) => network.id, hidden: true },
  network_id: { show: ({ network }) => network.id, ...searchable },
  network_name: { show: ({ network }) => network.name, filter: exactly },
  project_id: project,
  tenant_id: project,
  ip_version: { show: ({ subnets }) => subnets.map(({ family }) => family), hidden: true, filter: exactly },
  total_ips: sumField('total_ips'),
  used_ips: sumField('used_ips'),
  resting_ips: sumField('resting_ips'),
  subnet_ip_availability: {
    async load(_ctx, { subnets, counts }) {
      const all = await counts()
      return subnets.map(({ id, name, family, cidr }, n) => ({
        subnet_id: id,
        subnet_name: name,
        ip_version: family,
        cidr,
        ...all[n],
      }))
    },
  },
}

/** For admins: to others the list is empty. */
export const availabilityResource: ResourceType<Availability, typeof fields> = {
  name: 'network_ip_availability',
  collection: 'network_ip_availabilities',
  fields,
  admin: true,
  idOf: ({ network }) => network.id,
  async *list(ctx, query, walk) {
    if (!isAdmin(ctx)) return
    const [id, name, projectId] = ['network_id', 'network_name', 'project_id'].map((key) => narrowing(query, key))
    for await (const each of listNetworks(ctx, { id, name, projectId }, walk)) yield availabilityOf(ctx, each, query)
  },
  async get(ctx, id, query) {
    requireRole(ctx, 'admin', 'Counting the addresses of a network')
    return availabilityOf(ctx, await getTopology(ctx, id), query)
  },
}
