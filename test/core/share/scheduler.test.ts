import { describe, expect, test } from 'vitest'
import { collect } from '../../../core/platform/store/read.ts'
import { listPools, listServices, listZones, setServiceEnabled } from '../../../core/share/backends/pools.ts'
import {
  createShareNetwork,
  deleteShareNetwork,
  listShareNetworks,
  updateShareNetwork,
} from '../../../core/share/networks/networks.ts'
import { deleteShareSubnet } from '../../../core/share/networks/subnets.ts'
import { createShare, deleteShare } from '../../../core/share/shares/shares.ts'
import { unmetSpec } from '../../../core/share/specs/match.ts'
import { plainNetwork } from '../../support/network.ts'
import {
  createSite,
  FRONT,
  flatBackend,
  idsOf,
  managedBackend,
  OTHER_PROJECT,
  PROJECT,
  TENANTS,
} from '../../support/shares.ts'
import { member } from '../../support/world.ts'

const SINGLE = { driver: 'simulated', mode: 'single_svm', host: 'filer' }
const EVERY_MODE = {
  single: SINGLE,
  flat: flatBackend(),
  managed: managedBackend({ network_helper: 'tenants' }),
  tenants: TENANTS,
}

describe('modes', () => {
  test('single_svm makes no server, and ignores a share network', async () => {
    const site = await createSite(EVERY_MODE)
    const type = await site.type({ driver_handles_share_servers: 'false' })
    for (const network of [undefined, await site.network()]) {
      const share = await site.share(network, { type })
      expect(share).toMatchObject({
        status: 'available',
        host: 'filer@single#single',
        serverId: null,
        shareNetworkId: null,
      })
      expect(share.exportLocations[0]?.path).toMatch(/^filer:\//)
    }
    expect(await site.servers()).toEqual([])
  })

  test('flat_multi_svm ignores the ids, and makes a server for each project and share network', async () => {
    const site = await createSite()
    const own = await site.network({ neutronNetId: 'no such network', neutronSubnetId: 'no such subnet' })
    const open = await createShareNetwork(site.world.admin, { shared: true })
    const made = [
      await site.share(own),
      await site.share(own),
      await site.share(open),
      await site.share(open, {}, OTHER_PROJECT),
    ]
    expect(made.map(({ exportLocations }) => exportLocations[0]?.path.slice(0, 8))).toEqual(made.map(() => '192.0.2.'))
    expect(made[0]?.serverId).toBe(made[1]?.serverId)
    expect((await site.servers()).map(({ projectId }) => projectId).sort()).toEqual([PROJECT, PROJECT, OTHER_PROJECT])
  })

  test('driver_mode names one, and a share network without ids cannot have a managed one', async () => {
    const site = await createSite(EVERY_MODE)
    const { subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
    const [named, bare] = [await site.network(idsOf(subnet)), await site.network()]
    const type = await site.type({ driver_mode: 'managed_multi_svm' })
    expect(await site.share(named, { type })).toMatchObject({ status: 'available', backend: 'managed' })
    expect((await site.share(named, { type: await site.type({ driver_mode: 'flat_multi_svm' }) })).backend).toBe('flat')
    expect((await site.share(bare)).backend).toBe('flat')
    const refused = await site.share(bare, { type })
    expect(refused.status).toBe('error')
    expect((await site.messages(refused))[0]?.text).toContain('names no network and subnet')
  })
})

describe('public and default share networks', () => {
  test('only an admin makes one public; then all see it, and none but admins change it', async () => {
    const site = await createSite()
    const { id, subnets } = await site.network()
    await expect(site.network({ shared: true })).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(updateShareNetwork(site.as(), id, { shared: true })).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(site.share({ id }, {}, OTHER_PROJECT)).rejects.toMatchObject({ kind: 'not_found' })
    await updateShareNetwork(site.world.admin, id, { shared: true })

    const theirs = [await site.network({}, OTHER_PROJECT), await site.network({}, OTHER_PROJECT)]
    const listed = await collect(listShareNetworks(site.as(OTHER_PROJECT)))
    expect(listed.map((each) => each.id)).toEqual([id, ...theirs.map((each) => each.id)].sort())
    for (const ctx of [site.as(), site.as(OTHER_PROJECT)]) {
      await expect(updateShareNetwork(ctx, id, { name: 'mine' })).rejects.toMatchObject({ kind: 'forbidden' })
      await expect(deleteShareSubnet(ctx, id, subnets[0]?.id ?? '')).rejects.toMatchObject({ kind: 'forbidden' })
      await expect(deleteShareNetwork(ctx, id)).rejects.toMatchObject({ kind: 'forbidden' })
    }
    expect((await site.share({ id }, {}, OTHER_PROJECT)).status).toBe('available')
    await expect(updateShareNetwork(site.world.admin, id, { shared: false })).rejects.toThrow('must stay public')
  })

  test("the request's overrides the type's, which overrides the configured one", async () => {
    const site = await createSite({ alpha: flatBackend(), DEFAULT: { default_share_network: 'common' } })
    await site.network({ name: 'common' })
    await expect(site.share()).rejects.toThrow('common, does not exist or is not public')
    const common = await createShareNetwork(site.world.admin, { name: 'common', shared: true })
    const gold = await createShareNetwork(site.world.admin, { shared: true })
    const [own, type] = [await site.network(), await site.type({ default_share_network: gold.id })]
    expect(await site.share()).toMatchObject({ status: 'available', shareNetworkId: common.id })
    expect(await site.share(undefined, { type })).toMatchObject({ status: 'available', shareNetworkId: gold.id })
    expect((await site.share(own, { type })).shareNetworkId).toBe(own.id)
  })

  test('having none is refused after an unknown type or zone', async () => {
    const site = await createSite()
    await expect(site.share()).rejects.toMatchObject({ kind: 'invalid', code: 'share_network_required' })
    await expect(site.share(undefined, { type: 'nope' })).rejects.toMatchObject({ kind: 'not_found' })
    await expect(site.share(undefined, { zone: 'moon' })).rejects.toMatchObject({ kind: 'not_found' })
  })
})

describe('choosing a back end', () => {
  const ZONES = {
    alpha: flatBackend({ availability_zone: 'az1', host: 'h1' }),
    beta: flatBackend({ availability_zone: 'az2' }),
  }

  test('by the zone of the request, the type or the subnets', async () => {
    const site = await createSite(ZONES)
    const [anywhere, second] = [await site.network(), await site.network({ zone: 'az2' })]
    expect((await listZones(site.as())).map(({ name }) => name)).toEqual(['az1', 'az2', 'nova'])
    expect(await site.share(anywhere, { zone: 'az1' })).toMatchObject({ host: 'h1@alpha#alpha', zone: 'az1' })
    expect((await site.share(second)).zone).toBe('az2')
    const type = await site.type({ availability_zones: 'az2' })
    expect((await site.share(anywhere, { type })).zone).toBe('az2')
    await expect(site.share(anywhere, { type, zone: 'az1' })).rejects.toThrow('is for az2')
    await expect(site.share(second, { zone: 'az1' })).rejects.toThrow('no subnet for zone az1')
    expect(await site.messages(await site.share(anywhere, { zone: 'nova' }))).toMatchObject([{ cause: 'no_zone' }])
  })

  test('passes over one that an admin has disabled', async () => {
    const site = await createSite(ZONES)
    const network = await site.network()
    await expect(setServiceEnabled(site.as(), 'h1@alpha', false)).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(setServiceEnabled(site.world.admin, 'h2@alpha', false)).rejects.toMatchObject({ kind: 'not_found' })
    await setServiceEnabled(site.world.admin, 'h1@alpha', false)
    expect((await listServices(site.world.admin)).map(({ enabled }) => enabled)).toEqual([true, false, true])
    expect((await site.share(network)).backend).toBe('beta')
    expect((await site.messages(await site.share(network, { zone: 'az1' })))[0]?.text).toContain('disabled')
    await setServiceEnabled(site.world.admin, 'h1@alpha', true)
    expect((await site.share(network, { zone: 'az1' })).status).toBe('available')
  })

  test('capacity holds under a race, and comes back when a share is deleted', async () => {
    const site = await createSite({ single: { ...SINGLE, capacity_gb: 10 } })
    const type = await site.type({ driver_handles_share_servers: 'False' })
    const racer = () =>
      createShare(site.world.as(member(PROJECT), site.world.instance()), { protocol: 'NFS', size: 3, type })
    const made = await Promise.all((await Promise.all([1, 2, 3, 4, 5, 6].map(racer))).map(site.shareNow))
    expect(made.filter(({ status }) => status === 'available')).toHaveLength(3)
    const refused = made.find(({ status }) => status === 'error') ?? { id: '' }
    expect(await site.messages(refused)).toMatchObject([{ cause: 'no_capacity' }])
    const free = async () => (await listPools(site.world.admin))[0]?.capabilities.free_capacity_gb
    expect(await free()).toBe(1)
    for (const { id } of made) await deleteShare(site.as(), id)
    expect(await free()).toBe(10)
  })

  test('names the extra spec that nothing meets, and says when nothing is configured', async () => {
    const site = await createSite()
    const network = await site.network()
    const share = await site.share(network, { type: await site.type({ dedupe: 'True' }) })
    expect(await site.messages(share)).toMatchObject([
      { cause: 'no_capabilities', text: expect.stringMatching(/extra spec dedupe is not met\.$/) },
    ])
    await site.apply({})
    expect((await site.messages(await site.share(network)))[0]?.text).toContain('no back end is configured')
  })

  test("the admin network's export locations are for admins, and it is allocated once", async () => {
    const admin = { ...FRONT, network: '198.51.100.0', gateway: '198.51.100.1', ip_range: undefined }
    const site = await createSite({ alpha: flatBackend({ admin_network_helper: 'admin' }), admin })
    const network = await site.network()
    const share = await site.share(network)
    await site.addSubnet(network)
    const shown = (await site.shareNow(share)).exportLocations.map(({ path, adminOnly }) => [
      path.slice(0, 3),
      adminOnly,
    ])
    expect(shown).toEqual([
      ['192', false],
      ['192', false],
      ['198', true],
    ])
  })
})

test.each([
  ['name', 'GOLD', true],
  ['name', 'silver', false],
  ['capabilities:name', 'silver', false],
  ['vendor:name', 'silver', true],
  ['missing', 'x', false],
  ['constructor', '<in> function', false],
  ['nothing', 's!= x', false],
  ['thin', 'yes', true],
  ['thin', '<is> False', false],
  ['name', '<is> junk', false],
  ['free', '= 5', true],
  ['free', '== 5', false],
  ['free', '!= 5', true],
  ['name', '!= 5', false],
  ['free', '<= 9', false],
  ['free', '>= ten', false],
  ['total', '>= 1e9', true],
  ['name', 's== gold', true],
  ['name', 's< h', true],
  ['name', 's>= h', false],
  ['name', '<in> ol', true],
  ['name', '<or> silver <or> gold', true],
  ['name', '<or> silver <or> golden', false],
])('the extra spec %s = %s is met: %s', (key, value, met) => {
  const capabilities = { name: 'gold', thin: true, free: 10, total: 'infinite', nothing: null }
  expect(unmetSpec({ [key]: value }, capabilities) === undefined).toBe(met)
})
