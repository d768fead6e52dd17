import { expect, test } from 'vitest'
import { ports } from '../../../core/network/model.ts'
import { type PortChange, planUpdatePort } from '../../../core/network/ports/plans.ts'
import { check } from '../../../core/operations/check/check.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { losePort } from '../../support/lost-port.ts'
import { settle } from '../../support/worker.ts'
import { openSite } from './site.ts'

async function start() {
  const site = await openSite()
  const { world } = site
  const own = await site.project('aa', 'flat_dhcp')
  const network_id = await own.addNetwork({ gateway_host: 'h1', cidr_v6: '2001:db8::/64' })
  await site.admin.of('flat_dhcp').floatingPools.create({ cidr: '203.0.113.0/24', physical_network: 'public' })
  /** Changes a port behind its holder's back, as the API once allowed. */
  const change = (id: string, fields: PortChange) =>
    transact(world.admin, async (tx) => planUpdatePort(tx, await ports.require(world.admin, id), fields))
  const damage = {
    'is deleted': (id: string) => losePort(world.admin, id),
    'loses its address': (id: string) => change(id, { fixedIps: [] }),
  }
  const faults = async () => check(await world.rows()).map(({ message }) => message)
  return { ...site, own, network_id, change, damage, faults }
}

test.each([
  ['is deleted', false],
  ['is deleted', true],
  ['loses its address', true],
])('a VNIC whose port %s is named, and can be plugged in again (changes delivered: %s)', async (how, delivered) => {
  const { world, admin, own, network_id, damage, faults } = await start()
  const { id, port_id } = await own.vnics.create({ network_id })
  await own.calls.createInstance({ vnic_ids: [id] })
  const floating = await own.floatingIps.create({ vnic_id: id })
  await admin.setUp('h1', [id])
  expect(await faults()).toEqual([])
  await damage[how](port_id)
  if (delivered) await settle(world)
  expect(await faults()).toEqual([expect.stringMatching(`VNIC ${id} .* host h1`)])

  await admin.tearDown('h1', [id])
  await own.vnics.unplug(id)
  await own.vnics.plug(id, { network_id })
  await admin.setUp('h1', [id])
  await own.floatingIps.update(floating.id, { vnic_id: id })
  await settle(world)
  const [{ gateway }] = (await admin.plumbing('h1')).segments
  expect(gateway.floating).toMatchObject([{ fixed_address: (await own.vnics.get(id)).addresses[0] }])
  expect(await faults()).toEqual([])
})

test.each(['is deleted', 'loses its address'])(
  'a floating address whose port %s is named, and can be released',
  async (how) => {
    const { own, network_id, damage, faults } = await start()
    const vnic_id = (await own.vnics.create({ network_id })).id
    const { id } = await own.floatingIps.create({ vnic_id })
    await damage[how](id)
    expect(await faults()).toEqual([expect.stringContaining(`Floating address ${id} `)])
    await own.floatingIps.delete(id)
    await own.floatingIps.create({ vnic_id })
    expect(await faults()).toEqual([])
  },
)

test("a VNIC in a user's port that was stripped and bound is named, and can be unplugged", async () => {
  const { own, change, faults } = await start()
  const port_id = (await own.ports.create({ network_id: await own.addNetwork() })).id
  const { id } = await own.vnics.create({ port_id })
  await change(port_id, { fixedIps: [], host: 'h1' })
  expect(await faults()).toEqual([expect.stringContaining(`VNIC ${id} `)])
  await own.vnics.unplug(id)
  await own.ports.delete(port_id)
  expect(await faults()).toEqual([])
})

test('a VNIC whose port never had an address is no fault', async () => {
  const { world, api, project, own, network_id, faults } = await start()
  const bare = (await own.http.post('/network/v2.0/ports', { port: { network_id, fixed_ips: [] } })).body.port
  await own.vnics.create({ port_id: bare.id })
  const wired = await project('bb', 'l2_only')
  const wire = await wired.addNetwork()
  await wired.vnics.create({ network_id: wire })
  world.advance(1000)
  const subnet = { network_id: wire, ip_version: 4, cidr: '10.9.0.0/24' }
  expect((await api.admin.post('/network/v2.0/subnets', { subnet })).status).toBe(201)
  expect(await faults()).toEqual([])
})
