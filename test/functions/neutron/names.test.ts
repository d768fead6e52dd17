import { expect, test } from 'vitest'
import { addressHistory } from '../../../core/network/history/addresses.ts'
import { settle } from '../../support/worker.ts'
import { openSite } from './sharing/site.ts'

test("a port's domain is its own, else its network's, else the deployment's", async () => {
  const { world, alice, network, on } = await openSite()
  const { id } = await alice.create('port', { ...on, fixed_ips: [{ ip_address: '10.0.0.9' }] })
  const fqdn = async () => (await alice.read(`ports/${id}`)).dns_assignment[0].fqdn
  expect(await fqdn()).toBe('host-10-0-0-9.openstacklocal.')
  await world.configure({ network: { dns_domain: 'Cloud.example' } })
  await alice.update('port', id, { dns_name: 'Web' })
  expect(await fqdn()).toBe('web.cloud.example.')
  await alice.update('network', network.id, { dns_domain: 'dc.example.' })
  expect(await fqdn()).toBe('web.dc.example.')
  await alice.update('port', id, { dns_domain: 'team.example.' })
  expect(await fqdn()).toBe('web.team.example.')
  expect(await alice.read('ports?dns_name=web')).toMatchObject([{ id }])

  await settle(world)
  expect((await addressHistory(world.admin, '10.0.0.9')).map(({ dnsName }) => dnsName)).toEqual(['web', undefined])
})
