import { expect, test } from 'vitest'
import { createPort, createPorts } from '../../../../core/network/ports/ports.ts'
import { deletePolicy } from '../../../../core/platform/rbac/policies.ts'
import { applyingLate, pausingAt } from '../../../support/interleaving.ts'
import { outcome } from '../../../support/network.ts'
import { member } from '../../../support/world.ts'
import { grant, ids, openSite } from './site.ts'

test('a policy opens a network to its target, and to nobody else', async () => {
  const { alice, bob, carol, network, subnet, on, expectConsistent } = await openSite()
  const policy = await alice.create('rbac_policy', grant('network', network, 'bob'))
  expect(await bob.read('networks?shared=true')).toMatchObject([{ id: network.id, shared: true }])
  expect(await alice.read(`networks/${network.id}`)).toMatchObject({ shared: false })
  expect(ids(await bob.read('subnets'))).toEqual([subnet.id])
  expect([await carol.read('networks'), await carol.read('subnets'), await bob.read('rbac-policies')]).toEqual([
    [],
    [],
    [],
  ])
  expect(await carol.tryCreate('port', on)).toBe('404 NetworkNotFound')
  expect(await bob.tryCreate('rbac_policy', grant('network', network, 'carol'))).toBe('400 InvalidInput')
  expect(await alice.tryCreate('rbac_policy', grant('network', network, 'bob'))).toBe('409 DuplicateRbacPolicy')

  const port = await bob.create('port', on)
  expect(ids(await alice.read('ports'))).toEqual([port.id])
  expect(await alice.tryDelete('rbac_policy', policy.id)).toBe('409 RbacPolicyInUse')
  expect(await alice.tryUpdate('rbac_policy', policy.id, { target_tenant: 'carol' })).toBe('409 RbacPolicyInUse')
  await bob.tryDelete('port', port.id)
  await alice.update('rbac_policy', policy.id, { target_tenant: 'carol' })
  expect([await bob.read('networks'), ids(await carol.read('networks'))]).toEqual([[], [network.id]])
  await expectConsistent()
})

test('`shared` is a policy for every project, which can go once each guest has its own', async () => {
  const { admin, alice, bob, carol, network, on, expectConsistent } = await openSite()
  await admin.update('network', network.id, { shared: true })
  const [everyone] = await admin.read(`rbac-policies?object_id=${network.id}`)
  expect(everyone).toMatchObject(grant('network', network, '*'))
  expect(await admin.read(`rbac-policies/${everyone.id}`)).toEqual(everyone)
  await bob.create('port', on)
  expect(await admin.tryDelete('rbac_policy', everyone.id)).toBe('409 RbacPolicyInUse')
  expect(await admin.tryUpdate('network', network.id, { shared: false })).toBe('409 InvalidSharedSetting')

  const own = await alice.create('rbac_policy', grant('network', network, 'bob'))
  expect(await admin.tryDelete('rbac_policy', everyone.id)).toBe('204')
  expect(await carol.read('networks')).toEqual([])
  const again = await admin.create('rbac_policy', grant('network', network, '*'))
  expect(await carol.read('networks')).toMatchObject([{ shared: true }])
  await admin.update('network', network.id, { shared: false })
  expect(ids(await admin.read('rbac-policies'))).toEqual([own.id])
  expect(await admin.tryRead(`rbac-policies/${again.id}`)).toBe('404 RbacPolicyNotFound')
  await expectConsistent()
})

test('a network that is external to a project is shown to it, and no more', async () => {
  const { alice, bob, carol, network, on } = await openSite()
  const policy = await alice.create('rbac_policy', grant('network', network, 'bob', 'access_as_external'))
  expect(await bob.read('networks')).toMatchObject([{ 'router:external': true, shared: false }])
  expect([await bob.read('subnets'), await carol.read('networks')]).toEqual([[], []])
  expect(await bob.tryCreate('port', on)).toBe('403 PolicyNotAuthorized')
  await alice.tryDelete('rbac_policy', policy.id)
  expect(await alice.read(`networks/${network.id}`)).toMatchObject({ 'router:external': false })
})

test('policies use quota, and go with their network', async () => {
  const { admin, alice, network, expectConsistent } = await openSite()
  await admin.update('quota', 'alice', { rbac_policy: 1 })
  await alice.create('rbac_policy', grant('network', network, 'bob'))
  expect(await alice.tryCreate('rbac_policy', grant('network', network, 'carol'))).toBe('409 OverQuota')
  await alice.tryDelete('network', network.id)
  expect(await alice.read('rbac-policies')).toEqual([])
  await expectConsistent()
  expect(await alice.read('quotas/alice/details')).toMatchObject({ rbac_policy: { used: 0 } })
})

test('a port that is planned under a grant is not written after its withdrawal', async () => {
  const { world, alice, network } = await openSite()
  const { id } = await alice.create('rbac_policy', grant('network', network, 'bob'))
  const slow = pausingAt(world, /TransactWrite.*"port#/, () => deletePolicy(world.admin, id))
  expect(await outcome(createPort({ ...slow, caller: member('bob') }, { networkId: network.id }))).toBe(
    'network_not_found',
  )
})

test.each([
  ['a small', 1],
  ['a large', 201],
])('on %s network, a port that the indexes do not show yet still holds its grant', async (_, others) => {
  const { world, alice, network } = await openSite()
  await createPorts(world.as(member('alice')), Array(others).fill({ networkId: network.id }))
  const { id } = await alice.create('rbac_policy', grant('network', network, 'bob'))
  const late = applyingLate(world, (pk) => /^port\.(network|project)#/.test(pk), { reads: 3 })
  await createPort(world.as(member('bob')), { networkId: network.id })
  late.stop()
  expect(await outcome(deletePolicy(world.admin, id))).toBe('policy_in_use')
})

test('a subnet pool is shared after its address scope, and stays so under a subnet', async () => {
  const { alice, bob, expectConsistent } = await openSite()
  const scope = await alice.create('address_scope', { ip_version: 4 })
  const pool = await alice.create('subnetpool', { name: 'p', prefixes: ['10.8.0.0/16'], address_scope_id: scope.id })
  expect(await alice.tryCreate('rbac_policy', grant('subnetpool', pool, 'bob'))).toBe('400 InvalidInput')
  const ofScope = await alice.create('rbac_policy', grant('address_scope', scope, 'bob'))
  const ofPool = await alice.create('rbac_policy', grant('subnetpool', pool, 'bob'))
  expect(await bob.read('subnetpools')).toMatchObject([{ id: pool.id, shared: true }])
  expect(await bob.read('address-scopes?limit=1')).toMatchObject([{ id: scope.id, shared: true }])

  const { id: network_id } = await bob.create('network')
  await bob.create('subnet', { network_id, ip_version: 4, subnetpool_id: pool.id, prefixlen: 24 })
  await bob.create('subnetpool', { name: 'q', prefixes: ['10.9.0.0/16'], address_scope_id: scope.id })
  for (const { id } of [ofScope, ofPool]) expect(await alice.tryDelete('rbac_policy', id)).toBe('409 RbacPolicyInUse')
  await bob.tryDelete('network', network_id)
  expect(await alice.tryDelete('rbac_policy', ofPool.id)).toBe('204')
  await expectConsistent()
})
