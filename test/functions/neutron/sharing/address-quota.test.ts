import { expect, test } from 'vitest'
import { createPort } from '../../../../core/network/ports/ports.ts'
import { setQuotas } from '../../../../core/platform/quota/quotas.ts'
import { member } from '../../../support/world.ts'
import { openSite } from './site.ts'

test('a quota of addresses counts each IPv4 address that a port gains', async () => {
  const { world, admin, alice, subnet, on, expectConsistent } = await openSite()
  await alice.create('subnet', { ...on, ip_version: 6, cidr: '2001:db8::/64', enable_dhcp: false })
  await admin.update('quota', 'alice', { ipv4_address: 3, port: 5 })
  const some = (count: number) => ({ fixed_ips: Array(count).fill({ subnet_id: subnet.id }) })
  expect(await alice.tryCreate('port', { ...on, ...some(4) })).toBe('409 OverQuota')
  const [first, second] = [await alice.create('port', on), await alice.create('port', { ...on, ...some(2) })]
  expect(await alice.tryUpdate('port', first.id, some(2))).toBe('409 OverQuota')
  await alice.update('port', second.id, some(1))
  await alice.update('port', first.id, some(2))
  expect(await alice.read('quotas/alice/details')).toMatchObject({ ipv4_address: { used: 3 }, port: { used: 2 } })

  await setQuotas(world.admin, 'alice', { ipv4_address: 1 })
  await alice.update('port', first.id, { name: 'still allowed' })
  await alice.create('port', { ...on, fixed_ips: [] })
  await expectConsistent()
})

test('it is exact when creates race', async () => {
  const { world, network, expectConsistent } = await openSite()
  await setQuotas(world.admin, 'alice', { ipv4_address: 7, port: 100 })
  const creates = Array.from({ length: 16 }, () => createPort(world.as(member('alice')), { networkId: network.id }))
  const outcomes = (await Promise.allSettled(creates)).map(({ reason }) => reason?.code ?? 'made').sort()
  expect(outcomes).toEqual([...Array(7).fill('made'), ...Array(9).fill('over_quota')])
  await expectConsistent()
})
