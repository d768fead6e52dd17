import { expect, test } from 'vitest'
import { openNeutron, vlan } from './neutron.ts'

test('a filter on a number reads its value as a number, and refuses what is none', async () => {
  const { admin, subnet } = await openNeutron()
  const { id: network_id } = await admin.create('network', { mtu: 1400, ...vlan('rack1', 7) })
  await subnet('10.0.0.0/24', { network_id })
  await admin.create('subnetpool', { name: 'p', prefixes: ['10.0.0.0/8'], default_quota: 9 })
  const filters = {
    'networks?mtu': 1400,
    'networks?provider:segmentation_id': 7,
    'segments?segmentation_id': 7,
    'subnets?ip_version': 4,
    'subnets?revision_number': 0,
    'subnetpools?ip_version': 4,
    'subnetpools?min_prefixlen': 8,
    'subnetpools?default_quota': 9,
  }
  for (const [filter, value] of Object.entries(filters)) {
    expect.soft(await admin.read(`${filter}=0${value}`), filter).toHaveLength(1)
    expect.soft(await admin.tryRead(`${filter}=x`), filter).toBe('400 InvalidInput')
  }
})
