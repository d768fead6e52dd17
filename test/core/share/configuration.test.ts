import { expect, test, vi } from 'vitest'
import { networks, segments, subnets } from '../../../core/network/model.ts'
import { createNetwork, deleteNetwork } from '../../../core/network/networks.ts'
import { configRow } from '../../../core/platform/config/settings.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { simulated } from '../../../core/share/backends/drivers/simulated.ts'
import { flatNetworkId } from '../../../core/share/backends/helpers/flat/flat.ts'
import { dataOf } from '../../../core/share/members.ts'
import { createShareNetwork } from '../../../core/share/networks/networks.ts'
import { openApi } from '../../support/api.ts'
import { plainNetwork, routedNetwork } from '../../support/network.ts'
import {
  createServicePools,
  createSite,
  FRONT,
  flatBackend,
  idsOf,
  managedBackend,
  OTHER_PROJECT,
  SERVICE,
} from '../../support/shares.ts'
import { sweep } from '../../support/worker.ts'

const onVni = (id) => ({ ...FRONT, network_type: 'vxlan', segmentation_id: id })
const takeVni = ({ world }, id) => createNetwork(world.admin, { segments: [{ type: 'vxlan', segmentationId: id }] })

test("a flat helper's id is claimed when the file is applied, and again by the sweep", async () => {
  const site = await createSite({ alpha: flatBackend(), front: onVni(7) })
  await expect(takeVni(site, 7)).rejects.toMatchObject({ code: 'tunnel_id_in_use' })
  await deleteNetwork(site.world.admin, flatNetworkId('front'))
  await sweep(site.world)
  await expect(takeVni(site, 7)).rejects.toMatchObject({ code: 'tunnel_id_in_use' })

  await site.apply({ alpha: flatBackend({ network_helper: 'renamed' }), renamed: onVni(7) })
  expect(await dataOf(segments.all(site.world.admin))).toMatchObject([{ networkId: flatNetworkId('renamed') }])
})

test("a flat helper's id that another network holds is refused", async () => {
  const site = await createSite({})
  const { network } = await takeVni(site, 7)
  await expect(site.apply({ alpha: flatBackend(), front: onVni(7) })).rejects.toThrow(
    `[front] segmentation_id: 7 is in use by network ${network.id}`,
  )
})

test.each([0, 1.5, undefined])('a driver that asks for %s allocations serves no multi mode', async (allocations) => {
  const open = (options) => {
    const driver = simulated.open(options)
    return { ...driver, abilities: { ...driver.abilities, allocations } }
  }
  const site = await createSite({ alpha: { driver: 'acme', mode: 'single_svm' } }, [
    { ...simulated, name: 'acme', open },
  ])
  await expect(site.apply({ alpha: flatBackend({ driver: 'acme' }) })).rejects.toThrow(
    `[alpha] driver: the acme driver asks for ${allocations} allocations`,
  )
})

test("a back end that cannot be opened fails its host's feed, and keeps its place and its segment", async () => {
  const open = vi.fn(simulated.open)
  const config = {
    alpha: flatBackend({ driver: 'acme', host: 'h1' }),
    idle: flatBackend({ driver: 'acme', host: 'h2', network_helper: 'back', capacity_gb: 0 }),
    back: { ...onVni(7), ip_range: '192.0.2.201' },
  }
  const site = await createSite(config, [{ ...simulated, name: 'acme', open }])
  expect(await site.share(await site.network())).toMatchObject({ backend: 'alpha', status: 'available' })
  const { admin } = openApi(site.world)
  open.mockImplementation(() => {
    throw new Error('no longer supported')
  })
  // An instance opens each stored configuration once, so this stands for a restart.
  await transact(site.world.admin, async (tx) => {
    const row = await configRow(site.world.admin, { fresh: true })
    tx.replace(row, row.data)
  })

  expect((await admin.get('/v1/hosts/h1/storage')).status).toBe(503)
  expect((await admin.get('/v1/hosts/h2/storage')).status).toBe(200)
  await sweep(site.world)
  expect(await dataOf(networks.all(site.world.admin))).toHaveLength(2)
  await expect(site.apply({})).rejects.toThrow('leaves out alpha')
  await expect(site.apply({ alpha: flatBackend({ host: 'h3' }) })).rejects.toThrow('[alpha] host: must stay h1')
  await site.apply({ alpha: flatBackend({ host: 'h1' }) })
  expect((await admin.get('/v1/hosts/h1/storage')).status).toBe(200)
})

test("a service network writes no route into another project's shared network", async () => {
  const site = await createSite({ alpha: managedBackend(), front: SERVICE })
  await createServicePools(site.world.admin)
  const { subnet } = await plainNetwork(site.world.admin, '10.1.0.0/24', {}, { shared: true, projectId: OTHER_PROJECT })
  const share = await site.share(await site.network(idsOf(subnet)))
  expect((await site.messages(share))[0].text).toContain('belongs to another project')
  expect((await subnets.require(site.world.admin, subnet.id)).data.hostRoutes).toEqual([])
})

test("a service network is refused for a subnet outside the back end's rack", async () => {
  const site = await createSite({ alpha: managedBackend({ host: 'h2' }), front: SERVICE })
  const { admin } = site.world
  await createServicePools(admin)
  const [far, near] = (await routedNetwork(admin, ['10.1.0.0/24', '10.2.0.0/24'])).subnets
  const shareOn = async (subnet) => site.share(await createShareNetwork(admin, { shared: true, ...idsOf(subnet) }))
  expect((await site.messages(await shareOn(far)))[0].text).toContain(`such as ${near.id}`)
  expect((await shareOn(near)).status).toBe('available')
})
