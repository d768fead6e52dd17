import { expect, test } from 'vitest'
import { openNeutron, outcome } from './neutron.ts'

async function withPool(attributes: object) {
  const neutron = await openNeutron()
  const { admin } = neutron
  const pool = await admin.create('subnetpool', { name: 'pool', ...attributes })
  const from = async (more: object, who = admin) => ({
    network_id: (await who.create('network')).id,
    subnetpool_id: pool.id,
    ip_version: pool.ip_version,
    ...more,
  })
  const carve = async (more: object, who = admin) => who.create('subnet', await from(more, who))
  const tryCarve = async (more: object, who = admin) => who.tryCreate('subnet', await from(more, who))
  return { ...neutron, pool, carve, tryCarve }
}

test('a pool merges its prefixes and refuses what makes no sense', async () => {
  const { admin, alice, pool } = await withPool({ prefixes: ['10.0.1.0/24', '10.0.0.0/24'], is_default: true })
  expect(pool).toMatchObject({
    prefixes: ['10.0.0.0/23'],
    min_prefixlen: '8',
    default_prefixlen: '8',
    max_prefixlen: '32',
  })
  const add = (more, who = admin) => who.tryCreate('subnetpool', { name: 'p', prefixes: ['10.0.0.0/8'], ...more })
  expect(await add({ prefixes: ['10.0.0.0/8', '2001:db8::/32'] })).toBe('400 PrefixVersionMismatch')
  expect(await add({ prefixes: [] })).toBe('400 EmptySubnetPoolPrefixList')
  expect(await add({ min_prefixlen: 24, max_prefixlen: 16 })).toBe('400 IllegalSubnetPoolPrefixBounds')
  expect(await add({ is_default: true })).toBe('400 InvalidInput')
  expect(await add({ shared: true }, alice)).toBe('403 PolicyNotAuthorized')
  expect(await alice.tryRead(`subnetpools/${pool.id}`)).toBe('404 SubnetPoolNotFound')
})

test('a subnet takes the smallest free block that fits, and frees it at once', async () => {
  const { admin, carve, tryCarve } = await withPool({ prefixes: ['10.0.0.0/22', '10.1.0.0/24'], max_prefixlen: 28 })
  const first = await carve({ prefixlen: 25 })
  expect([first.cidr, (await carve({ prefixlen: 24 })).cidr]).toEqual(['10.1.0.0/25', '10.0.0.0/24'])
  expect(await tryCarve({ prefixlen: 22 })).toBe('409 SubnetAllocationError')
  expect(await tryCarve({ cidr: '10.1.0.0/26' })).toBe('409 SubnetAllocationError')
  expect(await tryCarve({ cidr: '10.2.0.0/26' })).toBe('409 SubnetAllocationError')
  expect(await tryCarve({ prefixlen: 7 })).toBe('400 MinPrefixSubnetAllocationError')
  expect(await tryCarve({ prefixlen: 29 })).toBe('400 MaxPrefixSubnetAllocationError')
  expect(await tryCarve({ ip_version: 6 })).toBe('400 BadRequest')
  const beside = { network_id: first.network_id, cidr: '192.0.2.0/24', ip_version: 4 }
  expect(await admin.tryCreate('subnet', beside)).toBe('400 NetworkSubnetPoolAffinityError')
  await admin.tryDelete('subnet', first.id)
  const again = await carve({ cidr: '10.1.0.0/24' })
  await admin.tryDelete('network', again.network_id)
  expect(await tryCarve({ cidr: '10.1.0.0/24' })).toBe('201')
})

test('each project has its own quota in the default pool', async () => {
  const pool = { prefixes: ['2001:db8::/29'], shared: true, is_default: true, default_quota: 1 }
  const { alice, bob, carve, tryCarve } = await withPool(pool)
  const usual = { subnetpool_id: undefined, use_default_subnetpool: true }
  expect(await carve(usual, alice)).toMatchObject({ cidr: '2001:db8::/64', gateway_ip: '2001:db8::1' })
  expect(await tryCarve(usual, alice)).toBe('409 SubnetPoolQuotaExceeded')
  expect(await carve(usual, bob)).toMatchObject({ cidr: '2001:db8:0:1::/64' })
})

test('a pool gives up only space that is not in use', async () => {
  const { admin, pool, carve } = await withPool({ prefixes: ['10.0.0.0/23'] })
  const subnet = await carve({ cidr: '10.0.0.0/24' })
  const send = (action, ...prefixes) => admin.send('PUT', `subnetpools/${pool.id}/${action}`, { prefixes })
  const refused = '400 IllegalSubnetPoolPrefixUpdate'
  expect(await admin.tryUpdate('subnetpool', pool.id, { prefixes: ['10.0.0.0/24'] })).toBe(refused)
  expect(outcome(await send('remove_prefixes', '10.0.0.128/25'))).toBe(refused)
  expect((await send('add_prefixes', '10.0.2.0/23')).body).toEqual({ prefixes: ['10.0.0.0/22'] })
  expect((await send('remove_prefixes', '10.0.1.0/24')).body).toEqual({ prefixes: ['10.0.0.0/24', '10.0.2.0/23'] })
  expect(await admin.tryDelete('subnetpool', pool.id)).toBe('400 SubnetPoolDeleteError')
  await admin.tryDelete('subnet', subnet.id)
  expect(await admin.tryDelete('subnetpool', pool.id)).toBe('204')
})

test('a bulk request that fails gives its prefixes back', async () => {
  const { admin, pool, tryCarve } = await withPool({ prefixes: ['10.0.0.0/20'], default_prefixlen: 24 })
  const subnet = { network_id: (await admin.create('network')).id, subnetpool_id: pool.id, ip_version: 4 }
  expect(outcome(await admin.send('POST', 'subnets', { subnets: Array(17).fill(subnet) }))).toBe(
    '409 SubnetAllocationError',
  )
  expect(await tryCarve({ prefixlen: 20 })).toBe('201')
})

test('a subnet without a CIDR takes the block that its gateway or allocation pool lies in', async () => {
  const { carve, tryCarve } = await withPool({ prefixes: ['10.40.0.0/16'], default_prefixlen: 24 })
  expect(await carve({ gateway_ip: '10.40.5.254' })).toMatchObject({ cidr: '10.40.5.0/24', gateway_ip: '10.40.5.254' })
  expect(await carve({ gateway_ip: '10.40.6.70', prefixlen: 26 })).toMatchObject({ cidr: '10.40.6.64/26' })
  const allocation_pools = [{ start: '10.40.7.10', end: '10.40.7.20' }]
  expect(await carve({ allocation_pools })).toMatchObject({ cidr: '10.40.7.0/24', allocation_pools })
  expect(await tryCarve({ gateway_ip: '10.40.5.1' })).toBe('409 SubnetAllocationError')
  expect(await tryCarve({ gateway_ip: '192.0.2.1' })).toBe('409 SubnetAllocationError')
  expect(await tryCarve({ gateway_ip: '2001:db8::1' })).toBe('400 InvalidInput')
})

test('a link-local gateway suits any block of a pool', async () => {
  const { carve } = await withPool({ prefixes: ['2001:db8::/48'] })
  expect(await carve({ gateway_ip: 'fe80::1' })).toMatchObject({ cidr: '2001:db8::/64' })
  expect(await carve({ gateway_ip: '2001:db8:0:5::1' })).toMatchObject({ cidr: '2001:db8:0:5::/64' })
})
