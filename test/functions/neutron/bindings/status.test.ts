import { expect, test } from 'vitest'
import { ports } from '../../../../core/network/model.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { settle } from '../../../support/worker.ts'
import { UNKNOWN_ID } from '../neutron.ts'
import { on, openSite } from './site.ts'

test("a binding takes its host's VIF type, and keeps it when the host changes", async () => {
  const { report, newPort, show, port, admin, a } = await openSite()
  expect(port).toMatchObject({ status: 'DOWN', 'binding:vif_type': 'ovs' })
  expect(port['binding:vif_details']).toEqual({ connectivity: 'l2' })
  expect((await report('a1', { vif_type: 'tap' })).body.host).toMatchObject({
    vif_type: 'tap',
    vnic_types: null,
    active_when: 'reported',
  })
  expect(await newPort({ ...on('a1'), mac_address: 'fa:16:3e:00:00:09' })).toMatchObject({
    'binding:vif_type': 'tap',
    'binding:vif_details': { mac_address: 'fe:16:3e:00:00:09' },
  })
  const high = await newPort({ ...on('a1'), mac_address: 'fe:16:3e:00:00:09' })
  expect(high['binding:vif_details'].mac_address).toBe('fa:16:3e:00:00:09')
  await admin.update('port', port.id, { ...on('a1'), fixed_ips: [{ subnet_id: a.id }] })
  expect((await show())['binding:vif_type']).toBe('ovs')
})

test('a VNIC type that the host lacks fails the binding, until it is tried again', async () => {
  const { report, newPort, admin, say, port } = await openSite()
  await report('a1', { vnic_types: ['normal', 'macvtap', 'normal'] })
  const failed = await newPort({ ...on('a1'), 'binding:vnic_type': 'direct' })
  expect(failed).toMatchObject({ 'binding:vif_type': 'binding_failed', status: 'DOWN' })
  expect(failed.status_reason).toBe('Host a1 lacks the VNIC type direct. It has: macvtap, normal.')
  expect((await say('a1', 'ACTIVE', undefined, failed.id)).body).toMatchObject({ status: 409, code: 'binding_failed' })
  await say('a1', 'ACTIVE')
  expect(await admin.update('port', port.id, { 'binding:vnic_type': 'direct' })).toMatchObject({
    'binding:vif_type': 'binding_failed',
    status: 'DOWN',
  })
  await report('a1', { vnic_types: null })
  const bound = await admin.update('port', failed.id, on('a1'))
  expect(bound['binding:vif_type']).toBe('ovs')
  expect(bound).not.toHaveProperty('status_reason')
})

test('the host says whether a port is ACTIVE, and only admins read why not', async () => {
  const { say, show, port, alice, admin, newPort } = await openSite()
  expect((await say('a1', 'ACTIVE')).body).toEqual({ port: { id: port.id, status: 'ACTIVE', reason: null } })
  await say('a1', 'ACTIVE')
  expect(await show()).toMatchObject({ status: 'ACTIVE', revision_number: port.revision_number + 1 })
  await newPort({})
  expect(await admin.read('ports?status=ACTIVE')).toMatchObject([{ id: port.id }])
  expect(await admin.read('ports?sort_key=status&sort_dir=asc')).toMatchObject([{ id: port.id }, { status: 'DOWN' }])
  await say('a1', 'DOWN', 'nft is missing')
  expect(await show()).toMatchObject({ status: 'DOWN', status_reason: 'nft is missing' })
  expect(await alice.read(`ports/${port.id}`)).not.toHaveProperty('status_reason')
  expect((await say('a1', 'DOWN', '🧨'.repeat(5000))).body.port.reason).toBe('🧨'.repeat(1024))
})

test("a host cannot tell another host's port from one that does not exist", async () => {
  const { say, show } = await openSite()
  for (const answer of [await say('a2', 'ACTIVE'), await say('a2', 'ACTIVE', undefined, UNKNOWN_ID)]) {
    expect(answer.body).toMatchObject({ status: 404, code: 'port_binding_not_found' })
  }
  expect((await show()).status).toBe('DOWN')
})

test('bad reports are refused with their cause', async () => {
  const { say, report } = await openSite()
  const answers = [
    [await say('a1', 'BUILD'), 'must be ACTIVE or DOWN'],
    [await say('a1', 'ACTIVE', 'fine'), 'only if its status is DOWN'],
    [await report('a1', { vif_type: 'binding_failed' }), 'how ports are plugged'],
    [await report('a1', { vif_type: 'Open vSwitch' }), 'in lower case'],
    [await report('a1', { vnic_types: ['sriov'] }), 'must be one of normal'],
    [await report('a1', { active_when: 'always' }), 'reported or bound'],
  ]
  for (const [{ body }, cause] of answers) {
    expect(body).toMatchObject({ status: 400, detail: expect.stringContaining(cause) })
  }
})

test.each([
  ['a move', on('a2'), 'DOWN'],
  ['unbinding', on(null), 'DOWN'],
  ['admin_state_up false', { admin_state_up: false }, 'DOWN'],
  ['the same host', on('a1'), 'ACTIVE'],
  ['a new profile', { 'binding:profile': { migrating_to: 'a2' } }, 'ACTIVE'],
  ['a new address', { fixed_ips: [{ ip_address: '10.0.1.6' }] }, 'ACTIVE'],
])('after %s an ACTIVE port is as it should be', async (_, change, status) => {
  const { say, admin, port } = await openSite()
  await say('a1', 'ACTIVE')
  expect((await admin.update('port', port.id, change)).status).toBe(status)
})

test('a port that is administratively down stays DOWN, and afterwards waits for its host', async () => {
  const { say, admin, port } = await openSite()
  await admin.update('port', port.id, { admin_state_up: false })
  expect((await say('a1', 'ACTIVE')).body.port.status).toBe('DOWN')
  expect((await admin.update('port', port.id, { admin_state_up: true })).status).toBe('DOWN')
  expect((await say('a1', 'ACTIVE')).body.port.status).toBe('ACTIVE')
})

test('a host with active_when bound makes its ports ACTIVE, old ones too', async () => {
  const { report, newPort, admin, show, world } = await openSite()
  await report('a1', { active_when: 'bound' })
  const { id, status } = await newPort(on('a1'))
  expect(status).toBe('ACTIVE')
  expect((await admin.update('port', id, { admin_state_up: false })).status).toBe('DOWN')
  expect((await admin.update('port', id, { admin_state_up: true })).status).toBe('ACTIVE')
  await settle(world)
  expect((await show()).status).toBe('ACTIVE')
})

test("a host's ports go DOWN when it is deleted or leaves their rack, but not when it is silent", async () => {
  const { report, say, show, world, api, port } = await openSite()
  const settled = () => settle(world).then(() => show())
  await say('a1', 'ACTIVE')
  world.advance(3600_000)
  await report('a1', { bridge_mappings: { rack1: 'br-new', rack9: 'br9' } })
  await report('a1', { bridge_mappings: { rack1: 'br-new' } })
  expect((await settled()).status).toBe('ACTIVE')
  await report('a1', { bridge_mappings: {} })
  expect(await settled()).toMatchObject({ status: 'DOWN', status_reason: expect.stringContaining('no longer reaches') })
  expect((await say('a1', 'ACTIVE')).status).toBe(409)
  await report('a1', { bridge_mappings: { rack1: 'br-ex' } })
  await say('a1', 'ACTIVE')
  await api.admin.delete('/v1/hosts/a1')
  expect(await settled()).toMatchObject({
    status: 'DOWN',
    status_reason: 'Host a1 has been deleted.',
    fixed_ips: port.fixed_ips,
    ...on('a1'),
  })
  await report('a1', { bridge_mappings: { rack1: 'br-ex' }, active_when: 'bound' })
  expect((await settled()).status).toBe('ACTIVE')
})

test('a port that the first release stored is bound as ovs and DOWN, until its host says more', async () => {
  const { world, port, show, say, tryBindings } = await openSite()
  const row = await ports.require(world.admin, port.id)
  const { vifType, plugged, downReason, inactiveBindings, ...old } = row.data
  await transact(world.admin, (tx) => tx.replace(row, old, { kind: 'port' }))
  expect(await show()).toEqual(port)
  await say('a1', 'ACTIVE')
  expect((await show()).status).toBe('ACTIVE')
  expect(await tryBindings('POST', '', { host: 'a2' })).toBe('201')
})
