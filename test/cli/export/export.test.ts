import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { exportRecords } from '../../../cli/export/export.ts'
import { toCsv } from '../../../cli/export/format.ts'
import { readFiles } from '../../../cli/import/files/read.ts'
import { Findings } from '../../../cli/import/findings.ts'
import { check } from '../../../core/operations/check/check.ts'
import { member } from '../../support/world.ts'
import { createDeployment, saved } from '../import/fixtures.ts'

const ID = '11111111-1111-4111-8111-111111111111'

test('any text comes back as it was, and no cell is a formula whatever the separator', async () => {
  const pieces = fc.constantFrom(...`=+-@'",;|\t\r\n \u00a0\u200b#é`, 'x', '10.0.0.1')
  const texts = [
    '',
    ...fc.sample(fc.array(pieces, { maxLength: 6 }), { seed: 1, numRuns: 1500 }).map((it) => it.join('')),
  ]
  const records = texts.flatMap((name) =>
    new Findings()
      .record('', { kind: 'segment', id: ID, network_id: ID, type: 'vxlan', name })
      .concat(new Findings().record('', { kind: 'network', id: ID, name, tags: [name] }))
      .map(({ record }) => record),
  )
  const csv = toCsv(records)
  const back = await readFiles(saved({ 'a.csv': csv }))
  expect(back.findings.faults).toEqual([])
  expect(back.records.map(({ record }) => record)).toEqual(records)
  const cells = [...parse(csv, { bom: true }).flat(), ...csv.split(/[;\t\r\n]/)]
  expect(cells.filter((cell) => /^[\s"]*[=+\-@]/.test(cell))).toEqual([])
})

test('an export imports to the same state, with the same DHCP servers', async () => {
  const [from, to] = [await createDeployment(), await createDeployment(2)]
  const report = (site, name, rack) =>
    site.client.hosts.report(name, { bridge_mappings: { [rack]: 'br0' }, dhcp: true })
  await report(from, 'h1', 'rack1')
  await report(from, 'h2', 'rack2')
  await from.create('network_segment_range', { network_type: 'vxlan', minimum: 5000, maximum: 5009, shared: true })
  const pool = await from.create('subnetpool', { name: '=pool', prefixes: ['10.0.0.0/16'], default_prefixlen: 28 })
  const wiring = { 'provider:network_type': 'vlan', 'provider:physical_network': 'rack1' }
  const { id: network_id } = await from.create('network', { name: '@campus', mtu: 1400, ...wiring })
  const second = await from.create('segment', { network_id, network_type: 'flat', physical_network: 'rack2' })
  for (const { id } of await from.all('segment')) {
    await from.create('subnet', { network_id, segment_id: id, ip_version: 4, subnetpool_id: pool.id })
  }
  const slaac = { ip_version: 6, cidr: '2001:db8::/64', ipv6_address_mode: 'slaac' }
  await from.create('subnet', { network_id, segment_id: second.id, ...slaac })
  await from.create('port', { network_id, name: 'deferred' })
  await from.create('port', { network_id, fixed_ips: [], 'binding:host_id': 'h1' })
  await from.create('port', {
    ...{ network_id, name: "-2+3;=cmd|' /C calc'!A0", description: ' two\nlines ', 'binding:host_id': 'h2' },
    ...{ tags: ['a,b'], 'binding:profile': { slot: 1 }, allowed_address_pairs: [{ ip_address: '10.9.0.0/24' }] },
    extra_dhcp_opts: [{ opt_name: 'bootfile-name', opt_value: 'pxe' }],
  })
  const plain = await from.create('network', {})
  const wide = await from.create('subnet', { network_id: plain.id, ip_version: 4, cidr: '10.1.0.0/24' })
  await from.create('port', { network_id: plain.id, fixed_ips: Array(20).fill({ subnet_id: wide.id }) })
  await from.api.admin.put(`/network/v2.0/subnets/${wide.id}`, { subnet: { allocation_pools: [] } })
  const exported = await exportRecords(from.client)
  expect(exported.filter((it) => it.kind === 'port' && it.device_owner === 'network:dhcp')).toHaveLength(2)

  // A live DHCP host must not draw an address ahead of the ports.
  await report(to, 'h1', 'rack1')
  const files = { 'inventory.csv': toCsv(exported) }
  expect((await to.import(files)).faults).toEqual([])
  expect(await exportRecords(to.client)).toEqual(exported)
  expect(await to.client.hosts.get('h2')).toMatchObject({ alive: false })
  await report(to, 'h2', 'rack2')
  expect((await to.client.hosts.dhcp('h2')).servers).toHaveLength(1)
  expect(await exportRecords(to.client)).toEqual(exported)
  expect(check(await to.world.rows())).toEqual([])
  const again = await to.import(files)
  expect([again.created, again.faults, again.notes]).toEqual([{}, [], []])

  const paged = []
  for (let after = ''; after !== undefined; ) {
    const { body } = await to.api.admin.get(`/v1/inventory/networks?limit=2&after=${after}`)
    paged.push(...body.records)
    after = body.next
  }
  expect(paged).toEqual((await to.api.admin.get('/v1/inventory/networks')).body.records)
})

test('the routes are for admins, and one refused record does not stop the others', async () => {
  const site = await createDeployment()
  const outsider = site.api.as(member('aa'.repeat(16)))
  const answers = [
    await outsider.get('/v1/inventory/ports'),
    await outsider.put('/v1/inventory', { records: [] }),
    await outsider.put('/v1/inventory', { records: [], dry_run: true }),
    await outsider.put(`/v1/inventory/segments/${ID}/dhcp`),
  ]
  expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403])

  const port = (n: number, address: string) => ({
    kind: 'port',
    id: ID.slice(0, -1) + n,
    network_id: ID,
    addresses: [address],
  })
  const records = [
    { kind: 'network', id: ID },
    { kind: 'subnet', id: ID, network_id: ID, cidr: '10.0.0.0/24' },
    ...[port(1, '10.0.0.1'), port(2, '10.0.0.1'), port(3, '10.0.0.65'), port(4, '10.9.0.1')],
  ]
  const put = async () => (await site.api.admin.put('/v1/inventory', { records })).body.outcomes.map((it) => it.outcome)
  expect(await put()).toEqual(['created', 'created', 'created', 'refused', 'created', 'refused'])
  expect(await put()).toEqual(['present', 'present', 'present', 'refused', 'present', 'refused'])

  const network_id = (await site.create('network', {})).id
  const { body } = await site.api.admin.put('/v1/inventory', { records: [{ kind: 'port', id: ID, network_id }] })
  expect(body.outcomes).toEqual([{ outcome: 'refused', detail: `A port with id ${ID} exists already.` }])
})

test('a segment that clashes, or that the configuration rules out, is told with all that stands on it', async () => {
  const [from, to] = [await createDeployment(), await createDeployment(2)]
  const vlan = (id) => ({
    'provider:network_type': 'vlan',
    'provider:physical_network': 'p',
    'provider:segmentation_id': id,
  })
  await from.create('network', vlan(7))
  await to.create('network', vlan(7))
  await from.world.configure({ network: { physical_mtu: '9000' } })
  await from.create('network', vlan(8))
  const { faults, written } = await to.import({ 'a.csv': toCsv(await exportRecords(from.client)) })
  expect(written).toBe(false)
  expect(faults.join('\n')).toMatch(/vlan 7 on p is taken by segment/)
  expect(faults.join('\n')).toMatch(/An MTU of 9000 .* Raise physical_mtu .* by 7500/)
  expect(faults).toHaveLength(4)
})
