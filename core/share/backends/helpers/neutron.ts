import * as v from 'valibot'
import { adminProjectIds } from '../../../identity/admins.ts'
import { users } from '../../../identity/model.ts'
import { type Described, networks } from '../../../network/model.ts'
import { subnetPools } from '../../../network/pools/model.ts'
import { getTopology } from '../../../network/topology/topology.ts'
import { listSetting } from '../../../platform/config/settings.ts'
import type { Context } from '../../../platform/context.ts'
import type { Collection } from '../../../platform/store/collection.ts'
import { shareError } from '../../errors.ts'
import { dataOf } from '../../members.ts'
import { isOutsideNeutron, neutronSettings } from '../../settings.ts'
import { type HelperPlugin, type NetworkHelper, OptionError } from './helper.ts'
import { outsideNeutron } from './outside-neutron.ts'
import { placeAnywhere, placeFor, tenantPlace } from './reach.ts'
import { joinServiceNetwork, leaveServiceNetwork, requireJoinable } from './service-network.ts'

const Options = v.strictObject({
  network: v.optional(v.string()),
  subnet: v.optional(v.string()),
  subnet_pool: v.optional(listSetting),
})

const MANILA_CLASSES = ['Network', 'BindNetwork', 'SingleNetwork', 'BindSingleNetwork']

/** The tenant's network, one that an admin names, or service networks made on demand. The first two may be another Neutron's. */
export const neutron: HelperPlugin = {
  plugin: 'network-helper',
  name: 'neutron',
  aliases: MANILA_CLASSES.map((name) => `manila.network.neutron.neutron_network_plugin.Neutron${name}Plugin`),
  open(text, _section, others) {
    const { network, subnet, subnet_pool: pools } = v.parse(Options, text)
    if (network && pools) throw new OptionError('subnet_pool', 'cannot be combined with network. Keep one of them')
    if (subnet && !network) throw new OptionError('subnet', 'needs network')
    const fixed = { network: network ?? '', subnet: subnet ?? '', subnet_pool: pools ? 'set' : '' }
    const login = v.parse(neutronSettings.schema, others?.neutron ?? {})
    if (isOutsideNeutron(login)) {
      if (pools)
        throw new OptionError('subnet_pool', "makes networks of Berth's own, so it cannot be used with [neutron]")
      return { fixed, ...outsideNeutron(login, network, subnet) }
    }
    if (network) return { fixed, ...onOneNetwork(network, subnet) }
    return { fixed, ...(pools ? onServiceNetworks(pools) : onTenantNetworks) }
  },
}

const onTenantNetworks: NetworkHelper = { modes: ['managed_multi_svm'], needsSubnetIds: true, locate: tenantPlace }

function onOneNetwork(network: string, subnet: string | undefined): NetworkHelper {
  return {
    modes: ['flat_multi_svm'],
    async locate(ctx, { host }) {
      const topology = await getTopology(ctx, (await configured(ctx, networks, network)).id)
      if (!subnet) return placeAnywhere(ctx, host, topology)
      const named = topology.subnets.filter(({ id, name }) => id === subnet || name === subnet)
      return placeFor(ctx, host, topology, named)
    },
  }
}

function onServiceNetworks(poolNames: readonly string[]): NetworkHelper {
  return {
    modes: ['managed_multi_svm'],
    needsSubnetIds: true,
    async locate(ctx, request) {
      const tenant = await tenantPlace(ctx, request)
      requireJoinable(request, tenant)
      const pools = await Promise.all(poolNames.map((name) => configured(ctx, subnetPools, name)))
      const pool = pools.find(({ family }) => family === tenant.named.family)
      if (!pool) {
        const message = `The back end has no IPv${tenant.named.family} subnet pool. An admin can add one to subnet_pool.`
        throw shareError('network_unusable', message)
      }
      return request.dryRun ? undefined : joinServiceNetwork(ctx, request, tenant.named.id, pool)
    },
    release: leaveServiceNetwork,
  }
}

/**
 * Finds a resource that the configuration names. Any project can use any name, and must not attract other projects'
 * servers that way. So a name matches only shared resources, which only admins make, and those of a project with an
 * admin.
 */
async function configured<T extends Described & { readonly shared: boolean }, I extends string>(
  ctx: Context,
  collection: Collection<T, I | 'name'>,
  nameOrId: string,
): Promise<T> {
  const exact = await collection.get(ctx, nameOrId)
  if (exact) return exact.data
  const named = await dataOf(collection.by(ctx, 'name', nameOrId))
  const admins = named.every(({ shared }) => shared) ? [] : await dataOf(users.by(ctx, 'role', 'admin'))
  const trusted = admins.flatMap(adminProjectIds)
  const [match, other] = named.filter(({ shared, projectId }) => shared || trusted.includes(projectId))
  if (match && !other) return match
  const what = `${collection.kind.replace('_', ' ')} named ${nameOrId}`
  const cause = match ? `There is more than one ${what}` : `No admin has made a ${what}`
  throw shareError('network_unusable', `${cause}, which the back end needs. An admin can configure one by its id.`)
}
