import { zipSync } from 'fflate'
import { writeOds, writeXlsx } from 'hucre'
import { expect, test } from 'vitest'
import { describe } from '../../../cli/import/report.ts'
import { createDeployment, short } from './fixtures.ts'

const SHEETS = [
  { name: 'Read me', rows: [['Ask the network team before you change this.']] },
  {
    name: 'Subnets',
    rows: [
      ['Plan'],
      [],
      ['VRF', 'Subnet', 'Mask', 'Gateway'],
      ['red', '10.0.0.0', 29, '10.0.0.1'],
      [null, '10.0.1.0', 30],
    ],
    merges: [{ startRow: 3, endRow: 4, startCol: 0, endCol: 0 }],
  },
  {
    name: 'Servers',
    rows: [
      ['VRF', 'IP', 'Name'],
      ['red', '10.0.0.2', 'db'],
    ],
  },
]

test.each([writeXlsx, writeOds])('every sheet of a workbook is read: %#', async (write) => {
  const site = await createDeployment()
  const report = await site.import({ 'plan.bin': Buffer.from(await write({ sheets: SHEETS })) })
  expect(report.faults).toEqual([])
  expect(await site.plan()).toEqual([
    'red 10.0.0.0/29 via 10.0.0.1 pools 10.0.0.2-10.0.0.6',
    'red 10.0.0.2 db',
    'red 10.0.1.0/30 pools 10.0.1.1-10.0.1.2',
  ])
})

test("each sheet of phpIPAM's export is a section", async () => {
  const rows = [['10.0.0.0/30 - Office'], ['ip address', 'ip state', 'hostname'], ['10.0.0.1', 'Used', 'a']]
  const site = await createDeployment()
  await site.import({
    'a.xlsx': Buffer.from(await writeXlsx({ sheets: ['Live', 'Lab'].map((name) => ({ name, rows })) })),
  })
  expect((await site.plan()).filter((line) => line.endsWith(' a'))).toEqual(['Lab 10.0.0.1 a', 'Live 10.0.0.1 a'])
})

test('a fault names its sheet and row', async () => {
  const book = await writeXlsx({ sheets: [{ name: 'Hosts', rows: [['ip'], [], ['10.0.0.1/24'], ['10.0.0.300']] }] })
  const { faults } = await (await createDeployment()).import({ 'a.xlsx': Buffer.from(book) })
  expect(faults).toEqual([expect.stringMatching(/^a.xlsx\[Hosts\]:4: '10.0.0.300' is not/)])
})

test('a workbook that unpacks to too much is refused unread', async () => {
  const archive = Buffer.from(zipSync({ 'xl/workbook.xml': new Uint8Array(101e6) }, { level: 1 }))
  const { faults } = await (await createDeployment()).import({ 'a.xlsx': archive })
  expect(faults).toEqual([expect.stringContaining('It unpacks to 101 MB, and a workbook may have 100')])
})

test('a dry run shows how each column was read, and what is made, held back and left out', async () => {
  const text = 'Plan,,\nNetz,Gateway,DHCP range,Raum\n10.0.0.0/28,10.0.0.1,.5-.9,7\nn/a,,,8'
  const report = await (await createDeployment()).import({ 'a.csv': text }, { dryRun: true })
  expect(short(describe(report).replaceAll('/28', ' of 28'))).toMatchInlineSnapshot(`
    "Columns of a.csv
      Netz        ->  subnet     by what it holds, such as '10.0.0.0 of 28'
      Gateway     ->  gateway    such as '10.0.0.1'
      DHCP range  ->  held back  such as '.5-.9'
      Raum        ->  tag raum:  such as '7'
    Network global
      10.0.0.0 of 28  new  gateway 10.0.0.1  0 new ports  hands out 10.0.0.2-10.0.0.4, 10.0.0.10-10.0.0.14
    Held back
      A range for DHCP, or a reserved one
        a.csv:3 (10.0.0.5-10.0.0.9)
    Left out
      Above the header, and passed over
        a.csv:1
      It has no prefix of its own
        a.csv:4
    Would import: 1 network, 1 subnet."
  `)
})
