import { expect, test } from 'vitest'
import { exportRecords } from '../../cli/export/export.ts'
import { toCsv } from '../../cli/export/format.ts'
import { build, dryRun, partsOf } from '../../core/services/networks/blueprint.ts'
import { createDeployment } from '../cli/import/fixtures.ts'

const dns = ['192.0.2.53', '2001:db8::53']

test('an export with a name server of the other IP version is imported whole', async () => {
  const [from, to] = [await createDeployment(), await createDeployment(2)]
  const subnet = { network_id: (await from.create('network', {})).id, ip_version: 4, cidr: '10.0.0.0/24' }
  const { id } = await from.create('subnet', subnet)
  const records = (await exportRecords(from.client)).map((it) => (it.id === id ? { ...it, dns_servers: dns } : it))
  expect((await to.import({ 'a.csv': toCsv(records) })).faults).toEqual([])
  expect(await to.all('subnet')).toMatchObject([{ dns_servers: dns }])

  const renamed = await to.api.admin.put(`/network/v2.0/subnets/${id}`, { subnet: { name: 'a', dns_nameservers: dns } })
  expect(renamed.status).toBe(200)
  await expect(to.create('subnet', { ...subnet, cidr: '10.1.0.0/24', dns_nameservers: dns })).rejects.toThrow(dns[1])
})

test('a plug-in may give a subnet name servers of both IP versions', async () => {
  const { admin } = (await createDeployment()).world
  const blueprint = { subnets: [{ cidr: '10.0.0.0/24', dns }] }
  const parts = partsOf(admin, admin.random.uuid(), admin.caller.projectId, blueprint)
  await dryRun(admin, parts)
  expect((await build(admin, parts)).subnets).toMatchObject([{ dnsServers: dns }])
})
