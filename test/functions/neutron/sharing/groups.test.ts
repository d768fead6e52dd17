import { expect, test } from 'vitest'
import { grant, ids, openSite } from './site.ts'

test('a shared security group takes the ports of its target, and cannot be withdrawn under them', async () => {
  const { alice, bob, carol, network, on, expectConsistent } = await openSite()
  await alice.create('rbac_policy', grant('network', network, 'bob'))
  const group = await alice.create('security_group', { name: 'web' })
  const inGroup = { ...on, security_groups: [group.id] }
  expect(await bob.tryCreate('port', inGroup)).toBe('404 SecurityGroupNotFound')
  const policy = await alice.create('rbac_policy', grant('security_group', group, 'bob'))
  expect(await bob.read('security-groups?name=web')).toMatchObject([{ id: group.id, shared: true }])
  expect(await carol.read('security-groups?name=web')).toEqual([])

  const port = await bob.create('port', inGroup)
  expect(await alice.tryDelete('rbac_policy', policy.id)).toBe('409 RbacPolicyInUse')
  await bob.update('port', port.id, { security_groups: [] })
  expect(await alice.tryDelete('rbac_policy', policy.id)).toBe('204')
  expect(await bob.tryCreate('port', inGroup)).toBe('404 SecurityGroupNotFound')
  await expectConsistent()
})

test('a shared address group cannot be withdrawn under a rule, and its policies go with it', async () => {
  const { admin, alice, bob, expectConsistent } = await openSite()
  const offices = await alice.create('address_group', { addresses: ['192.0.2.0/24'] })
  const policy = await alice.create('rbac_policy', grant('address_group', offices, 'bob'))
  expect(ids(await bob.read('address-groups'))).toEqual([offices.id])
  expect(await bob.tryDelete('address_group', offices.id)).toBe('404 AddressGroupNotFound')
  const security_group_id = (await bob.create('security_group')).id
  const fields = { security_group_id, direction: 'ingress', remote_address_group_id: offices.id }
  const rule = await bob.create('security_group_rule', fields)
  expect(await alice.tryDelete('rbac_policy', policy.id)).toBe('409 RbacPolicyInUse')
  await bob.tryDelete('security_group_rule', rule.id)
  expect(await alice.tryDelete('address_group', offices.id)).toBe('204')
  expect(await admin.read('rbac-policies')).toEqual([])
  await expectConsistent()
})
