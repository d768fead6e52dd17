import { describe, expect, test } from 'vitest'
import { ensureFirstAdmin } from '../../../core/identity/admins.ts'
import { findProject } from '../../../core/identity/directory.ts'
import { address } from '../../../core/ip/address.ts'
import { holds, prefix } from '../../../core/ip/prefix.ts'
import { networks, subnets } from '../../../core/network/model.ts'
import { updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { projectNetwork } from '../../../core/services/plugins/project-network.ts'
import type { HelperPlugin } from '../../../core/share/backends/helpers/helper.ts'
import { dataOf } from '../../../core/share/members.ts'
import { createShareNetwork } from '../../../core/share/networks/networks.ts'
import { checkShareSubnet } from '../../../core/share/networks/subnets.ts'
import { deleteShareServer } from '../../../core/share/servers/servers.ts'
import { deleteShare } from '../../../core/share/shares/shares.ts'
import { losePort } from '../../support/lost-port.ts'
import { addSubnet, plainNetwork, routedNetwork } from '../../support/network.ts'
import {
  type Config,
  createServicePools,
  createSite,
  FRONT,
  flatBackend,
  idsOf,
  managedBackend,
  OTHER_PROJECT,
  PROJECT,
  SERVICE,
  type Site,
  TENANTS,
} from '../../support/shares.ts'
import { storageOf } from '../../support/storage.ts'
import { settle, sweep } from '../../support/worker.ts'

/** A third party's: every server goes on one subnet, named by id. */
const pinned: HelperPlugin = {
  plugin: 'network-helper',
  name: 'pinned',
  open: ({ subnet = '' }) => ({
    modes: ['flat_multi_svm'],
    locate: async (ctx) => ({ networkId: (await subnets.require(ctx, subnet)).data.networkId, subnetIds: [subnet] }),
  }),
}
const PINNED_ID = '11111111-1111-4111-8111-111111111111'

async function retire(site: Site, share: { id: string; serverId: string | null }) {
  await deleteShare(site.world.admin, share.id)
  await deleteShareServer(site.world.admin, share.serverId ?? '')
}

describe.each<[string, Config[string], string, string]>([
  ['flat', FRONT, 'flat_multi_svm', '192.0.2.0/24'],
  [
    'flat, in IPv6',
    { plugin: 'flat', network: 'FD00:9::/64', gateway: 'fd00:9:0::1' },
    'flat_multi_svm',
    'fd00:9::/64',
  ],
  ['neutron', TENANTS, 'managed_multi_svm', '10.1.0.0/24'],
  ['neutron, on one network', { plugin: 'neutron', network: 'storage' }, 'flat_multi_svm', '10.7.0.0/24'],
  ['neutron, on service networks', SERVICE, 'managed_multi_svm', '10.254.0.0/16'],
  ['nova_network', { plugin: 'nova_network' }, 'managed_multi_svm', '10.128.0.0/12'],
  ["a module's", { plugin: 'pinned', subnet: PINNED_ID }, 'flat_multi_svm', '10.7.0.0/24'],
])('the helper contract: %s', (_, front, mode, space) => {
  test('gives each server addresses of its own with their link, takes a new subnet, and leaves no port behind', async () => {
    const site = await createSite({ alpha: flatBackend({ mode, allocations: 2 }), front }, [pinned])
    await createServicePools(site.world.admin)
    await plainNetwork(site.world.admin, '10.7.0.0/24', { id: PINNED_ID }, { name: 'storage', shared: true })
    const ids = idsOf((await plainNetwork(site.as(), '10.1.0.0/24')).subnet)
    const [one, two] = [await site.network(ids), await site.network(ids)]
    const shares = await Promise.all([site.share(one), site.share(two)])
    expect((await checkShareSubnet(site.as(), one.id, ids)).compatible).toBe(true)
    await site.addSubnet(one, ids)

    const allocations = (await site.servers()).flatMap((server) => server.allocations)
    expect(new Set(allocations.map((each) => each.address)).size).toBe(6)
    for (const { address: text, cidr, gateway, mtu, networkType, segmentationId } of allocations) {
      expect([holds(prefix(space), address(text)), holds(prefix(cidr), address(text))]).toEqual([true, true])
      expect(holds(prefix(cidr), address(gateway ?? '')) && gateway !== text).toBe(true)
      expect(mtu).toBeGreaterThanOrEqual(1280)
      expect(segmentationId === null).toBe(networkType === 'flat')
    }
    await site.expectSettled()
    for (const share of shares) await retire(site, share)
    expect((await site.ports()).filter(({ projectId }) => projectId === 'berth-share')).toEqual([])
  })

  test('refuses an option that it does not know', async () => {
    if (front.plugin === 'pinned')
      return expect(createSite({ alpha: flatBackend(), front })).rejects.toThrow('not installed')
    await expect(createSite({ alpha: flatBackend({ mode }), front: { ...front, colour: 'red' } })).rejects.toThrow(
      '[front] colour',
    )
  })
})

describe('flat', () => {
  test('follows its options while it is unused, and its network goes when its section does', async () => {
    const site = await createSite({ alpha: flatBackend(), front: { ...FRONT, ip_range: '192.0.2.1-192.0.2.2' } })
    const next = async () => site.share(await site.network())
    const first = await next()
    expect((await site.serverOf(first)).allocations).toMatchObject([{ address: '192.0.2.2', physicalNetwork: 'front' }])
    await site.apply({ alpha: flatBackend(), front: { ...FRONT, ip_range: '192.0.2.2, 192.0.2.9' } })
    const second = await next()
    expect((await site.serverOf(second)).allocations).toMatchObject([{ address: '192.0.2.9' }])

    for (const share of [first, second]) await retire(site, share)
    const moved = {
      plugin: 'flat',
      network: '10.5.0.0/24',
      gateway: '10.5.0.1',
      network_type: 'vlan',
      segmentation_id: 7,
      physical_network: 'rack',
      mtu: 1400,
    }
    await site.apply({ alpha: flatBackend(), front: moved })
    const third = await next()
    expect((await site.serverOf(third)).allocations).toMatchObject([
      { cidr: '10.5.0.0/24', networkType: 'vlan', segmentationId: 7, mtu: 1400 },
    ])
    await sweep(site.world)
    expect(await dataOf(networks.all(site.world.admin))).toHaveLength(1)
    await retire(site, third)
    await site.apply({})
    await sweep(site.world)
    expect(await dataOf(networks.all(site.world.admin))).toEqual([])
  })

  test('two sections that describe one range never hand out one address twice', async () => {
    const front = { ...FRONT, ip_range: '192.0.2.5' }
    const site = await createSite({
      alpha: flatBackend(),
      beta: flatBackend({ network_helper: 'twin' }),
      front,
      twin: front,
    })
    const made = [await site.share(await site.network()), await site.share(await site.network())]
    expect(made).toMatchObject([
      { backend: 'alpha', status: 'available' },
      { backend: 'beta', status: 'error' },
    ])
  })
})

describe('neutron', () => {
  const managedSite = (options: Config[string] = {}, front: Config[string] = TENANTS) =>
    createSite({ alpha: managedBackend(options), front })

  test('makes a share reachable in IPv4 and IPv6 at once, SLAAC included', async () => {
    const site = await managedSite()
    const { networkId, subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
    const slaac = await addSubnet(site.as(), networkId, 'fd00:1::/64', {
      dhcp: true,
      ipv6AddressMode: 'slaac',
      ipv6RaMode: 'slaac',
    })
    const network = await site.network(idsOf(subnet))
    const share = await site.share(network)
    await site.addSubnet(network, idsOf(slaac))
    const paths = (await site.shareNow(share)).exportLocations.map(({ path }) => path)
    expect(paths).toEqual([
      expect.stringMatching(/^10\.1\.0\.\d+:\//),
      expect.stringMatching(/^\[fd00:1:[\da-f:]+\]:\//),
    ])
    expect((await site.networkNow(network)).subnets.map(({ link }) => link)).toMatchObject([
      { family: 4, networkType: 'vxlan' },
      { family: 6 },
    ])
  })

  test("refuses another project's network as it does a missing one, and a verdict admits no other subnet", async () => {
    const site = await managedSite()
    const own = idsOf((await plainNetwork(site.as(), '10.1.0.0/24')).subnet)
    const foreign = idsOf((await plainNetwork(site.as(OTHER_PROJECT), '10.1.0.0/24')).subnet)
    for (const ids of [
      foreign,
      { ...own, neutronSubnetId: foreign.neutronSubnetId },
      { ...own, neutronNetId: 'gone' },
    ]) {
      const share = await site.share(await site.network(ids))
      expect((await site.messages(share))[0]?.text).toContain(
        "does not exist, or the share network's project may not use it",
      )
    }
    expect(await site.ports()).toEqual([])

    const network = await site.network(own)
    await site.share(network)
    const verdicts = [own, foreign, {}].map(
      async (ids) => (await checkShareSubnet(site.as(), network.id, ids)).compatible,
    )
    expect(await Promise.all(verdicts)).toEqual([true, false, false])
    await site.addSubnet(network, foreign)
    expect((await site.networkNow(network)).subnets).toHaveLength(1)
    await site.expectSettled()
  })

  test("a public share network lends its owner's network", async () => {
    const site = await managedSite()
    const { subnet } = await plainNetwork(site.world.admin, '10.1.0.0/24')
    expect(
      (await site.share(await createShareNetwork(site.world.admin, { shared: true, ...idsOf(subnet) }))).status,
    ).toBe('available')
  })

  test("on a routed network takes the same family from the host's own rack, and its next subnet when one is full", async () => {
    const site = await createSite({
      alpha: managedBackend({ host: 'h2' }),
      far: managedBackend({ host: 'h9', availability_zone: 'far' }),
      front: TENANTS,
    })
    const routed = await routedNetwork(site.world.admin, ['10.1.0.0/24', '10.2.0.0/30'])
    const segmentId = routed.segments[1]?.id
    await addSubnet(site.world.admin, routed.networkId, 'fd00:2::/64', { segmentId })
    await addSubnet(site.world.admin, routed.networkId, '10.3.0.0/24', { segmentId })
    const next = async (zone: string) =>
      site.share(await site.network(idsOf(routed.subnets[0] ?? { id: '', networkId: '' })), { zone })
    expect((await site.serverOf(await next('nova'))).allocations).toMatchObject([
      { address: '10.2.0.2', physicalNetwork: 'rack2', segmentId },
    ])
    expect((await site.serverOf(await next('nova'))).allocations).toMatchObject([{ cidr: '10.3.0.0/24' }])
    expect((await site.messages(await next('far')))[0]?.text).toContain("segment that the back end's host reaches")
  })

  test("a configured name finds an admin's network, and never a tenant's", async () => {
    const site = await createSite({ alpha: flatBackend(), front: { plugin: 'neutron', network: 'storage' } })
    await ensureFirstAdmin(site.world.admin, 'the-admin-password')
    await plainNetwork(site.as(OTHER_PROJECT), '10.66.0.0/24', {}, { name: 'storage' })
    const next = async () => site.share(await site.network())
    expect((await site.messages(await next()))[0]?.text).toContain('No admin has made a network named storage')
    const projectId = await findProject(site.world.admin, 'admin')
    await plainNetwork(site.world.admin, '10.7.0.0/24', {}, { name: 'storage', projectId })
    expect((await next()).exportLocations[0]?.path).toMatch(/^10\.7\./)
  })

  test('a port that is gone already does not stop its server from being deleted', async () => {
    const site = await managedSite({ allocations: 2 })
    const share = await site.share(await site.network(idsOf((await plainNetwork(site.as(), '10.1.0.0/24')).subnet)))
    await losePort(site.as(), (await site.ports())[0]?.id ?? '')
    await retire(site, share)
    expect([await site.servers(), await site.ports()]).toEqual([[], []])
  })

  test('a service network has its own segment and routes both ways, and goes with its last server', async () => {
    const site = await createSite({
      alpha: managedBackend({ availability_zone: 'az1' }),
      beta: managedBackend({ availability_zone: 'az2' }),
      front: SERVICE,
    })
    await createServicePools(site.world.admin)
    const { subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
    const theirs = { destination: '172.16.0.0/12', nexthop: '10.1.0.1' }
    await updateSubnet(site.as(), subnet.id, { hostRoutes: [theirs] })
    const routes = async () => (await subnets.require(site.as(), subnet.id)).data.hostRoutes
    const network = await site.network(idsOf(subnet))
    const [first, second] = await Promise.all([
      site.share(network, { zone: 'az1' }),
      site.share(network, { zone: 'az2' }),
    ])

    const { forwarders } = await storageOf(site.world.admin, 'berth')
    expect(forwarders).toHaveLength(1)
    const { service, tenant } = forwarders[0] ?? expect.unreachable()
    expect(service.segmentationId).not.toBe(tenant.segmentationId)
    expect(await routes()).toEqual([theirs, { destination: service.cidr, nexthop: tenant.address }])
    const wired = {
      cidr: service.cidr,
      segmentationId: service.segmentationId,
      routes: [{ destination: '10.1.0.0/24', nexthop: service.address }],
    }
    expect(await site.servers()).toMatchObject([{ allocations: [wired] }, { allocations: [wired] }])

    await retire(site, first)
    expect((await storageOf(site.world.admin, 'berth')).forwarders).toEqual(forwarders)
    await retire(site, second)
    await settle(site.world)
    expect([await routes(), await site.ports()]).toEqual([[theirs], []])
    expect(await dataOf(networks.all(site.world.admin))).toHaveLength(1)
  })

  test('a service network that cannot serve, or is not needed after all, is removed', async () => {
    const site = await managedSite({}, SERVICE)
    await createServicePools(site.world.admin)
    const clashing = await site.share(
      await site.network(idsOf((await plainNetwork(site.as(), '10.254.0.0/16')).subnet)),
    )
    expect((await site.messages(clashing))[0]?.text).toContain('overlaps the service network')
    expect(await dataOf(networks.all(site.world.admin))).toHaveLength(1)

    const { networkId, subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
    const network = await site.network(idsOf(subnet))
    await site.share(network)
    await site.apply({ alpha: managedBackend({ refuse_check: true }), front: SERVICE })
    await site.addSubnet(network, idsOf(await addSubnet(site.as(), networkId, 'fd00:1::/64')))
    expect(await dataOf(networks.all(site.world.admin))).toHaveLength(3)
    expect(await site.ports()).toHaveLength(3)
  })
})

test("nova_network puts each project's server on that project's own VLAN", async () => {
  const site = await createSite({ alpha: managedBackend(), front: { plugin: 'nova_network' } })
  const network = await createShareNetwork(site.world.admin, { shared: true })
  for (const projectId of [PROJECT, OTHER_PROJECT]) {
    const { allocations } = await site.serverOf(await site.share(network, {}, projectId))
    const { segments } = await projectNetwork(site.world.admin, projectId)
    expect(allocations).toMatchObject([{ networkType: 'vlan', segmentId: segments[0]?.id }])
  }
  expect((await site.networkNow(network)).subnets[0]?.link.cidr).toBeNull()
})
