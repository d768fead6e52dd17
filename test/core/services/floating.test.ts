import { expect, test } from 'vitest'
import { losePort } from '../../support/lost-port.ts'
import { settle } from '../../support/worker.ts'
import { openSite, refused } from './site.ts'

async function start() {
  const site = await openSite()
  const own = await site.project('aa', 'flat_dhcp')
  const network_id = await own.addNetwork({ gateway_host: 'h1' })
  const { floatingPools } = site.admin.of('flat_dhcp')
  const pool = await floatingPools.create({ cidr: '203.0.113.0/30', physical_network: 'public' })
  const nat = async () => (await site.admin.plumbing('h1')).segments[0].gateway.floating
  return { ...site, own, network_id, pool, floatingPools, nat, vnic: await own.vnics.create({ network_id }) }
}

test("a floating address follows its VNIC in the gateway host's NAT", async () => {
  const { own, vnic, network_id, nat, traces } = await start()
  const { id, address } = await own.floatingIps.create({ vnic_id: vnic.id })
  expect(await nat()).toEqual([{ address: '203.0.113.2', fixed_address: vnic.addresses[0], bridge: 'br-ex' }])
  const other = await own.vnics.create({ network_id })
  await own.floatingIps.update(id, { vnic_id: other.id })
  expect(await nat()).toMatchObject([{ address, fixed_address: other.addresses[0] }])
  await own.vnics.delete(other.id)
  expect([await nat(), await own.floatingIps.get(id)]).toMatchObject([[], { address, vnic_id: null }])
  await own.floatingIps.update(id, { vnic_id: vnic.id })
  await own.floatingIps.delete(id)
  expect([await nat(), await traces(id)]).toEqual([[], []])
  expect((await own.floatingIps.create({})).address).toBe(address)
})

test('pools are tried in turn, and one with addresses out is kept', async () => {
  const { own, pool, floatingPools, admin } = await start()
  await own.floatingIps.create({})
  await refused(own.floatingIps.create({}), 409, 'no_floating_pool')
  const second = await floatingPools.create({ cidr: '198.51.100.0/24', physical_network: 'public', vlan: 9 })
  expect((await own.floatingIps.create({})).pool_id).toBe(second.id)
  const chosen = { project_id: 'aa', address: '198.51.100.77' }
  expect(await admin.of('flat_dhcp').floatingIps.create(chosen)).toMatchObject(chosen)
  await refused(own.floatingIps.create({ address: '198.51.100.78' }), 403, 'forbidden')
  await refused(own.floatingIps.create({ pool_id: 'none' }), 404, 'floating_pool_not_found')
  await refused(floatingPools.delete(pool.id), 409, 'network_in_use')
})

test("a floating address points only at a plugged VNIC of its project's that has no other", async () => {
  const { own, vnic, project, floatingPools } = await start()
  await floatingPools.create({ cidr: '198.51.100.0/24', physical_network: 'other' })
  const [first, second] = [await own.floatingIps.create({}), await own.floatingIps.create({})]
  const stranger = await project('bb', 'flat_dhcp')
  await refused(stranger.floatingIps.create({ vnic_id: vnic.id }), 404, 'vnic_not_found')
  await refused(stranger.floatingIps.delete(first.id), 404, 'floating_ip_not_found')
  await refused(own.floatingIps.update(first.id, { vnic_id: (await own.vnics.create({})).id }), 409, 'vnic_unplugged')
  const race = await Promise.allSettled(
    [first, second].map(({ id }) => own.floatingIps.update(id, { vnic_id: vnic.id })),
  )
  expect(race.map((each) => each.reason?.code ?? 'ok').sort()).toEqual(['floating_ip_in_use', 'ok'])
})

test.each(['its own', "its VNIC's"])('NAT ends when %s port is lost', async (whose) => {
  const { own, vnic, nat, world, traces } = await start()
  const { id } = await own.floatingIps.create({ vnic_id: vnic.id })
  const gone = whose === 'its own' ? id : vnic.port_id
  await losePort(world.admin, gone)
  expect(await nat()).toEqual([])
  expect((await own.floatingIps.list()).map((each) => each.vnic_id)).toEqual(gone === id ? [] : [null])
  await settle(world)
  expect(await traces(gone)).toEqual([])
})
