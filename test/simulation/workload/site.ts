import type { BerthEvent } from '../../../contract/events/event.ts'
import { reportHost } from '../../../core/hosts/reports.ts'
import { createProject } from '../../../core/identity/projects.ts'
import { createNetwork } from '../../../core/network/networks.ts'
import { createSubnetPool } from '../../../core/network/pools/pools.ts'
import { createSubnet } from '../../../core/network/subnets/subnets.ts'
import { applyConfigFile } from '../../../core/platform/config/apply.ts'
import type { Caller, Context } from '../../../core/platform/context.ts'
import { readFeed } from '../../../core/platform/events/feed.ts'
import { ensureDefaultGroup } from '../../../core/security/groups/default.ts'
import { createFloatingPool } from '../../../core/services/floating/pools.ts'
import { createBuiltInNetwork, flatDhcp } from '../../../core/services/plugins/built-in.ts'
import { SNAPSHOT_FLAGS } from '../../../core/share/specs/model.ts'
import { createShareType } from '../../../core/share/types/types.ts'
import type { Dice } from '../dice.ts'
import type { Asked, Seen } from '../history.ts'

export const ADMIN: Caller = { userId: 'admin', projectId: 'ad'.repeat(16), roles: ['admin', 'member', 'reader'] }
/** The projects that get quotas. */
export const PROJECTS = ['aa'.repeat(16), 'bb'.repeat(16)]
/** The project that owns nothing but ports, and uses what is shared with it. */
export const GUEST = 'cc'.repeat(16)
export const RACKS = ['rack1', 'rack2', 'rack3']
export const HOSTS = ['h1', 'h2', 'h3', 'h4']
/** The default quota of shares. */
export const SHARE_GIGABYTES = 7
/** How many subnets fit in the subnet pool. */
export const POOL_BLOCKS = 4

export interface Request extends Asked {
  /** By default an admin asks. */
  readonly byTenant?: boolean
  run(ctx: Context): Promise<Seen[] | undefined>
}

/** One kind of request. Its plan is missing when the site has nothing to apply it to. */
export interface Move {
  readonly weight: number
  plan(site: Site, dice: Dice): Request | undefined
}

/** What clients have heard of. It lags, so they also ask for what is gone. Everything is small, so that they collide. */
export class Site {
  poolId = ''
  floatingPoolId = ''
  /** A network that only policies open to the guest. */
  privateId = ''
  /** Who does the work on shares and network services. */
  tenant: Caller = ADMIN
  readonly events: BerthEvent[] = []
  cursor: string | undefined
  readonly #known = new Map<string, Map<string, Seen>>()
  #names = 0

  name() {
    return `n${++this.#names}`
  }

  all(kind: string) {
    return [...(this.#known.get(kind)?.values() ?? [])]
  }

  /** Remembers resources from an answer, and says how they looked. */
  learn(kind: string, ...resources): Seen[] {
    const known = this.#known.get(kind) ?? new Map()
    this.#known.set(kind, known)
    for (const resource of resources) known.set(resource.id, resource)
    return resources.map((resource) => seen(kind, resource))
  }

  /** Forgets a resource if a call finds it gone. */
  async finding<T>(kind: string, id: string, call: Promise<T>): Promise<T> {
    try {
      return await call
    } catch (error) {
      if (error.code === `${kind}_not_found`) this.#known.get(kind)?.delete(id)
      throw error
    }
  }

  /** Forgets a resource once a call has deleted it. */
  async forgetting(kind: string, id: string, call: Promise<unknown>): Promise<undefined> {
    await this.finding(kind, id, call)
    this.#known.get(kind)?.delete(id)
  }

  /** Reads on in the feed, and answers whether there is more. */
  async follow(ctx: Context, limit: number) {
    const { events, next, more } = await readFeed<BerthEvent>(ctx, { after: this.cursor, limit })
    this.events.push(...events)
    this.cursor = next
    return more
  }
}

/** A move on some resource of a kind. */
export function on(
  kind: string,
  weight: number,
  plan: (resource, site: Site, dice: Dice) => Request | undefined,
): Move {
  return {
    weight,
    plan(site, dice) {
      // Often one of the newest, which others are working on too.
      const known = site.all(kind).filter(({ lasting }) => !lasting)
      const resource = dice.pick(dice.chance(0.4) ? known.slice(-2) : known)
      return resource && plan(resource, site, dice)
    },
  }
}

export function deleting(
  kind: string,
  weight: number,
  remove: (ctx: Context, id: string) => Promise<unknown>,
  asked: Asked & Pick<Request, 'byTenant'> = {},
): Move {
  return on(kind, weight, ({ id, networkId }, site) => ({
    about: { network: networkId, [kind]: id },
    deletes: kind,
    ...asked,
    run: (ctx) => site.forgetting(kind, id, remove(ctx, id)),
  }))
}

export function seen(kind: string, { id, revision, fixedIps }): Seen {
  return { kind, id, revision, fixedIps }
}

const configuration = (dice: Dice) => `
[DEFAULT]
enabled_backends = alpha
default_share_type = served
soft_deleted_share_retention_time = ${dice.pick([1, 120])}
[alpha]
driver = ${dice.pick(['simulated', 'slow'])}
mode = flat_multi_svm
network_helper = front
allocations = ${1 + dice.below(2)}
capacity_gb = ${dice.pick([5, 50])}
used_gb = 2
[front]
plugin = flat
network = 192.0.2.0
netmask = 255.255.255.0
gateway = 192.0.2.1
ip_range = 192.0.2.10-192.0.2.15
[services]
default_network_service = flat_dhcp
[quotas]
gigabytes = ${SHARE_GIGABYTES}
[allocation]
rest_seconds = ${dice.pick([0, 5, 300])}
`

/** A routed network over three racks, a plain one, hosts, a subnet pool, floating addresses and a share back end. */
export async function buildSite(ctx: Context, dice: Dice): Promise<Site> {
  const site = new Site()
  await applyConfigFile(ctx, configuration(dice))
  const project = await createProject(ctx, { name: 'tenant' })
  site.tenant = { userId: 'tenant', projectId: project.id, roles: ['member', 'reader'] }
  for (const [n, rack] of RACKS.entries()) {
    await reportHost(ctx, HOSTS[n], {
      bridgeMappings: { [rack]: 'br0' },
      tunnelTypes: ['vxlan'],
      dhcp: true,
      vifType: 'tap',
    })
  }
  const racks = RACKS.map((physicalNetwork) => ({ type: 'vlan' as const, physicalNetwork, segmentationId: 10 }))
  for (const segments of [racks, undefined]) {
    const topology = await createNetwork(ctx, { shared: true, segments })
    site.learn('network', { ...topology.network, routed: segments !== undefined, lasting: true })
    for (const [n, segment] of topology.segments.entries()) {
      const block = { family: 4 as const, cidr: `10.0.${n}.0/${dice.pick([28, 28, 29])}`, dhcp: dice.chance(0.5) }
      site.learn('segment', segment)
      site.learn(
        'subnet',
        await createSubnet(ctx, { ...block, networkId: segment.networkId, segmentId: segments && segment.id }),
      )
    }
  }
  for (const id of [ADMIN.projectId, project.id, GUEST, ...PROJECTS]) await ensureDefaultGroup(ctx, id)
  site.privateId = (await createNetwork(ctx, {})).network.id
  const pool = { name: 'pool', prefixes: ['10.9.0.0/27'], defaultLength: 29, shared: true }
  site.poolId = (await createSubnetPool(ctx, pool)).id
  site.floatingPoolId = (
    await createFloatingPool(ctx, { cidr: '203.0.113.0/29', physicalNetwork: 'public' })
  ).network.id
  const network = { cidr: '10.8.0.0/28', physicalNetwork: 'rack1', vlan: 8, gatewayHost: 'h1' }
  site.learn('service_network', (await createBuiltInNetwork(ctx, flatDhcp, ADMIN.projectId, network)).served)
  await createShareType(ctx, {
    name: 'served',
    extraSpecs: {
      driver_handles_share_servers: 'True',
      ...Object.fromEntries(SNAPSHOT_FLAGS.map((flag) => [flag, 'True'])),
    },
  })
  return site
}
