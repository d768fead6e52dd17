import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { check } from '../../../core/operations/check/check.ts'
import { createDeployment } from './fixtures.ts'

// Made-up rows in the layouts of real exports.

const samples = (...names: string[]) =>
  Object.fromEntries(
    names.map((name) => [`${name}.csv`, readFileSync(new URL(`samples/${name}.csv`, import.meta.url))]),
  )

test.each([
  [
    ['nautobot2-prefixes'],
    ['Blue 10.2.0.0/25 @Globex pools 10.2.0.1-10.2.0.126', 'Red 10.2.0.0/24 @Acme pools 10.2.0.1-10.2.0.254'],
  ],
  [
    ['nautobot2-addresses'],
    [
      'Blue 10.3.0.0/24 pools 10.3.0.1-10.3.0.254',
      'Blue 10.3.0.6 @Globex',
      'Red 10.3.0.0/24 pools 10.3.0.1-10.3.0.254',
      'Red 10.3.0.5 @Acme',
    ],
  ],
  [
    ['phpipam-sections', 'phpipam-sections-subnets'],
    [
      'Lab 192.168.1.0/24 pools 192.168.1.1-192.168.1.254',
      'Lab 192.168.1.11 test',
      'Live 192.168.1.0/24 pools 192.168.1.1-192.168.1.254',
      'Live 192.168.1.10 db',
    ],
  ],
  [['netbox-utilized-prefix'], ['global 10.6.0.0/29', 'global 10.6.1.0/29']],
  [
    ['netbox-pool-prefixes', 'netbox-pool-addresses'],
    ['global 10.7.0.0', 'global 10.7.0.0/29 pools 10.7.0.1-10.7.0.6', 'global 10.7.0.1', 'global 10.7.0.7'],
  ],
  [
    ['phpipam-blocks'],
    [
      'global 10.30.1.0/24 pools 10.30.1.1-10.30.1.254',
      'global 10.30.1.3',
      'global 10.30.2.0/24 pools 10.30.2.1-10.30.2.254',
      'global 10.30.2.10 bench1.lab.example',
      'global 10.30.2.11',
    ],
  ],
  [
    ['phpipam-one-subnet'],
    [
      'global 10.31.1.0/24 pools 10.31.1.1-10.31.1.254',
      'global 10.31.1.3 hall.print.example',
      'global 10.31.1.5 annex.print.example',
    ],
  ],
  [['plan-dhcp-range'], ['global 10.0.10.0/24 Staff via 10.0.10.1 pools 10.0.10.2-10.0.10.99 10.0.10.201-10.0.10.254']],
])('%j imports rightly, and only once', async (names, plan) => {
  const site = await createDeployment()
  expect((await site.import(samples(...names))).faults).toEqual([])
  expect(await site.plan()).toEqual(plan)
  const rows = await site.world.rows()
  expect(check(rows)).toEqual([])
  expect(await site.import(samples(...names))).toMatchObject({ faults: [], subnets: [] })
  expect(await site.world.rows()).toEqual(rows)
})

test("Nautobot's words for nothing, and NetBox's row ids, are not kept", async () => {
  const site = await createDeployment()
  await site.import(samples('nautobot2-addresses', 'netbox-assigned-id'))
  expect((await site.all('port')).map(({ tags }) => tags.join(' ')).sort()).toEqual([
    'status:active',
    'status:active parent_namespace_name:Blue type:host',
    'status:active parent_namespace_name:Red type:host',
  ])
})

test("phpIPAM's titles describe their subnets", async () => {
  const site = await createDeployment()
  await site.import(samples('phpipam-blocks', 'phpipam-one-subnet'))
  expect((await site.all('subnet')).map(({ cidr, description, tags }) => [cidr, description, ...tags]).sort()).toEqual([
    ['10.30.1.0/24', 'Printers', 'container:10.30.0.0/16'],
    ['10.30.2.0/24', 'Lab benches', 'container:10.30.0.0/16'],
    ['10.31.1.0/24', 'Printers', 'vlan:310 - Office'],
  ])
})

test("two tenants' VRFs of one name are not taken for one", async () => {
  const report = await (await createDeployment()).import(samples('netbox-same-vrf-name'))
  expect(report).toMatchObject({ written: false, faults: [expect.stringMatching(/0\/24 holds .*\/25.*Acme.*VRFs/)] })
})

test('a prefix in use that holds another is a fault, until the user chooses', async () => {
  const files = samples('nested-active-prefixes', 'nested-active-addresses')
  const [outer, inner] = [await createDeployment(), await createDeployment()]
  expect((await outer.import(files)).faults).toEqual([expect.stringMatching(/gateway 10.8.0.1.*--nested outer/)])
  expect((await outer.import(files, { nested: 'outer' })).faults).toEqual([])
  expect(await outer.plan()).toEqual([
    'global 10.8.0.0/22 @Acme via 10.8.0.1 pools 10.8.0.2-10.8.1.31 10.8.1.36-10.8.3.254',
    ...['global 10.8.0.10', 'global 10.8.1.255', 'global 10.8.2.10'],
  ])
  expect((await inner.import(files, { nested: 'inner' })).faults).toEqual([])
  expect(await inner.plan()).toContain('global 10.8.0.0/24 pools 10.8.0.2-10.8.0.254')
})

test('addresses without masks take the length that is given', async () => {
  const site = await createDeployment()
  expect((await site.import(samples('plan-no-masks'))).faults[0]).toContain('--prefix-length')
  await site.import(samples('plan-no-masks'), { prefixLengths: { 4: 25 } })
  expect(await site.plan()).toEqual([
    'global 10.15.2.0/25 pools 10.15.2.1-10.15.2.126',
    ...['global 10.15.2.10 Desktop', 'global 10.15.2.11 Laptop'],
  ])
})
