import { describe, expect, test } from 'vitest'
import { NOTHING } from '../../agent/blueprint.ts'
import { design } from '../../agent/design/design.ts'
import { NO_EXPORT_IDS } from '../../agent/export-ids.ts'
import { plan } from '../../agent/plan/plan.ts'
import { runPlan } from '../../agent/system/runner.ts'
import * as given from './fixtures.ts'

const { bareHost, blueprintOf, dhcpServer, flat, link, options, plumbed, stepsOf, vlan, vxlan } = given

/** A host that has the links, tables and daemons which the plan for a blueprint makes. */
function hostAfter(blueprint) {
  const host = bareHost()
  for (const { unit, steps } of plan(blueprint, host, options).flat()) {
    for (const { argv = [], input, stem, digests } of steps) {
      const after = (word) => (argv.includes(word) ? argv[argv.indexOf(word) + 1] : undefined)
      const made = { own: true, alias: after('alias'), mtu: Number(after('mtu')), master: after('master') }
      if (made.alias) host.links.set(after('dev'), link(made))
      if (after('fdb')) host.links.get(after('dev')).floodTo.push(after('dst'))
      if (input) {
        host.tables.push(given.tableAfter(input))
      }
      if (digests) host.daemons.set(unit, new Map([[stem.split('/').at(-1), { pid: 9, alive: true, ...digests }]]))
    }
  }
  for (const { name, namespace } of blueprint.units.filter((unit) => unit.namespace)) {
    const links = new Map([['lo', link()], ...namespace.ports.map((port) => [port.device, link(port)])])
    host.namespaces.set(name, { links, routes: namespace.routes })
  }
  return host
}

describe('segments', () => {
  test("a VLAN is a tagged interface on the operator's bridge, in a bridge of its own", () => {
    expect(stepsOf(blueprintOf({ plumbing: [plumbed(vlan)] })).filter((step) => step.startsWith('ip'))).toEqual([
      'ip link add name brbseg-a type bridge mcast_snooping 0',
      'ip link set dev brbseg-a mtu 1500 nomaster up',
      'ip link add name vlbseg-a link br-ex type vlan id 101',
      'ip link set dev vlbseg-a mtu 1500 master brbseg-a up',
    ])
  })

  test('DHCP, VNICs and share servers on one VLAN share its plumbing', () => {
    const servers = [given.shareServer([given.nic(vlan)])]
    const steps = stepsOf(blueprintOf({ dhcp: [dhcpServer({ segment: vlan })], plumbing: [plumbed(vlan)], servers }))
    expect(steps.filter((step) => step.includes('type vlan'))).toHaveLength(1)
    expect(steps.filter((step) => /dev veb.* master brbseg-a/.test(step))).toHaveLength(2)
  })

  test('a new VLAN id makes the tagged interface again, and keeps the bridge', () => {
    const host = hostAfter(blueprintOf({ plumbing: [plumbed(vlan)] }))
    const steps = stepsOf(blueprintOf({ plumbing: [plumbed({ ...vlan, segmentation_id: 102 })] }), host)
    expect(steps.slice(0, 2)).toEqual([
      'ip link delete dev vlbseg-a',
      'ip link add name vlbseg-a link br-ex type vlan id 102',
    ])
  })

  test('a VNI that passes to a new segment is given up first', () => {
    const host = hostAfter(blueprintOf({ plumbing: [plumbed(vxlan)] }))
    const steps = stepsOf(blueprintOf({ plumbing: [plumbed({ ...vxlan, id: 'new' })] }), host)
    expect(steps.slice(0, 2)).toEqual(['ip link delete dev brbseg-x', 'ip link delete dev vxbseg-x'])
  })

  test('a tunnel follows its peers, and keeps them while they are unknown', () => {
    const to = (peers) => blueprintOf({ plumbing: [plumbed(vxlan)], peers })
    const host = hostAfter(to(['192.0.2.2', '192.0.2.3']))
    expect(stepsOf(to(['192.0.2.1', '192.0.2.3', '192.0.2.4', '2001:db8::1']), host)).toEqual([
      'bridge fdb append 00:00:00:00:00:00 dev vxbseg-x dst 192.0.2.4',
      'bridge fdb delete 00:00:00:00:00:00 dev vxbseg-x dst 192.0.2.2',
    ])
    expect(stepsOf(to(undefined), host)).toEqual([])
  })

  test.each([
    [{ ...vlan, physical_network: 'rack9' }, {}, 'rack9, which has no bridge. Add it to --bridge-mappings'],
    [vxlan, { tunnelIp: null }, 'Start the agent with --tunnel-ip'],
    [{ ...vxlan, network_type: 'gre' }, {}, 'is gre, and the agent plugs only flat, vlan and vxlan'],
  ])('one that cannot be plugged holds up only what is on it (%#)', async (segment, changed, reason) => {
    const blueprint = blueprintOf({ dhcp: [dhcpServer({ id: 'bad', segment }), dhcpServer()] }, changed)
    const acted = new Set()
    const failures = await runPlan(plan(blueprint, bareHost(), options), async (_, unit) => void acted.add(unit))
    expect(failures.get('dhcp-bad')).toContain(reason)
    expect([...acted]).toEqual(['dhcp-d1'])
  })
})

describe('the plan', () => {
  const everything = () => ({
    dhcp: [dhcpServer({ segment: vxlan })],
    plumbing: [plumbed(vlan, { vnics: [given.vnic()] })],
    servers: [given.shareServer([given.nic(flat)])],
    peers: ['192.0.2.2'],
  })
  const settled = () => ({ ...hostAfter(blueprintOf(everything())), folders: new Set(['/shares/sh1']) })

  test('is empty once the host is as designed', () => {
    expect(stepsOf(blueprintOf(everything()), settled())).toEqual([])
  })

  test('a failure at any step stops only that unit and those on its segment', async () => {
    const waves = plan(blueprintOf(everything()), bareHost(), options)
    for (const { unit, steps } of waves.flat()) {
      for (const broken of steps) {
        const failures = await runPlan(waves, async (step) => {
          if (step === broken) throw new Error('no')
        })
        const affected = waves.flat().filter((job) => job.unit === unit || job.needs.includes(unit))
        expect([...failures.keys()].sort()).toEqual(affected.map((job) => job.unit).sort())
      }
    }
  })

  test("tears down what is the agent's, and no share's data", () => {
    const host = settled()
    host.links.set('brbtheirs', link({ kind: 'bridge' }))
    const steps = stepsOf(NOTHING, host)
    expect(steps.filter((step) => step.startsWith('ip link delete'))).toHaveLength(6)
    expect(steps.filter((step) => /^(stop|nft delete|ip netns delete)/.test(step))).toHaveLength(5)
    expect(steps.join('\n')).not.toMatch(/br-ex|theirs|\/shares/)
  })

  test('removes nothing while a feed has never been read, nor of a unit that cannot be designed', () => {
    expect(stepsOf(design({ plumbing: { segments: [] } }, NO_EXPORT_IDS, options), settled())).toEqual([])
    expect(stepsOf(blueprintOf(everything(), { bridgeMappings: new Map(), tunnelIp: null }), settled())).toEqual([])
  })

  test("does not take over a link of another's that has the name it needs", () => {
    const host = bareHost()
    host.links.set('brbseg-a', link({ kind: 'bridge' }))
    const job = plan(blueprintOf({ plumbing: [plumbed(vlan)] }), host, options)
      .flat()
      .find(({ refusal }) => refusal)
    expect(job).toMatchObject({
      steps: [],
      refusal: expect.stringContaining('brbseg-a exists that this agent did not make'),
    })
  })

  test("leaves the MTU of the operator's bridge alone", () => {
    const steps = stepsOf(blueprintOf({ dhcp: [dhcpServer()] })).join('\n')
    expect(steps).toMatch(/dev veb\w+ mtu 9000 master br-ex up/)
    expect(steps).toMatch(/dev eth0 address \S+ mtu 1450 up/)
  })

  test('loads a table again that has lost or gained a rule', () => {
    for (const change of [(comments) => comments.pop(), (comments) => comments.push('')]) {
      const host = settled()
      change(host.tables[0].chains.get('from_tap1'))
      expect(stepsOf(blueprintOf(everything()), host)).toEqual([expect.stringMatching(/^nft -f -/)])
    }
  })

  test('puts a tap back that has lost its bridge, and not one that is on another', () => {
    const host = settled()
    host.links.set('tap1', link())
    expect(stepsOf(blueprintOf(everything()), host)).toEqual(['ip link set dev tap1 master brbseg-a'])
    host.links.set('tap1', link({ master: 'other' }))
    expect(stepsOf(blueprintOf(everything()), host)).toEqual([])
  })

  test('reloads ganesha for an access rule, and restarts none for a new subnet', () => {
    const verbs = (servers) => stepsOf(blueprintOf({ ...everything(), servers }), settled()).map((s) => s.split(' ')[0])
    expect(verbs([given.shareServer([given.nic(flat)], [{ cidr: '10.0.0.0/24', level: 'ro' }])])).toEqual([
      'write',
      'reload',
    ])
    const second = given.nic(flat, { port_id: 'n2', ip_address: 'fd00::5', cidr: 'fd00::/64', gateway: null })
    const grown = verbs([given.shareServer([given.nic(flat), second])])
    expect(grown.filter((verb) => ['stop', 'start', 'reload'].includes(verb))).toEqual(['start'])
  })

  test("records an address before it adds it, and never claims one of the operator's", () => {
    const floating = [{ address: '203.0.113.5', fixed_address: '10.0.0.9', bridge: 'br-ex' }]
    const host = bareHost()
    host.links.get('br-ex').addresses.push('10.0.0.1/24')
    const blueprint = blueprintOf({ plumbing: [plumbed(flat, { gateway: given.gateway({ floating }) })] })
    host.placed = JSON.parse(plan(blueprint, host, options)[2][0].steps[0].content)
    host.links.get('br-ex').addresses.push('203.0.113.5/32')
    expect(stepsOf(NOTHING, host)).toEqual(['ip address delete 203.0.113.5/32 dev br-ex'])
  })
})
