import { expect, test } from 'vitest'
import { ports } from '../../../../core/network/model.ts'
import { MAX_INACTIVE_BINDINGS } from '../../../../core/network/ports/bindings/bindings.ts'
import { on, openSite } from './site.ts'

async function portsOn(world, host: string) {
  const ids = []
  for await (const { data } of ports.by(world.admin, 'host', host)) ids.push(data.id)
  return ids
}

test('a migration binds the target, which plugs the port before it takes over', async () => {
  const { bindings, tryBindings, report, say, show, admin, port, world } = await openSite()
  await report('a2', { vif_type: 'tap' })
  await say('a1', 'ACTIVE')
  const created = await bindings('POST', '', { host: 'a2', vnic_type: 'normal', profile: { a: 1 } })
  expect([created.status, created.body.binding]).toEqual([
    201,
    {
      host: 'a2',
      status: 'INACTIVE',
      vnic_type: 'normal',
      profile: { a: 1 },
      vif_type: 'tap',
      vif_details: { connectivity: 'l2', mac_address: `fe${port.mac_address.slice(2)}` },
    },
  ])
  expect(await portsOn(world, 'a2')).toEqual([port.id])
  expect(await admin.read('ports?binding:host_id=a2')).toEqual([])
  await say('a2', 'DOWN', 'no tap yet')
  expect(await show()).toMatchObject({ ...on('a1'), status: 'ACTIVE', 'binding:vif_type': 'ovs' })
  await say('a2', 'ACTIVE')

  const active = { ...created.body.binding, status: 'ACTIVE' }
  expect((await bindings('PUT', '/a2/activate')).body).toEqual({ ...active, binding: active })
  await say('a1', 'DOWN')
  expect(await show()).toMatchObject({
    ...on('a2'),
    status: 'ACTIVE',
    fixed_ips: port.fixed_ips,
    'binding:profile': { a: 1 },
    'binding:vif_type': 'tap',
  })
  expect((await bindings('GET', '?status=INACTIVE')).body.bindings).toMatchObject([{ host: 'a1', vif_type: 'ovs' }])
  expect((await bindings('GET', '?limit=1&marker=a1&fields=host')).body.bindings).toEqual([{ host: 'a2' }])
  expect(await tryBindings('DELETE', '/a1')).toBe('204')
  expect(await portsOn(world, 'a1')).toEqual([])
})

test('a target that cannot take the port is refused, and nothing changes', async () => {
  const { tryBindings, report, show, port } = await openSite()
  await report('a2', { vnic_types: ['baremetal'] })
  expect(await tryBindings('POST', '', { host: 'b1' })).toBe('409 HostNotCompatibleWithFixedIps')
  expect(await tryBindings('POST', '', { host: 'stranger' })).toBe('409 HostNotConnectedToAnySegment')
  expect(await tryBindings('POST', '', { host: 'a2' })).toBe('409 PortBindingError')
  expect(await tryBindings('POST', '', { host: 'a1' })).toBe('409 PortBindingAlreadyExists')
  expect(await tryBindings('PUT', '/a1/activate')).toBe('409 PortBindingAlreadyActive')
  expect(await tryBindings('PUT', '/a1', { host: 'a2' })).toBe('400 HTTPBadRequest')
  for (const binding of [{}, { host: '' }, { host: 'a2', status: 'ACTIVE' }]) {
    expect(await tryBindings('POST', '', binding)).toMatch(/^400/)
  }
  for (const call of [
    ['GET', '/a2'],
    ['PUT', '/a2', {}],
    ['PUT', '/a2/activate'],
    ['DELETE', '/a2'],
  ] as const) {
    expect(await tryBindings(...call)).toBe('404 PortBindingNotFound')
  }
  expect(await show()).toEqual(port)
})

test("activation goes by the target's latest report, and a port that it has not plugged is DOWN", async () => {
  const { tryBindings, report, say, show } = await openSite()
  await say('a1', 'ACTIVE')
  await tryBindings('POST', '', { host: 'a2' })
  await report('a2', { bridge_mappings: { rack2: 'br-ex' } })
  expect(await tryBindings('PUT', '/a2/activate')).toBe('409 HostNotCompatibleWithFixedIps')
  await report('a2', { bridge_mappings: { rack1: 'br-ex' } })
  await tryBindings('PUT', '/a2/activate')
  expect(await show()).toMatchObject({ ...on('a2'), status: 'DOWN' })
  await tryBindings('PUT', '/a1/activate')
  expect(await show()).toMatchObject({ ...on('a1'), status: 'ACTIVE' })
})

test('an update of the host takes over its inactive binding, and unbinding drops them all', async () => {
  const { bindings, admin, say, port } = await openSite()
  await bindings('POST', '', { host: 'a2' })
  await say('a2', 'ACTIVE')
  expect((await admin.update('port', port.id, on('a2'))).status).toBe('ACTIVE')
  expect((await bindings('GET')).body.bindings).toMatchObject([{ host: 'a2', status: 'ACTIVE' }])
  await bindings('POST', '', { host: 'a1' })
  await admin.update('port', port.id, on(null))
  expect((await bindings('GET')).body.bindings).toEqual([])
  for (const host of ['a1', 'a2']) await bindings('POST', '', { host })
  await bindings('DELETE', '/a1')
  await admin.update('port', port.id, { ...on(null), mac_address: null })
  expect((await bindings('GET')).body.bindings).toEqual([])
})

test('an inactive binding holds the addresses to its rack, and the MAC and the segment in place', async () => {
  const { bindings, admin, report, show, port, b } = await openSite()
  await report('a1', { bridge_mappings: { rack1: 'br1', rack2: 'br2' } })
  await bindings('POST', '', { host: 'a2' })
  const moved = { fixed_ips: [{ subnet_id: b.id }] }
  expect(await admin.tryUpdate('port', port.id, moved)).toBe('409 HostNotCompatibleWithFixedIps')
  await bindings('DELETE', '/a1')
  expect(await show()).toMatchObject({ ...on(''), 'binding:vif_type': 'unbound' })
  expect(await admin.tryUpdate('port', port.id, { mac_address: null })).toBe('409 PortBound')
  expect(await admin.tryUpdate('segment', port.segment_id, { segmentation_id: 11 })).not.toBe('200')
  await bindings('PUT', '/a2/activate')
  expect((await bindings('GET')).body.bindings).toMatchObject([{ host: 'a2', status: 'ACTIVE' }])
})

test('the first binding of a deferred port is active, and gives it an address of that rack', async () => {
  const { admin, newPort, show, b } = await openSite()
  const { id } = await newPort({})
  const { body } = await admin.send('POST', `ports/${id}/bindings`, { binding: { host: 'b1' } })
  expect(body.binding.status).toBe('ACTIVE')
  expect((await show(id)).fixed_ips).toMatchObject([{ subnet_id: b.id }])
})

test("updating a binding takes up the host's new VIF type", async () => {
  const { bindings, report, say, show } = await openSite()
  await say('a1', 'ACTIVE')
  await bindings('PUT', '/a1', { profile: { a: 1 } })
  expect(await show()).toMatchObject({ status: 'ACTIVE', 'binding:profile': { a: 1 } })
  await report('a1', { vif_type: 'tap' })
  await bindings('PUT', '/a1', {})
  expect(await show()).toMatchObject({ status: 'DOWN', 'binding:vif_type': 'tap', 'binding:profile': { a: 1 } })
})

test("only an instance's port has further bindings, and only so many", async () => {
  const { tryBindings, admin, report, port } = await openSite()
  for (let n = 0; n <= MAX_INACTIVE_BINDINGS; n++) {
    await report(`c${n}`, { bridge_mappings: { rack1: 'br-ex' } })
    expect(await tryBindings('POST', '', { host: `c${n}` })).toBe(n < MAX_INACTIVE_BINDINGS ? '201' : '409 Conflict')
  }
  await admin.update('port', port.id, { device_owner: 'manila:share' })
  expect(await tryBindings('POST', '', { host: 'a2' })).toBe('400 HTTPBadRequest')
  expect(await tryBindings('DELETE', '/c0')).toBe('204')
})
