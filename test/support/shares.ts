import { expect } from 'vitest'
import { ports } from '../../core/network/model.ts'
import { createSubnetPool } from '../../core/network/pools/pools.ts'
import { applyConfigFile } from '../../core/platform/config/apply.ts'
import type { Context } from '../../core/platform/context.ts'
import { collect } from '../../core/platform/store/read.ts'
import { SERVER_PORT_OWNER } from '../../core/share/backends/helpers/helper.ts'
import { dataOf } from '../../core/share/members.ts'
import { listMessages } from '../../core/share/messages/messages.ts'
import { shareNetworks, shareServers } from '../../core/share/model.ts'
import { createShareNetwork, getShareNetwork, type NewShareNetwork } from '../../core/share/networks/networks.ts'
import { addShareSubnet, type SubnetSpec } from '../../core/share/networks/subnets.ts'
import { getShareQuota, type QuotaTarget } from '../../core/share/quotas/quotas.ts'
import { createShare, getShare, type NewShare } from '../../core/share/shares/shares.ts'
import { SNAPSHOT_FLAGS } from '../../core/share/specs/model.ts'
import { createShareType } from '../../core/share/types/types.ts'
import { openApi } from './api.ts'
import { settle } from './worker.ts'
import { createWorld, member } from './world.ts'

export type Config = Record<string, Record<string, string | number | boolean | undefined>>

export const PROJECT = 'aa'.repeat(16)
export const OTHER_PROJECT = 'bb'.repeat(16)

export const FRONT = {
  plugin: 'flat',
  network: '192.0.2.0',
  netmask: '255.255.255.0',
  gateway: '192.0.2.1',
  ip_range: '192.0.2.10-192.0.2.200',
}

/** The extra specs of a type whose snapshots can be mounted, cloned and reverted to. */
export const EVERY_SNAPSHOT_USE = Object.fromEntries(SNAPSHOT_FLAGS.map((flag) => [flag, 'True']))

export function flatBackend(options: Config[string] = {}) {
  return { driver: 'simulated', mode: 'flat_multi_svm', network_helper: 'front', ...options }
}

/** A file with these sections, every back end among them enabled, and the helper `front` unless it is replaced. */
export function iniOf(config: Config) {
  const enabled = Object.keys(config).filter((name) => config[name]?.driver)
  const defaults = { enabled_backends: enabled.join(','), default_share_type: 'default', ...config.DEFAULT }
  return Object.entries({ front: FRONT, ...config, DEFAULT: defaults })
    .flatMap(([name, values]) => [
      `[${name}]`,
      ...Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : `${key} = ${value}`)),
    ])
    .join('\n')
}

/** Helpers for a managed back end: on tenants' own networks, and on service networks. */
export const TENANTS = { plugin: 'neutron' }
export const SERVICE = { plugin: 'neutron', subnet_pool: 'service4, service6' }

export function managedBackend(options: Config[string] = {}) {
  return flatBackend({ mode: 'managed_multi_svm', ...options })
}

export function idsOf({ id, networkId }: { id: string; networkId: string }) {
  return { neutronNetId: networkId, neutronSubnetId: id }
}

export async function createServicePools(ctx: Context) {
  await createSubnetPool(ctx, { name: 'service4', shared: true, prefixes: ['10.254.0.0/16'], defaultLength: 28 })
  await createSubnetPool(ctx, { name: 'service6', shared: true, prefixes: ['fd00:254::/48'], defaultLength: 64 })
}

export type Site = Awaited<ReturnType<typeof createSite>>

/** A world with share back ends, and short ways to use them as a member of one project. */
export async function createSite(config: Config | string = { alpha: flatBackend() }, modules: unknown[] = []) {
  const world = await createWorld({ modules })
  const apply = (next: Config | string) => applyConfigFile(world.admin, typeof next === 'string' ? next : iniOf(next))
  await apply(config)
  const as = (projectId = PROJECT) => world.as(member(projectId))
  let types = 0

  return {
    world,
    apply,
    as,
    network: (input: NewShareNetwork = {}, projectId = PROJECT) => createShareNetwork(as(projectId), input),
    /** The id of a new type, which needs a share server unless its specs say otherwise. */
    async type(specs: Record<string, string> = {}) {
      const extraSpecs = { driver_handles_share_servers: 'True', ...specs }
      return (await createShareType(world.admin, { name: `type-${types++}`, extraSpecs })).id
    },
    /** The share as it is when its request has been answered. */
    async share(network?: { id: string }, input: Partial<NewShare> = {}, projectId = PROJECT) {
      const { id } = await createShare(as(projectId), {
        protocol: 'nfs',
        size: 1,
        shareNetworkId: network?.id,
        ...input,
      })
      return getShare(world.admin, id)
    },
    /** What is charged to the project, or to one of its users or types. */
    async used(target: Partial<QuotaTarget> = {}) {
      return (await getShareQuota(world.admin, { projectId: PROJECT, ...target })).usage
    },
    async addSubnet(network: { id: string }, spec: SubnetSpec = {}) {
      return (await addShareSubnet(as(), network.id, spec)).subnet
    },
    shareNow: ({ id }: { id: string }) => getShare(world.admin, id),
    networkNow: ({ id }: { id: string }) => getShareNetwork(world.admin, id),
    async serverOf({ serverId }: { serverId: string | null }) {
      return (await shareServers.require(world.admin, serverId ?? '')).data
    },
    servers: () => dataOf(shareServers.all(world.admin)),
    ports: () => dataOf(ports.all(world.admin)),
    /** The whole feed, as text. */
    async events() {
      await settle(world)
      return (await openApi(world).admin.get('/v1/events?limit=1000')).text
    },
    messages: (resource: { id: string }) => collect(listMessages(world.admin, { resourceId: resource.id })),

    /** No work is left, nothing is changing, and the ports of servers are exactly those that servers list. */
    async expectSettled() {
      const servers = await this.servers()
      const held = (await this.ports()).filter((port) => port.deviceOwner === SERVER_PORT_OWNER).map((port) => port.id)
      expect(held.sort()).toEqual(servers.flatMap((server) => server.allocations.map(({ portId }) => portId)).sort())
      for (const server of servers) {
        expect(server).toMatchObject({ pending: null, status: expect.stringMatching(/^(active|error)$/) })
        for (const { shareSubnetId } of server.allocations)
          expect([null, ...server.shareSubnetIds]).toContain(shareSubnetId)
      }
      for (const network of await dataOf(shareNetworks.all(world.admin))) {
        expect(network).toMatchObject({ status: 'active', change: null })
      }
      const tasks = (await world.rows())
        .filter((row) => row.kind === 'task')
        .map((row) => row.data as { type: string; state: string })
      expect(tasks.filter(({ type, state }) => type.startsWith('share') && state !== 'failed')).toEqual([])
    },
  }
}
