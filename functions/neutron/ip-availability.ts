import { type Availability, availability } from '../../contract/neutron/ip-availability.ts'
import { prefix } from '../../core/ip/prefix.ts'
import { sizeOf } from '../../core/ip/range.ts'
import { type Inventory, inventories } from '../../core/network/allocation/inventory.ts'
import type { Subnet } from '../../core/network/model.ts'
import { listNetworks } from '../../core/network/networks.ts'
import { getTopology, type Topology } from '../../core/network/topology/topology.ts'
import { isAdmin, requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { mapped } from '../http/page.ts'
import { narrowing } from './filters.ts'
import { serveResource } from './resource.ts'

type Counts = Record<'total_ips' | 'used_ips' | 'resting_ips', bigint>

/** Its addresses are counted once, and only if they are shown. */
interface Counted extends Availability {
  counts(): Promise<Counts[]>
}

function availabilityOf(ctx: Context, topology: Topology, query?: URLSearchParams): Counted {
  const families = query?.getAll('ip_version') ?? []
  const subnets = topology.subnets.filter(({ family }) => families.length === 0 || families.includes(String(family)))
  let counted: Promise<Counts[]> | undefined
  const count = async (): Promise<Counts[]> => {
    const found = await inventories(ctx, topology, subnets)
    return subnets.map((subnet) => countsOf(subnet, found.get(subnet.id)))
  }
  return { ...topology.network, subnets, counts: () => (counted ??= count()) }
}

/** A subnet without pools counts as its whole CIDR, as in Neutron. */
function countsOf({ pools, cidr }: Subnet, { total = 0n, used = 0n, resting = 0n }: Partial<Inventory> = {}): Counts {
  return { total_ips: pools.length > 0 ? total : sizeOf(prefix(cidr)), used_ips: used, resting_ips: resting }
}

const sum =
  (name: keyof Counts) =>
  async (_: Context, { counts }: Counted): Promise<bigint> =>
    (await counts()).reduce((all, each) => all + each[name], 0n)

/** For admins: to others the list is empty. */
export const availabilityEndpoints = serveResource<Counted, typeof availability.fields>(availability, {
  list(ctx, query, walk) {
    const [id, name, projectId] = ['network_id', 'network_name', 'project_id'].map((key) => narrowing(query, key))
    const found = isAdmin(ctx) ? listNetworks(ctx, { id, name, projectId }, walk) : []
    return mapped(found, (topology) => availabilityOf(ctx, topology, query))
  },
  async get(ctx, id, query) {
    requireRole(ctx, 'admin', 'Counting the addresses of a network')
    return availabilityOf(ctx, await getTopology(ctx, id), query)
  },
  load: {
    total_ips: sum('total_ips'),
    used_ips: sum('used_ips'),
    resting_ips: sum('resting_ips'),
    async subnet_ip_availability(_, { subnets, counts }) {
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
})
