import { expect, test } from 'vitest'
import { INSTANCES_PER_CALL, VNICS_PER_CREATE } from '../../../core/services/vnics/instances.ts'
import { openSite, refused } from './site.ts'

const ID = '6f1c0d1e-6f0a-4c57-9a53-0c2d7b1e4a90'

async function start() {
  const site = await openSite()
  return { ...site, own: await site.project('aa', 'flat') }
}

test('a missing, foreign or used VNIC is refused, and the others stay free', async () => {
  const { own, project } = await start()
  const [free, used] = [await own.vnics.create({}), await own.vnics.create({})]
  const foreign = await (await project('bb', 'flat')).vnics.create({})
  await own.calls.createInstance({ id: ID.toUpperCase(), vnic_ids: [used.id] })
  const create = (...ids) => own.calls.createInstance({ vnic_ids: ids })
  await refused(create(), 400, 'invalid', /legacy call/)
  await refused(create(free.id, 'missing'), 404, 'vnic_not_found')
  await refused(create(free.id, foreign.id), 404, 'vnic_not_found')
  await refused(create(free.id, used.id), 409, 'vnic_in_use', new RegExp(ID))
  await refused(create(free.id, free.id), 400, 'invalid', /twice/)
  await refused(own.calls.createInstance({ id: ID, vnic_ids: [free.id] }), 409, 'instance_exists')
  await refused(own.calls.attach(ID, foreign.id), 404, 'vnic_not_found')
  await refused(own.vnics.delete(used.id), 409, 'vnic_in_use')
  expect(await own.vnics.get(free.id)).toEqual(free)
  expect(await own.calls.instances()).toHaveLength(1)
})

test('two VNICs on one network cannot share an instance', async () => {
  const { own } = await start()
  const network_id = await own.addNetwork()
  const ids = [(await own.vnics.create({ network_id })).id, (await own.vnics.create({ network_id })).id]
  await refused(own.calls.createInstance({ vnic_ids: ids }), 409, 'network_used_twice')
})

test('races give a VNIC one instance, and an instance one VNIC on a network', async () => {
  const { own } = await start()
  const network_id = await own.addNetwork()
  const ids = [(await own.vnics.create({})).id, (await own.vnics.create({})).id]
  const codes = async (calls) => (await Promise.allSettled(calls)).map((each) => each.reason?.code ?? 'ok').sort()
  expect(await codes(ids.map(() => own.calls.createInstance({ vnic_ids: ids })))).toEqual(['ok', 'vnic_in_use'])
  expect(await codes(ids.map((id) => own.vnics.plug(id, { network_id })))).toEqual(['network_used_twice', 'ok'])
  await own.addNetwork()
  await Promise.all([own.calls.bind(ids), own.calls.bind(ids)])
  expect(await own.ports.list()).toHaveLength(2)
})

test('an instance has any number of VNICs, which outlive it with their ports', async () => {
  const { own } = await start()
  const ids = []
  for (let n = 0; n <= VNICS_PER_CREATE; n++)
    ids.push((await own.vnics.create({ network_id: await own.addNetwork() })).id)
  const { id } = await own.calls.createInstance({ vnic_ids: ids.slice(0, -1) })
  expect((await own.calls.attach(id, ids.at(-1))).vnic_ids).toEqual(ids)
  await own.calls.detach(id, ids[0])
  await refused(own.calls.detach(id, ids[0]), 404, 'vnic_not_found')
  await own.calls.deleteInstance(id)
  await refused(own.calls.instance(id), 404, 'instance_not_found')
  const left = await own.vnics.list()
  expect(left.map((vnic) => [vnic.instance_id, vnic.addresses.length])).toEqual(ids.map(() => [null, 1]))
})

test('the legacy call gives each instance one default VNIC with its own MAC, once', async () => {
  const { own } = await start()
  const send = () => own.http.post('/v1/instances/legacy', { count: INSTANCES_PER_CALL }, { 'Idempotency-Key': 'k' })
  const { instances } = (await send()).body
  expect((await send()).body.instances).toEqual(instances)
  expect(instances.map((instance) => instance.vnic_ids.length)).toEqual(Array(INSTANCES_PER_CALL).fill(1))
  expect(new Set((await own.vnics.list()).map((vnic) => vnic.mac_address)).size).toBe(INSTANCES_PER_CALL)
  await refused(own.calls.createLegacyInstances({ count: 0 }), 400, 'invalid')

  const first = (await own.http.get('/services/v1/flat/vnics?limit=10')).body
  const rest = (await own.http.get(`/services/v1/flat/vnics?limit=10&after=${first.next}`)).body
  expect([[...first.vnics, ...rest.vnics], rest.next]).toEqual([await own.vnics.list(), null])
})

test('only an admin chooses a MAC, and no two VNICs have the same', async () => {
  const { own, admin } = await start()
  const create = (mac_address) => admin.of('flat').vnics.create({ project_id: 'aa', mac_address })
  await refused(own.vnics.create({ mac_address: '02:00:00:00:00:01' }), 403, 'forbidden')
  expect((await create('02-00-00-00-00-0A')).mac_address).toBe('02:00:00:00:00:0a')
  await refused(create('02:00:00:00:00:0a'), 409, 'vnic_mac_taken')
  await refused(create('01:00:5e:00:00:01'), 400, 'invalid', /multicast/)
})
