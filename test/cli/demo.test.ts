import { expect, test } from 'vitest'
import { fillWithDemo } from '../../cli/demo/demo.ts'
import { exportRecords } from '../../cli/export/export.ts'
import { toCsv } from '../../cli/export/format.ts'
import { check } from '../../core/operations/check/check.ts'
import { createDeployment } from './import/fixtures.ts'

test('the demo fills an empty deployment, refuses one that is in use, and can be moved to another', async () => {
  const { api, client } = await createDeployment()
  await fillWithDemo(client, () => {})

  const [campus] = (await api.admin.get('/network/v2.0/networks?name=campus')).body.networks
  expect(campus.l2_adjacency).toBe(false)
  const racks = await client.hosts.aggregates(campus.id)
  expect(racks.map((rack) => rack.hosts.length).sort()).toEqual([2, 3, 4, 4])
  expect(new Set(racks.map((rack) => rack.inventory.ipv4?.free)).size).toBe(4)
  const servers = await api.admin.get(`/network/v2.0/ports?network_id=${campus.id}&device_owner=network:dhcp`)
  expect(servers.body.ports).toHaveLength(8)
  const manila = { 'X-OpenStack-Manila-API-Version': '2.72' }
  const { shares } = (await api.admin.get('/share/v2/shares/detail', manila)).body
  expect(shares.map((share) => share.status)).toEqual(Array(4).fill('available'))
  const homes = shares.find((share) => share.name === 'homes')
  const { export_locations } = (await api.admin.get(`/share/v2/shares/${homes.id}/export_locations`, manila)).body
  expect(export_locations.map(({ path }) => /^(10\.30|\[2001)/.exec(path)?.[0]).sort()).toEqual(['10.30', '[2001'])

  await expect(fillWithDemo(client, () => {})).rejects.toThrow('has hosts and networks already')

  const [exported, second] = [await exportRecords(client), await createDeployment(2)]
  expect((await second.import({ 'demo.csv': toCsv(exported) })).faults).toEqual([])
  expect(await exportRecords(second.client)).toEqual(exported)
  expect(check(await second.world.rows())).toEqual([])
})
