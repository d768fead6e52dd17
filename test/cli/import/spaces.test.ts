import { expect, test } from 'vitest'
import { createDeployment } from './fixtures.ts'

const SUBNETS = { 's.csv': 'Section,Subnet\nLive,10.0.0.0/30\nLive,10.0.1.0/30\nLab,10.0.1.0/30' }
const section = (name: string, address: string) => ({ 'a.csv': `Section,IP\n${name},${address}/30` })
const networks = async (site) => (await site.all('network')).map(({ name }) => name).sort()

/** 0.1.0 read these columns as tags. */
const AS_BEFORE = { column: ['Section=tag'] }

test('sections that are imported one at a time stay apart', async () => {
  const site = await createDeployment()
  await site.import(section('Live', '10.0.0.1'))
  await site.import(section('Lab', '10.0.0.1'))
  expect((await site.import(section('LIVE', '10.0.0.2'))).created).toEqual({ port: 1 })
  expect((await site.import({ 'a.csv': 'vrf,ip\nLive,10.0.0.1/30' })).created).toMatchObject({ network: 1 })
  expect(await networks(site)).toEqual(['Lab', 'Live', 'Live'])
})

test.each([true, false])('an address with no section goes where its subnet is (together: %s)', async (together) => {
  const site = await createDeployment()
  if (!together) await site.import(SUBNETS)
  const files = { ...(together && SUBNETS), 'a.csv': 'ip\n10.0.0.1\n10.0.1.1' }
  const { faults } = await site.import(files, { skipBad: true })
  expect(faults).toEqual([expect.stringMatching(/^a.csv:3: 10.0.1.1 could be in '(Live|Lab)' or/)])
  expect(await site.plan()).toContain('Live 10.0.0.1')
  expect(await networks(site)).toEqual(['Lab', 'Live'])
})

test('prefixes with no section go to the only section of the addresses', async () => {
  const site = await createDeployment()
  await site.import({ 'p.csv': 'prefix,name\n10.0.0.0/30,x', ...section('Live', '10.0.0.1') })
  expect(await site.plan()).toEqual(['Live 10.0.0.0/30 x pools 10.0.0.1-10.0.0.2', 'Live 10.0.0.1'])
})

test('a VRF named by its route distinguisher is the same VRF', async () => {
  const site = await createDeployment()
  const addresses = 'ip,vrf\n10.0.0.1,65000:1\n10.0.0.2,mgmt (65000:1)'
  await site.import({ 'p.csv': 'prefix,vrf,rd\n10.0.0.0/30,mgmt,65000:1', 'a.csv': addresses })
  expect([await networks(site), (await site.all('port')).length]).toEqual([['mgmt (65000:1)'], 2])
})

test('a section that 0.1.0 put in the global network stays there, and another does not join it', async () => {
  const site = await createDeployment()
  await site.import(section('Live', '10.0.0.1'), AS_BEFORE)
  expect(await site.import(section('Live', '10.0.0.1'))).toMatchObject({ counts: [{ new: 0 }, { new: 0 }, { new: 0 }] })
  await site.import(section('Lab', '10.0.0.1'))
  expect(await networks(site)).toEqual(['Lab', 'global'])
})

test('sections that 0.1.0 merged are not imported a second time', async () => {
  const site = await createDeployment()
  const files = { 'a.csv': 'Section,IP\nLive,10.0.0.1/30\nLab,10.0.1.1/30' }
  await site.import(files, AS_BEFORE)
  expect((await site.import(files)).faults[0]).toMatch(/'global' holds 'Live' and another.*--column section=tag/)
  expect(await site.import(files, AS_BEFORE)).toMatchObject({ faults: [], subnets: [] })
})

test('a network that was made for a space, or that the user names, takes its rows', async () => {
  const site = await createDeployment()
  await site.create('network', { name: 'live' })
  await site.import(section('Live', '10.0.0.1'))
  await site.import(section('Lab', '10.0.0.1'), { network: 'bench' })
  expect(await networks(site)).toEqual(['bench', 'live'])
})

test('spaces whose names differ only in punctuation stay apart, with a note', async () => {
  const site = await createDeployment()
  const rows = ['Lab-1', 'lab 1', 'LAB-1', 'Lab 2', 'Global.', ''].map((vrf, n) => `10.0.${n}.0/24,${vrf}`)
  const { notes } = await site.import({ 'p.csv': ['prefix,vrf', ...rows].join('\n') })
  expect(await networks(site)).toEqual(['Global.', 'Lab 2', 'Lab-1', 'global', 'lab 1'])
  expect(notes.map(({ note }) => note).filter((note) => note.includes('alike'))).toEqual([
    "'Lab-1' and 'lab 1' are spelled almost alike, and are separate networks",
    "'Global.' and 'global' are spelled almost alike, and are separate networks",
  ])
})
