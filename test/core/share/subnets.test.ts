import { describe, expect, test } from 'vitest'
import { listPools } from '../../../core/share/backends/pools.ts'
import { createShareNetwork, resetShareNetworkStatus } from '../../../core/share/networks/networks.ts'
import { addShareSubnet, checkShareSubnet, deleteShareSubnet } from '../../../core/share/networks/subnets.ts'
import { resetShareServerStatus, retryShareServer, setUpdateSupport } from '../../../core/share/servers/servers.ts'
import { allowAccess, denyAccess, getAccessRule } from '../../../core/share/shares/rules/rules.ts'
import { deleteShare, resetShareStatus } from '../../../core/share/shares/shares.ts'
import { createSnapshot, getSnapshot, resetSnapshotStatus } from '../../../core/share/shares/snapshots.ts'
import { type Config, createSite, FRONT, flatBackend, OTHER_PROJECT } from '../../support/shares.ts'
import { settle } from '../../support/worker.ts'

const SNAPSHOTS = { snapshot_support: 'True', mount_snapshot_support: 'True' }

async function oneServer(options: Config[string] = {}, more: Config = {}) {
  const site = await createSite({ alpha: flatBackend(options), ...more })
  const network = await site.network()
  const share = await site.share(network, { type: await site.type(SNAPSHOTS) })
  return { site, network, share, serverId: share.serverId ?? '' }
}

/** One default subnet serves both zones, so both servers are in its group. */
async function twoServers(second: Config[string], front = FRONT) {
  const config = {
    alpha: flatBackend({ availability_zone: 'az1' }),
    beta: flatBackend({ availability_zone: 'az2', ...second }),
    front,
  }
  const site = await createSite(config)
  const network = await site.network()
  return {
    site,
    config,
    network,
    good: await site.share(network, { zone: 'az1' }),
    bad: await site.share(network, { zone: 'az2' }),
  }
}

describe('a new server on several subnets', () => {
  test('is on every subnet of its zone, with as many addresses on each as its driver asks for', async () => {
    const site = await createSite({ alpha: flatBackend({ availability_zone: 'az1', allocations: 3 }) })
    const network = await site.network()
    const subnets = [await site.addSubnet(network, { zone: 'az1' }), await site.addSubnet(network, { zone: 'az1' })]
    const share = await site.share(network)
    const server = await site.serverOf(share)
    expect(server.shareSubnetIds).toEqual(subnets.map(({ id }) => id))
    expect(server.allocations.map((each) => each.shareSubnetId)).toEqual(subnets.flatMap(({ id }) => [id, id, id]))
    expect(new Set(share.exportLocations.map(({ path }) => path)).size).toBe(6)
    await site.expectSettled()
  })

  test('gives every address back when one subnet fails, and says that it is full', async () => {
    const site = await createSite({
      alpha: flatBackend({ allocations: 3 }),
      front: { ...FRONT, ip_range: '192.0.2.10-192.0.2.14' },
    })
    const network = await site.network()
    await site.addSubnet(network)
    const share = await site.share(network)
    expect(share.status).toBe('error')
    expect(await site.serverOf(share)).toMatchObject({ status: 'error', identifier: null, allocations: [] })
    expect(await site.ports()).toEqual([])
    expect(await site.messages(share)).toMatchObject([
      { cause: 'no_share_server', text: expect.stringContaining('192.0.2.0/24 is full') },
    ])
  })

  test('goes only to a back end with multiple-subnet support', async () => {
    const legacy = flatBackend({ share_server_multiple_subnet_support: false })
    const site = await createSite({ legacy })
    const network = await site.network()
    await site.addSubnet(network)
    const refused = await site.share(network)
    expect(refused).toMatchObject({ status: 'error', host: null })
    expect((await site.messages(refused))[0]?.text).toMatch(
      /No valid host: .*2 subnets.*share_server_multiple_subnet_support/,
    )
    await site.apply({ legacy, alpha: flatBackend({ capacity_gb: 5 }) })
    expect(await site.share(network)).toMatchObject({ status: 'available', backend: 'alpha' })
  })

  test('a client that knows of one subnet in a zone cannot add a second', async () => {
    const site = await createSite()
    const { id } = await site.network()
    await addShareSubnet(site.as(), id, { zone: 'nova' }, { several: false })
    for (const zone of ['nova', null]) {
      await expect(addShareSubnet(site.as(), id, { zone }, { several: false })).rejects.toMatchObject({
        kind: 'conflict',
      })
    }
  })
})

describe('the two capabilities', () => {
  test('are independent, show on pools, and can be required', async () => {
    const site = await createSite({
      wide: flatBackend({ network_allocation_update_support: false }),
      growing: flatBackend({ share_server_multiple_subnet_support: false }),
    })
    expect((await listPools(site.world.admin)).map((pool) => pool.capabilities)).toMatchObject([
      { share_server_multiple_subnet_support: true, network_allocation_update_support: false },
      { share_server_multiple_subnet_support: false, network_allocation_update_support: true },
    ])
    const network = await site.network()
    const needing = async (key: string) => site.share(network, { type: await site.type({ [key]: '<is> True' }) })
    expect((await needing('share_server_multiple_subnet_support')).backend).toBe('wide')
    expect((await needing('network_allocation_update_support')).backend).toBe('growing')
  })

  test("a server inherits update support when it is made, and its share network's is that of all its servers", async () => {
    const { site, config, network, good, bad } = await twoServers({ network_allocation_update_support: false })
    await site.apply({ ...config, beta: flatBackend({ availability_zone: 'az2' }) })
    expect([(await site.serverOf(good)).updateSupport, (await site.serverOf(bad)).updateSupport]).toEqual([true, false])
    expect((await site.networkNow(network)).updateSupport).toBe(false)
    await expect(site.addSubnet(network)).rejects.toMatchObject({ kind: 'conflict', code: 'update_unsupported' })

    await setUpdateSupport(site.world.admin, [bad.serverId ?? ''], true)
    expect((await site.networkNow(network)).updateSupport).toBe(true)
    await site.addSubnet(network)
    await setUpdateSupport(site.world.admin, [good.serverId ?? '', bad.serverId ?? ''], false)
    expect((await site.servers()).map((server) => server.updateSupport)).toEqual([false, false])
  })

  test('only an admin sets it, and an unknown server changes none', async () => {
    const { site, share, serverId } = await oneServer()
    await expect(setUpdateSupport(site.as(), [serverId], false)).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(setUpdateSupport(site.world.admin, [serverId, 'nope'], false)).rejects.toMatchObject({
      kind: 'not_found',
    })
    expect((await site.serverOf(share)).updateSupport).toBe(true)
  })
})

describe('adding a subnet under servers', () => {
  test('passes through network_change, and saves what the driver returns', async () => {
    const { site, network, share } = await oneServer()
    const snapshot = await createSnapshot(site.as(), { shareId: share.id })
    const added = await addShareSubnet(site.as(), network.id, {})
    expect(added.network.status).toBe('network_change')

    const server = await site.serverOf(share)
    const addresses = server.allocations.map(({ address }) => address)
    expect(server.shareSubnetIds).toEqual([network.subnets[0]?.id, added.subnet.id])
    expect(server.secrets.details).toMatchObject({
      addresses: addresses.join(','),
      notice: expect.stringContaining('no data'),
    })
    const { exportLocations } = await site.shareNow(share)
    expect(exportLocations.map(({ path }) => path.split(':')[0])).toEqual(addresses)
    expect(exportLocations[0]).toEqual(share.exportLocations[0])
    expect((await getSnapshot(site.as(), snapshot.id)).exportLocations).toHaveLength(2)
    expect((await site.networkNow(network)).subnets[1]?.link).toMatchObject({ cidr: '192.0.2.0/24', family: 4 })
    await site.expectSettled()
  })

  test('leaves the servers of other zones alone', async () => {
    const { site, network, share } = await oneServer({ network_allocation_update_support: false })
    expect((await addShareSubnet(site.as(), network.id, { zone: 'nova' })).network.status).toBe('active')
    expect((await site.serverOf(share)).allocations).toHaveLength(1)
    expect((await site.share(network)).serverId).not.toBe(share.serverId)
  })

  type Scene = Awaited<ReturnType<typeof oneServer>>
  test.each<[string, (scene: Scene) => Promise<unknown>]>([
    ['the share network', ({ site, network }) => resetShareNetworkStatus(site.world.admin, network.id, 'error')],
    ['a server', ({ site, serverId }) => resetShareServerStatus(site.world.admin, serverId, 'error')],
    ['a share', ({ site, share }) => resetShareStatus(site.world.admin, share.id, 'error')],
    [
      'a snapshot',
      async ({ site, share }) =>
        resetSnapshotStatus(site.world.admin, (await createSnapshot(site.as(), { shareId: share.id })).id, 'creating'),
    ],
  ])('is refused while %s is unhealthy', async (_, spoil) => {
    const scene = await oneServer()
    await spoil(scene)
    await expect(scene.site.addSubnet(scene.network)).rejects.toMatchObject({ kind: 'invalid' })
    await expect(checkShareSubnet(scene.site.as(), scene.network.id, {})).rejects.toMatchObject({ kind: 'invalid' })
    expect((await scene.site.networkNow(scene.network)).subnets).toHaveLength(1)
  })

  test.each([
    ['a driver refuses', { refuse_check: true }, FRONT, 'refuse_check'],
    ['addresses run out', {}, { ...FRONT, ip_range: '192.0.2.10-192.0.2.12' }, 'is full'],
  ])('is cancelled for all when %s', async (_, options, front, reason) => {
    const { site, network, good, bad } = await twoServers(options, front)
    const verdict = await checkShareSubnet(site.as(), network.id, {})
    expect(verdict).toMatchObject({ compatible: false, reasons: [expect.stringContaining(reason)] })
    expect(Object.values(verdict.hosts).sort()).toEqual([false, true])

    await site.addSubnet(network)
    expect((await site.networkNow(network)).subnets).toHaveLength(1)
    expect(await site.servers()).toMatchObject([1, 2].map(() => ({ status: 'active', allocations: [{}] })))
    expect([await site.shareNow(good), await site.shareNow(bad)]).toEqual([good, bad])
    expect(await site.messages(network)).toMatchObject([
      { action: 'add_subnet', text: expect.stringContaining(reason) },
    ])
    await site.expectSettled()
  })

  test('a check changes nothing', async () => {
    const { site, network } = await oneServer()
    const before = await site.world.rows()
    expect(await checkShareSubnet(site.as(), network.id, {})).toEqual({
      compatible: true,
      hosts: { 'berth@alpha': true },
      reasons: [],
    })
    expect(await site.world.rows()).toEqual(before)
  })

  test('a failed update takes down one server and its rules, and a retry brings them back', async () => {
    const { site, config, network, good, bad } = await twoServers({ fail_update: true })
    const grant = (shareId: string, to: string) => allowAccess(site.as(), { shareId }, { type: 'ip', to })
    const [kept, denied, other] = [
      await grant(bad.id, '10.0.0.1'),
      await grant(bad.id, '10.0.0.2'),
      await grant(good.id, '10.0.0.1'),
    ]
    const stateOf = async ({ id }: { id: string }) => (await getAccessRule(site.as(), id)).state
    await site.addSubnet(network)

    expect(await site.networkNow(network)).toMatchObject({ status: 'active', subnets: [{}, {}] })
    expect([(await site.serverOf(good)).status, (await site.serverOf(bad)).status]).toEqual(['active', 'error'])
    expect([await stateOf(kept), await stateOf(other)]).toEqual(['error', 'active'])
    expect(await site.shareNow(bad)).toMatchObject({
      status: 'available',
      accessRulesStatus: 'error',
      exportLocations: bad.exportLocations,
    })
    expect((await site.shareNow(good)).exportLocations).toHaveLength(2)
    await expect(grant(bad.id, '10.0.0.3')).rejects.toMatchObject({ code: 'unhealthy' })
    await denyAccess(site.as(), { shareId: bad.id }, denied.id)
    await site.expectSettled()

    const id = bad.serverId ?? ''
    await expect(retryShareServer(site.as(), id)).rejects.toMatchObject({ kind: 'forbidden' })
    expect(await retryShareServer(site.world.admin, id)).toMatchObject({ status: 'error' })
    await site.apply({ ...config, beta: flatBackend({ availability_zone: 'az2' }) })
    expect(await retryShareServer(site.world.admin, id)).toMatchObject({ status: 'active', failure: null })
    expect(await site.shareNow(bad)).toMatchObject({ accessRulesStatus: 'active', exportLocations: [{}, {}] })
    await expect(stateOf(denied)).rejects.toMatchObject({ kind: 'not_found' })
    await expect(retryShareServer(site.world.admin, id)).rejects.toMatchObject({ code: 'nothing_to_retry' })
    await site.expectSettled()
  })

  test('a share made at the same moment is refused, or ends up on the new subnet too', async () => {
    for (let lead = 0; lead < 3; lead++) {
      const { site, network } = await oneServer()
      const late = site.world.runtime.clock.sleep(lead * 3).then(() => site.addSubnet(network))
      const [made] = await Promise.allSettled([site.share(network), late])
      await settle(site.world)
      const { subnets } = await site.networkNow(network)
      if (made.status === 'fulfilled')
        expect((await site.shareNow(made.value)).exportLocations).toHaveLength(subnets.length)
      else expect(made.reason).toMatchObject({ code: 'share_network_not_active' })
      await site.expectSettled()
    }
  })

  test('works for more servers than one transaction holds, and so does deleting them', async () => {
    const site = await createSite()
    const network = await createShareNetwork(site.world.admin, { shared: true })
    const shares = []
    for (let n = 0; n < 18; n++) shares.push(await site.share(network, {}, `project-${n}`))
    const { subnet } = await addShareSubnet(site.world.admin, network.id, {})
    await settle(site.world)
    expect(await site.ports()).toHaveLength(36)
    await site.expectSettled()
    for (const { id } of shares) await deleteShare(site.world.admin, id)
    await deleteShareSubnet(site.world.admin, network.id, subnet.id)
    await settle(site.world)
    expect([await site.servers(), await site.ports()]).toEqual([[], []])
  })
})

test.each([
  [{ neutronNetId: 'net' }, 'go together'],
  [{ neutronSubnetId: 'subnet' }, 'go together'],
  [{ zone: 'moon' }, 'no availability zone moon'],
])('the subnet %j is refused', async (spec, cause) => {
  const site = await createSite()
  await expect(site.network(spec)).rejects.toThrow(cause)
  await expect(site.addSubnet(await site.network(), spec)).rejects.toThrow(cause)
})

test('another project cannot add to a share network, or check it', async () => {
  const { site, network } = await oneServer()
  await expect(addShareSubnet(site.as(OTHER_PROJECT), network.id, {})).rejects.toMatchObject({ kind: 'not_found' })
  await expect(checkShareSubnet(site.as(OTHER_PROJECT), network.id, {})).rejects.toMatchObject({ kind: 'not_found' })
})

test('deleting a subnet is refused under shares, and takes an empty server with it', async () => {
  const { site, network, share } = await oneServer()
  const { id } = await site.addSubnet(network)
  await expect(deleteShareSubnet(site.as(), network.id, id)).rejects.toMatchObject({ kind: 'conflict' })
  await deleteShare(site.as(), share.id)
  await deleteShareSubnet(site.as(), network.id, id)
  expect([await site.servers(), await site.ports()]).toEqual([[], []])
  expect(await site.networkNow(network)).toMatchObject({ hasServers: false, subnets: [{}] })
})
