import { describe, expect, test, vi } from 'vitest'
import { networks, subnets } from '../../../core/network/model.ts'
import { check } from '../../../core/operations/check/check.ts'
import { configRow } from '../../../core/platform/config/settings.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { simulated } from '../../../core/share/backends/drivers/simulated.ts'
import { neutron } from '../../../core/share/backends/helpers/neutron.ts'
import { leaveServiceNetwork, serviceNetworks } from '../../../core/share/backends/helpers/service-network.ts'
import { dataOf } from '../../../core/share/members.ts'
import { deleteShareServer } from '../../../core/share/servers/servers.ts'
import { deleteShare } from '../../../core/share/shares/shares.ts'
import { pausingAt } from '../../support/interleaving.ts'
import { addSubnet, plainNetwork } from '../../support/network.ts'
import { type Config, createServicePools, createSite, idsOf, managedBackend, SERVICE } from '../../support/shares.ts'
import { settle, sweep } from '../../support/worker.ts'

/** Service networks, through a helper that can go missing or fail to release, and a driver that refuses updates. */
async function brittleSite(options: Config[string] = {}) {
  const broken = { open: false, release: false }
  const checkUpdate = vi.fn()
  const helper = {
    ...neutron,
    name: 'brittle',
    open(text, section) {
      if (broken.open) throw new Error('no longer installed')
      const { release, ...rest } = neutron.open(text, section)
      return { ...rest, release: (...args) => (broken.release ? Promise.reject(new Error('bug')) : release(...args)) }
    },
  }
  const driver = { ...simulated, name: 'acme', open: (text) => ({ ...simulated.open(text), checkUpdate }) }
  const config = { alpha: managedBackend({ driver: 'acme', ...options }), front: { ...SERVICE, plugin: 'brittle' } }
  const site = await createSite(config, [helper, driver])
  const { world } = site
  await createServicePools(world.admin)
  const { networkId, subnet } = await plainNetwork(site.as(), '10.1.0.0/24')

  async function breaking(what: keyof typeof broken, state = true) {
    broken[what] = state
    // An instance opens each stored configuration once, so this stands for a restart.
    await transact(world.admin, async (tx) => {
      const row = await configRow(world.admin, { fresh: true })
      tx.replace(row, row.data)
    })
  }
  const network = await site.network(idsOf(subnet))
  const serviceCount = async () => (await dataOf(networks.all(world.admin))).length - 1
  return { site, world, network, networkId, checkUpdate, breaking, serviceCount }
}

describe.each(['open', 'release'] as const)('a subnet that is cancelled while its helper cannot %s', (what) => {
  async function cancelled() {
    const scene = await brittleSite()
    const { site, world, network, breaking } = scene
    const share = await site.share(network)
    const added = await addSubnet(site.as(), scene.networkId, '10.2.0.0/24')
    scene.checkUpdate.mockImplementation(async () => {
      await breaking(what)
      throw new Error('No.')
    })
    await site.addSubnet(network, idsOf(added))
    await sweep(world, { retries: true })
    await site.expectSettled()
    expect([(await site.networkNow(network)).subnets.length, await scene.serviceCount()]).toEqual([1, 2])
    expect(check(await world.rows())).toEqual([])
    await breaking(what, false)
    return { ...scene, share, added }
  }

  test('loses its service network, forwarder and route at the first sweep after the helper is repaired', async () => {
    const { site, world, share, added, serviceCount } = await cancelled()
    await sweep(world)
    expect([await serviceCount(), (await site.ports()).length]).toEqual([1, 3])
    expect((await subnets.require(world.admin, added.id)).data.hostRoutes).toEqual([])
    expect((await site.serverOf(share)).abandonedSubnetIds).toEqual([])
  })

  test('loses them with its server, if that goes first', async () => {
    const { site, world, share, serviceCount } = await cancelled()
    await deleteShare(site.as(), share.id)
    await deleteShareServer(world.admin, share.serverId)
    expect([await serviceCount(), await site.ports()]).toEqual([0, []])
  })
})

test('a failed set-up ends although its helper never manages to release, and deleting the server tries again', async () => {
  const { site, world, network, breaking, serviceCount } = await brittleSite({ fail_setup: true })
  await breaking('release')
  const share = await site.share(network)
  await settle(world, { retries: true })
  await site.expectSettled()
  expect((await site.shareNow(share)).status).toBe('error')
  await breaking('release', false)
  await deleteShare(site.as(), share.id)
  await deleteShareServer(world.admin, share.serverId)
  expect(await serviceCount()).toBe(0)
})

test("a slow second release leaves the record of a service network's successor alone", async () => {
  const { site, world, network } = await brittleSite()
  const share = await site.share(network)
  await deleteShare(site.as(), share.id)
  const ctx = pausingAt(world, /"port#/, async () => {
    await deleteShareServer(world.admin, share.serverId)
    await site.share(network)
  })
  await leaveServiceNetwork(ctx, share.serverId, network.subnets[0].id)
  expect(await dataOf(serviceNetworks.all(world.admin))).toMatchObject([{ closing: false }])
})
