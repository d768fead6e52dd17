import { expect, test } from 'vitest'
import { check } from '../../../core/operations/check/check.ts'
import { member } from '../../support/world.ts'
import { createDeployment } from './fixtures.ts'

const NETBOX = {
  'prefixes.csv': `Prefix,Status,Children,VRF,Utilization,Tenant,Site,VLAN,Role,Description
10.0.0.0/8,Container,2,Global,1%,,,,,All
10.1.0.0/16,Active,1,Global,1%,,,,,Site
10.1.1.0/24,Active,0,Global,1%,Shop,Oslo,Servers (10),Production,Servers
10.1.1.0/24,Active,0,lab,1%,,,,,The same block in another VRF
2001:db8::/64,Active,0,Global,0%,,,,,`,
  'ranges.csv': `start_address,end_address,vrf,status
10.1.1.100/24,10.1.1.109/24,,active
10.1.1.1/24,10.1.1.9/24,lab,reserved`,
  'addresses.csv': `IP Address,VRF,Status,Role,Tenant,Assigned,DNS Name,Description
10.1.1.100/24,Global,Active,VIP,shop,True,db.example.org,Primary
10.1.1.100/24,Global,Active,VIP,shop,True,db.example.org,Standby
10.1.1.100/24,LAB,Reserved,,,,,
10.9.0.1/32,Global,Active,Loopback,,,,
10.8.0.7/8,Global,Active,,,,,
2001:DB8:0::0005/64,Global,Active,,,,,`,
}

test("NetBox's exports become networks, subnets, pools and ports, once", async () => {
  const site = await createDeployment()
  const created = { project: 1, network: 2, subnet: 5, port: 5 }
  const before = await site.world.rows()
  expect(await site.import(NETBOX, { dryRun: true })).toMatchObject({ written: false, created, faults: [] })
  expect(await site.world.rows()).toEqual(before)

  const report = await site.import(NETBOX)
  expect(report).toMatchObject({ written: true, created, faults: [] })
  expect(report.columns.slice(-8).map(({ use }) => use)).toEqual([
    ...['address', 'network', 'tag status:', 'tag role:', 'project', 'not kept', 'name', 'description'],
  ])
  const [shop] = await site.all('project')
  const subnets = await site.all('subnet')
  const cidrs = ['10.1.1.0/24', '10.1.1.0/24', '10.8.0.0/24', '10.9.0.1/32', '2001:db8::/64']
  expect(subnets.map(({ cidr }) => cidr).sort()).toEqual(cidrs)
  expect(subnets.find((it) => it.description === 'Servers')).toMatchObject({
    project_id: shop?.id,
    pools: [{ start: '10.1.1.100', end: '10.1.1.109' }],
    tags: ['status:active', 'role:production', 'site:Oslo', 'vlan:Servers (10)', 'container:10.1.0.0/16'],
  })
  expect(subnets.find((it) => it.description.includes('VRF'))?.pools).toEqual([
    { start: '10.1.1.10', end: '10.1.1.254' },
  ])
  const ports = await site.all('port')
  expect(ports.find(({ name }) => name === 'db.example.org')).toMatchObject({
    ...{ addresses: ['10.1.1.100'], description: 'Primary', project_id: shop?.id, tags: ['status:active', 'role:vip'] },
  })

  const after = await site.world.rows()
  const again = await site.import(NETBOX)
  expect([again.created, again.faults]).toEqual([{}, []])
  expect(again.notes.filter(({ note }) => /deployment/.test(note))).toEqual([])
  expect(await site.world.rows()).toEqual(after)
})

test('files imported one by one give the same subnets and pools', async () => {
  const [together, apart] = [await createDeployment(), await createDeployment(2)]
  await together.import(NETBOX)
  for (const [name, text] of Object.entries(NETBOX)) expect((await apart.import({ [name]: text })).faults).toEqual([])
  const shapes = async (site) => (await site.all('subnet')).map(({ id, pools }) => JSON.stringify([id, pools])).sort()
  expect(await shapes(apart)).toEqual(await shapes(together))
})

test("phpIPAM's gateways, MACs and devices are kept", async () => {
  const site = await createDeployment()
  const report = await site.import({
    'subnets.csv':
      'Section,Subnet,Description,VLAN,VLAN Domain,VRF\nIT,Old (folder),Old,NA,,\nIT,10.2.0.0/29,Office,NA,,',
    'addresses.csv': `Section,IP address,Hostname,Description,VRF,Subnet,MAC,Owner,Device,Note,Tag,Is_Gateway
IT,10.2.0.1,gw,,default,10.2.0.0/29,00-00-5E-00-53-01,Ops,edge1,,Used,Yes
IT,10.2.0.2,gw-alias,,default,10.2.0.0/29,00005e005301,,,,,No`,
  })
  expect(report.faults).toEqual([])
  expect(await site.all('subnet')).toMatchObject([
    { gateway: '10.2.0.1', pools: [{ start: '10.2.0.2', end: '10.2.0.6' }], tags: ['section:IT'] },
  ])
  const ports = (await site.all('port')).sort((a, b) => a.name.length - b.name.length)
  expect(ports).toMatchObject([
    { mac: '00:00:5e:00:53:01', device_id: 'edge1', tags: ['status:used', 'owner:Ops', 'section:IT'] },
    { name: 'gw-alias', tags: ['section:IT', 'mac:00:00:5e:00:53:01'] },
  ])
  const drawn = []
  for (let n = 0; n < 4; n++) drawn.push(await site.create('port', { network_id: ports[0]?.network_id }))
  expect(drawn.map((port) => port.fixed_ips[0].ip_address).sort()).toEqual([3, 4, 5, 6].map((n) => `10.2.0.${n}`))
})

test('every bad row and every clash is told before anything is written', async () => {
  const site = await createDeployment()
  const network = await site.create('network', { name: 'campus' })
  await site.create('subnet', { network_id: network.id, ip_version: 4, cidr: '10.3.0.0/24' })
  const holder = await site.create('port', { network_id: network.id, fixed_ips: [{ ip_address: '10.3.0.9' }] })
  const files = {
    'a.csv': 'ip,name\n10.3.0.8,good\n10.3.0.9,taken\nnonsense,x\n10.3.0.8,twice\n10.4.0.1,lost\n10.3.0.255,edge',
    'p.csv': 'prefix\n10.3.0.128/25',
    'q.csv': 'address,vrf\n10.5.0.0/24,campus',
  }
  const before = await site.world.rows()
  const report = await site.import(files, { network: 'campus' })
  expect(report.faults).toEqual([
    `a.csv:3: 10.3.0.9 is taken by port ${holder.id} of the deployment.`,
    expect.stringMatching(/^a.csv:4: 'nonsense' is not an IP address/),
    expect.stringMatching(/^a.csv:5: 10.3.0.8 is also on a.csv:2/),
    expect.stringMatching(/^a.csv:6: 10.4.0.1 lies in no subnet/),
    expect.stringMatching(/^a.csv:7: 10.3.0.255 is the network or broadcast address/),
    expect.stringMatching(/^p.csv:2: .* lies within subnet/),
    expect.stringMatching(/^q.csv:2: 10.5.0.0 is the network or broadcast address/),
  ])
  expect(await site.world.rows()).toEqual(before)
  expect((await site.import(files, { network: 'campus', skipBad: true })).created).toEqual({ subnet: 1, port: 1 })

  const edited = await site.import({ 'a.csv': 'ip,name\n10.3.0.8,renamed' }, { network: 'campus' })
  expect(edited.notes.map(({ note }) => note)).toEqual([
    'The deployment has this port with another name, which is kept',
  ])
})

test("a quota is checked first, and another project's network is not taken by its name", async () => {
  const site = await createDeployment()
  await site.api.as(member('aa'.repeat(16))).post('/network/v2.0/networks', { network: { name: 'prod' } })
  await site.world.configure({ quotas: { port: '1' } })
  const report = await site.import({ 'a.csv': 'ip,vrf\n10.0.0.1/24,prod\n10.0.0.2/24,prod' })
  expect(report).toMatchObject({ written: false, created: { network: 1 } })
  expect(report.faults).toEqual([expect.stringContaining('port quota is 1, and it needs 2')])
})

test('an interrupted import goes on where it stopped', async () => {
  const site = await createDeployment()
  const files = { 'a.csv': `ip,name\n${Array.from({ length: 200 }, (_, n) => `10.0.0.${n + 1}/24,m${n}`).join('\n')}` }
  let commits = 0
  site.world.engine.faults = ({ operation }) => {
    if (operation !== 'TransactWriteItems' || ++commits < 22) return undefined
    site.world.advance(30_000)
    return 'throttle'
  }
  await expect(site.import(files)).rejects.toThrow('Run the same command again')
  site.world.engine.faults = undefined
  const first = (await site.all('port')).length
  expect(first).toBeGreaterThan(20)
  expect((await site.import(files)).created).toEqual({ port: 200 - first })
  expect(new Set((await site.all('port')).flatMap((port) => port.addresses)).size).toBe(200)
  expect(check(await site.world.rows())).toEqual([])
})

test('ports share transactions, about ten to each', async () => {
  const site = await createDeployment()
  await site.import({ 'a.csv': 'ip\n10.0.0.254/24' })
  let commits = 0
  site.world.engine.observe(({ operation }) => {
    if (operation === 'TransactWriteItems') commits++
  })
  const rows = Array.from({ length: 240 }, (_, n) => `10.0.0.${n + 1},m${n}`)
  expect((await site.import({ 'a.csv': ['ip,name', ...rows].join('\n') })).created).toEqual({ port: 240 })
  // Some of these open the network's guards.
  expect(commits).toBeLessThan(40)
})
