import { expect, test } from 'vitest'
import { createDeployment } from './fixtures.ts'

/** A dry run, as `NETWORK CIDR via GATEWAY: POOLS, N ports`, with the last number of each address. */
async function judged(text: string, options = {}) {
  const site = await createDeployment()
  const { subnets, faults } = await site.import({ 'a.csv': text }, { ...options, dryRun: true })
  const last = (address: string) => address.split(/[.:]/).at(-1)
  const lines = subnets.map(({ network, cidr, gateway, pools, new_ports }) => {
    const ranges = pools.map(({ start, end }) => `${last(start)}-${last(end)}`).join(' ')
    return `${network} ${cidr}${gateway ? ` via ${last(gateway)}` : ''}: ${ranges || 'none'}, ${new_ports} ports`
  })
  return faults.length > 0 ? faults : lines
}

test.each([
  [
    'prefixes',
    'Bereich,Zweck\n10.0.0.0/24,Büro\n10.0.1.0/24,Lager',
    ['10.0.0.0/24: 1-254, 0', '10.0.1.0/24: 1-254, 0'],
  ],
  ['addresses and masks', 'Gerät,Adresse,Maske\na,10.0.0.5,255.255.255.240', ['10.0.0.0/28: 1-14, 1']],
  ['prefixes and masks', 'Red,Máscara\n10.0.0.0,/29\n10.0.0.8,/29', ['10.0.0.0/29: 1-6, 0', '10.0.0.8/29: 9-14, 0']],
  ['both families', 'a,b,c\nx,10.0.0.5/29,2001:db8::5/125', ['10.0.0.0/29: 1-6, 1', '2001:db8::/125: 1-7, 1']],
  ['machines beside their subnet', 'a,b\n10.0.0.0/29,10.0.0.2\n10.0.0.0/29,10.0.0.3', ['10.0.0.0/29: 1-6, 2']],
  ['a router', 'Netz,Router\n10.0.0.0/29,10.0.0.6', ['10.0.0.0/29 via 6: 1-5, 0']],
])('unknown headings over %s are recognised', async (_, text, subnets) => {
  expect(await judged(text)).toEqual(subnets.map((each) => `global ${each} ports`))
})

test.each([
  [
    'a,b\n10.0.0.5/24,10.1.0.5/24',
    /'a' and 'b' each hold addresses.*--column 'a=address'/,
    'b=address',
    '10.1.0.0/24: 1-254, 1',
  ],
  ['old,new\n10.0.0.0/24,10.1.0.0/24', /'old' and 'new' each hold prefixes/, 'new=prefix', '10.1.0.0/24: 1-254, 0'],
  ['a,b\n10.0.0.0/29,10.0.0.1', /'b' may name the gateway/, 'b=gateway', '10.0.0.0/29 via 1: 2-6, 0'],
  ['10.0.0.5/29,db', /no header.*--column 1=address/, '1=address', '10.0.0.0/29: 1-6, 1'],
])('%j is ambiguous until a flag settles it', async (text, fault, flag, subnet) => {
  expect(await judged(text)).toEqual([expect.stringMatching(fault)])
  expect(await judged(text, { column: [flag] })).toEqual([`global ${subnet} ports`])
})

test('a flag that names no column, or no field, is refused', async () => {
  expect(await judged('ip\n10.0.0.1/24', { column: ['Ruoter=gateway'] })).toEqual([expect.stringContaining('Ruoter')])
  await expect(judged('ip\n10.0.0.1/24', { column: ['ip=thing'] })).rejects.toThrow('HEADING=FIELD')
})

test.each([
  ['a deprecated prefix', 'prefix,status\n10.0.0.0/28,Deprecated', ': none, 0'],
  ['a range in a reserved prefix', 'prefix,status,range\n10.0.0.0/28,reserved,10.0.0.2-10.0.0.5', ': none, 0'],
  ['both routers', 'subnet,Router A,Router B,HSRP\n10.0.0.0/28,10.0.0.2,10.0.0.3,10.0.0.1', ' via 1: 4-14, 0'],
  ['two gateways in a cell', 'subnet,gateway\n10.0.0.0/28,"10.0.0.1, .14"', ' via 1: 2-13, 0'],
  ['a gateway in a printed list', `subnet,Gateways\n10.0.0.0/28,"['10.0.0.1', '10.0.0.14']"`, ' via 1: 2-13, 0'],
  [
    'a gateway among words and remarks',
    'ip,Gateway/Next hop\n10.0.0.5/28,On-link\n10.0.0.6/28,Directly connected\n10.0.0.7/28,"10.0.0.1 (R1, R2)"',
    ' via 1: 2-14, 3',
  ],
  ['gateways that rows disagree on', 'ip,gw\n10.0.0.5/28,10.0.0.1\n10.0.0.6/28,10.0.0.2', ' via 1: 3-14, 2'],
  ["a free row's gateway", 'ip,status,gw\n10.0.0.5/28,free,10.0.0.1', ' via 1: 2-14, 0'],
  ["a container's gateway", 'prefix,status,gw\n10.0.0.0/16,container,10.0.0.1\n10.0.0.0/28,,', ': 2-14, 0'],
  ["a title's gateway", 'Gateway: 10.0.0.1\nip,name\n10.0.0.5/28,a', ' via 1: 2-14, 1'],
  ['a DHCP range in two columns', 'subnet,DHCP start,DHCP end\n10.0.0.0/28,.5,.9', ': 1-4 10-14, 0'],
  ['a range among addresses', 'ip,name\n10.0.0.1/28,a\n10.0.0.5 - 10.0.0.9,phones', ': 1-4 10-14, 1'],
  ['an address in a reserved container', 'prefix,ip,status\n10.0.0.0/28,,reserved\n,10.0.0.3,', ': none, 1'],
])('%s is not handed out', async (_, text, rest) => {
  expect(await judged(text)).toEqual([`global 10.0.0.0/28${rest} ports`])
})

test.each([
  ['route distinguishers', 'prefix,vrf,rd\n$,m,65000:1\n$,m,65000:2', ['m (65000:1)', 'm (65000:2)']],
  ['route distinguishers alone', 'prefix,Route Distinguisher\n$,65000:1\n$,', ['65000:1', 'global']],
  ['a section and a VRF of one name', 'prefix,section,vrf\n$,Red,\n$,,Red', ['Red', 'Red']],
  ['VRFs within sections', 'prefix,section,vrf\n$,A,x\n$,B,x', ['A / x', 'B / x']],
  ['titles', 'VRF: a\nprefix,name\n$,x\nVRF: b\nprefix,name\n$,y', ['a', 'b']],
])('%s keep address spaces apart', async (_, text, networks) => {
  const lines = await judged(text.replaceAll('$', '10.0.0.0/29'))
  expect(lines).toEqual(networks.map((name) => `${name} 10.0.0.0/29: 1-6, 0 ports`))
})

test("one address's wide mask does not swallow the others' subnets", async () => {
  const text = 'ip\n10.0.1.5/24\n10.0.2.5/16'
  expect(await judged(text)).toEqual([expect.stringMatching(/10.0.1.0\/24 lies within 10.0.0.0\/16.*--nested/)])
  expect(await judged(text, { nested: 'outer' })).toEqual(['global 10.0.0.0/16: 1-254, 2 ports'])
  expect(await judged(text, { nested: 'inner' })).toHaveLength(2)
})

test('a title above narrower subnets does not widen them', async () => {
  expect(await judged('Campus 10.0.0.0/16\nip,name\n10.0.1.5/24,a')).toEqual(['global 10.0.1.0/24: 1-254, 1 ports'])
})

test('the rows for the network and broadcast addresses of a full listing make no ports', async () => {
  const text = 'Subnet: 10.0.0.0/30\nip,name\n10.0.0.0,Network\n10.0.0.1,a\n10.0.0.2,b\n10.0.0.3,'
  expect(await judged(text)).toEqual(['global 10.0.0.0/30: 1-2, 2 ports'])
})

test('a remark beside a title does not make it a row', async () => {
  const block = (n) => `10.0.${n}.0/28 - Lab benches,,checked in May\nip address,hostname,note\n10.0.${n}.5,a,`
  expect(await judged(`${block(1)}\n${block(2)}`)).toEqual([
    'global 10.0.1.0/28: 1-14, 1 ports',
    'global 10.0.2.0/28: 1-14, 1 ports',
  ])
})
