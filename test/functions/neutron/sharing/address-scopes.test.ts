import { expect, test } from 'vitest'
import { createSubnetPool, updateSubnetPool } from '../../../../core/network/pools/pools.ts'
import { deleteAddressScope } from '../../../../core/network/pools/scopes.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { pausingAt } from '../../../support/interleaving.ts'
import { outcome } from '../../../support/network.ts'
import { openSite } from './site.ts'

async function openScope() {
  const site = await openSite()
  const scope = await site.alice.create('address_scope', { name: 'site', ip_version: 4 })
  const pool = (cidr: string) => ({ name: cidr, prefixes: [cidr], address_scope_id: scope.id })
  return { ...site, scope, pool }
}

test('the pools of a scope are of its family, and never overlap', async () => {
  const { alice, bob, scope, pool, expectConsistent } = await openScope()
  await alice.create('subnetpool', pool('10.8.0.0/16'))
  const { id } = await alice.create('subnetpool', pool('10.9.0.0/16'))
  const conflict = '409 AddressScopePrefixConflict'
  expect(await alice.tryCreate('subnetpool', pool('10.8.4.0/24'))).toBe(conflict)
  expect(await alice.tryUpdate('subnetpool', id, { prefixes: ['10.8.0.0/15'] })).toBe(conflict)
  expect(await alice.tryCreate('subnetpool', pool('fd00::/48'))).toBe(
    '400 IllegalSubnetPoolIpVersionAssociationToAddressScope',
  )
  expect(await bob.tryCreate('subnetpool', pool('10.7.0.0/16'))).toBe('404 AddressScopeNotFound')
  expect(await alice.tryDelete('address_scope', scope.id)).toBe('409 AddressScopeInUse')
  await alice.update('subnetpool', id, { address_scope_id: null, prefixes: ['10.8.0.0/15'] })
  expect(await alice.tryUpdate('subnetpool', id, { address_scope_id: scope.id })).toBe(conflict)
  await expectConsistent()
})

test('a network may draw on several pools of one scope, which then stay in it', async () => {
  const { alice, scope, pool } = await openScope()
  const [a, b] = [
    await alice.create('subnetpool', pool('10.8.0.0/16')),
    await alice.create('subnetpool', pool('10.9.0.0/16')),
  ]
  const apart = await alice.create('subnetpool', { name: 'apart', prefixes: ['10.7.0.0/16'] })
  const { id: network_id } = await alice.create('network')
  const from = ({ id }) => ({ network_id, ip_version: 4, subnetpool_id: id, prefixlen: 24 })
  for (const each of [a, b]) await alice.create('subnet', from(each))
  expect(await alice.tryCreate('subnet', from(apart))).toBe('400 NetworkSubnetPoolAffinityError')
  expect(await alice.read(`networks/${network_id}`)).toMatchObject({
    ipv4_address_scope: scope.id,
    ipv6_address_scope: null,
  })
  expect(await alice.tryUpdate('subnetpool', a.id, { address_scope_id: null })).toBe(
    '400 NetworkAddressScopeAffinityError',
  )
})

test('of two changes that race, the second sees the first', async () => {
  const { world, alice, scope, pool } = await openScope()
  const joining = (meanwhile) =>
    outcome(
      createSubnetPool(pausingAt(world, /TransactWrite/, meanwhile), {
        name: 'p',
        prefixes: ['10.8.0.0/16'],
        addressScopeId: scope.id,
      }),
    )
  const { id } = await alice.create('subnetpool', pool('10.9.0.0/16'))
  expect(await joining(() => updateSubnetPool(world.admin, id, { prefixes: ['10.8.0.0/15'] }))).toBe('scope_overlap')
  await alice.tryDelete('subnetpool', id)
  expect(await joining(() => deleteAddressScope(world.admin, scope.id))).toBe('address_scope_not_found')
})

test('the check finds a lost list of pools, and a lost policy', async () => {
  const { world, alice, scope, pool } = await openScope()
  await alice.create('subnetpool', pool('10.8.0.0/16'))
  await alice.create('rbac_policy', {
    object_type: 'address_scope',
    object_id: scope.id,
    action: 'access_as_shared',
    target_tenant: 'bob',
  })
  const rows = await world.rows()
  const without = (family: string) => check(rows.filter(({ pk }) => !pk.startsWith(family)))
  expect(without('scope_pools')).toMatchObject([{ code: 'claim', repair: [{ put: { data: [expect.any(String)] } }] }])
  expect(without('rbac_policy').map(({ code }) => code)).toContain('dangling')
})

test("a pool in another project's scope grows only by an admin's hand", async () => {
  const { admin, bob, scope, pool } = await openScope()
  await admin.update('address_scope', scope.id, { shared: true })
  const { id } = await bob.create('subnetpool', pool('10.8.0.0/16'))
  const wider = { prefixes: ['10.8.0.0/15'] }
  expect(await bob.tryUpdate('subnetpool', id, wider)).toBe('400 IllegalSubnetPoolUpdate')
  expect(await admin.update('subnetpool', id, wider)).toMatchObject(wider)
})
