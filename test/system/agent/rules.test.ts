import { expect, onTestFinished, test } from 'vitest'
import { planTable } from '../../../agent/plan/tables.ts'
import { PROBE } from '../../../agent/system/tracking.ts'
import { blueprintOf, boundPort, flat, security, tableAfter, vxlan } from '../../agent/fixtures.ts'
import { Namespaces } from '../../support/namespaces.ts'
import { arrivals, connection, expectTraffic, ping, serve, tcp, udp } from './traffic.ts'

// What security groups let through. The tables are loaded as the agent loads them, with no agent and no server.

const EGRESS = [4, 6].map((ip_version) => ({ direction: 'egress', ip_version }))
const ports = (protocol, port_range_min, port_range_max = port_range_min) => ({
  protocol,
  port_range_min,
  port_range_max,
})

async function bench() {
  const namespaces = new Namespaces()
  onTestFinished(() => namespaces.close())
  const host = await namespaces.add('host')
  await host.ip(
    ...['br-ex', 'brbseg-x', 'brbseg-y'].map((name) => `link add name ${name} up type bridge mcast_snooping 0`),
  )
  const tracking =
    (await host.run(['nft', '--check', '-f', '-'], { input: PROBE })).code === 0 ? 'bridge' : 'br_netfilter'
  let [serial, seen] = [0, []]
  return {
    host,
    /** Has 10.0.0.N and fd00::N. */
    async machine(n, segment = flat) {
      const [tap, mac_address] = [`tap${++serial}`, `fa:16:3e:00:00:${10 + serial}`]
      const machine = await namespaces.add(tap)
      await namespaces.plug(machine, 'eth0', host, segment === flat ? 'br-ex' : `brb${segment.id}`, {
        mac: mac_address,
        end: tap,
      })
      await machine.ip(`address add 10.0.0.${n}/24 dev eth0`, `address add fd00::${n}/64 dev eth0 nodad`)
      const allowed = [`10.0.0.${n}`, `fd00::${n}`].map((address) => ({ mac_address, address }))
      const port = { id: tap, tap, mac_address, allowed, segment: { ...segment, mtu: 1500 } }
      return { ...machine, mac_address, in: (...security_groups) => boundPort({ ...port, security_groups }) }
    },
    /** Changes only what differs from the last call. */
    async load(bound, ...groups) {
      const blueprint = blueprintOf({ ports: bound, security: security(...groups) }, {}, { tracking })
      expect(blueprint.refused).toEqual(new Map())
      const { name, tables } = blueprint.units.find((unit) => unit.name === 'port-filters')
      const stepsFrom = (before) => tables.flatMap((table) => planTable(name, table, before, { table: 'berth_' }).steps)
      for (const { argv, input } of stepsFrom(seen))
        expect(await host.run(argv, { input })).toMatchObject({ stderr: '' })
      seen = stepsFrom([]).map(({ input }) => tableAfter(input))
    },
  }
}

test('a group admits only its protocols, ports and sources, and their answers, in both families', async () => {
  const { host, machine, load } = await bench()
  const [server, near, far] = [await machine(1), await machine(2), await machine(130)]
  await host.ip('address add 10.0.0.3/24 dev br-ex')
  await Promise.all([serve(server, 22, 81, 83), serve(near, 22, 81)])
  await load(
    [server.in('web', 'out')],
    {
      web: [
        { ...ports(6, 22), remote_ip_prefix: '10.0.0.0/25' },
        { ...ports(6, 22), remote_ip_prefix: '10.0.0.2/32' },
        { ...ports(6, 22), ip_version: 6, remote_ip_prefix: 'fd00::130/128' },
        ports(17, 80, 82),
        { ...ports(17, 81), ip_version: 6 },
        { ...ports(1, 8, null), remote_address_group_id: 'offices' },
        { protocol: 1, ip_version: 6, remote_address_group_id: 'offices' },
      ],
      out: [{ direction: 'egress', ...ports(6, 81) }],
    },
    { offices: ['10.0.0.128/25', '10.0.0.128/26', '10.9.9.9/32', 'fd00::/120'] },
  )
  await expectTraffic({
    passes: {
      'its port and source': tcp(near, '10.0.0.1', 22),
      'the same from the host': tcp(host, '10.0.0.1', 22),
      'its IPv6 source': tcp(far, 'fd00::1', 22),
      'within a range': udp(far, '10.0.0.1', 81),
      fragments: udp(far, '10.0.0.1', 81, 4000),
      'IPv6 fragments': udp(far, 'fd00::1', 81, 4000),
      'an address group': ping(far, '10.0.0.1'),
      'an IPv6 address group': ping(near, 'fd00::1'),
      egress: tcp(server, '10.0.0.2', 81),
    },
    stopped: {
      'another source': tcp(far, '10.0.0.1', 22),
      'another IPv6 source': tcp(near, 'fd00::1', 22),
      'another port': tcp(near, '10.0.0.1', 83),
      'another port from the host': tcp(host, '10.0.0.1', 83),
      'another protocol': udp(near, '10.0.0.1', 22),
      'beyond a range': udp(far, '10.0.0.1', 83),
      'outside an address group': ping(near, '10.0.0.1'),
      'outside an IPv6 address group': ping(far, 'fd00::1'),
      'other egress': tcp(server, '10.0.0.2', 22),
      'egress of the other family': tcp(server, 'fd00::2', 81),
      'a call from the port that egress may reach': tcp(near, '10.0.0.1', 83, ',sourceport=81,reuseaddr'),
    },
  })
})

test('a connection ends with the rule or the membership that allowed it, and no other does', async () => {
  const { machine, load } = await bench()
  const [server, member, other] = [await machine(1), await machine(2), await machine(3)]
  await serve(server, 22, 81)
  const ssh = [4, 6].map((ip_version) => ({ ...ports(6, 22), ip_version, remote_group_id: 'clients' }))
  const apply = (rules, members) =>
    load(
      [server.in('server'), member.in('clients')],
      { server: [...EGRESS, ...rules], clients: EGRESS },
      { clients: members },
    )
  await apply([...ssh, ports(6, 81)], ['10.0.0.2', 'fd00::2', '10.0.0.3'])
  const [byMember, byMemberV6, byOther, byRule] = await Promise.all([
    connection(member, '10.0.0.1', 22),
    connection(member, 'fd00::1', 22),
    connection(other, '10.0.0.1', 22),
    connection(other, '10.0.0.1', 81),
  ])
  await apply(ssh, ['10.0.0.2', 'fd00::2', '10.0.0.3'])
  await Promise.all([byRule.silent(), byMember.flowing(), byMemberV6.flowing(), byOther.flowing()])
  await apply(ssh, ['10.0.0.2'])
  await Promise.all([byOther.silent(), byMemberV6.silent(), byMember.flowing()])
  await load([server.in()], {})
  await byMember.silent()
})

test('a stateless group lets no answer through without a rule of its own', async () => {
  const { machine, load } = await bench()
  const [server, client] = [await machine(1), await machine(2)]
  await serve(server, 22)
  const requests = await arrivals(server, 'tcp dport 22')
  await load([server.in('g')], { g: [ports(6, 22), ports(17, 22)] }, {}, false)
  await expectTraffic({ stopped: { answers: tcp(client, '10.0.0.1', 22) } })
  expect(await requests()).toBeGreaterThan(0)
  await load([server.in('g')], { g: [ports(6, 22), ports(17, 22), ...EGRESS] }, {}, false)
  await expectTraffic({
    passes: { tcp: tcp(client, '10.0.0.1', 22), fragments: udp(client, '10.0.0.1', 22, 4000) },
    stopped: { "answers to the server's own": ping(server, '10.0.0.2'), IPv6: tcp(client, 'fd00::1', 22) },
  })
})

test('an ICMP error about an allowed connection passes', async () => {
  const { machine, load } = await bench()
  const [guest] = [await machine(1), await machine(2)]
  await load([guest.in('g')], { g: EGRESS.map((rule) => ({ ...rule, protocol: 17 })) })
  for (const peer of ['10.0.0.2', '[fd00::2]']) {
    const { stderr } = await guest.run(['socat', '-t5', '-', `UDP:${peer}:9,shut-none`], { input: 'x' })
    expect(stderr).toContain('Connection refused')
  }
})

test('a connection on one segment is no answer on another that has the same addresses', async () => {
  const { machine, load } = await bench()
  const other = { ...vxlan, id: 'seg-y' }
  const [a1, a2, b1, b2] = [
    await machine(1, vxlan),
    await machine(2, vxlan),
    await machine(1, other),
    await machine(2, other),
  ]
  await load([a1.in('g'), b1.in('g')], { g: EGRESS })
  const [atA, atB] = [await arrivals(a1, 'udp dport 5000'), await arrivals(b1, 'udp dport 5000')]
  const send = (from, to) => from.run(['socat', '-u', '-', `UDP-SENDTO:${to}:5000,bind=:5000`], { input: 'x' })
  await expectTraffic({ passes: { a: ping(a1, '10.0.0.2'), b: ping(b1, '10.0.0.2') } })
  await Promise.all(
    [a2, b2].map((peer) =>
      peer.must('nft', 'add table ip q; add chain ip q c { type filter hook input priority 0; policy drop; }'),
    ),
  )
  await send(a1, '10.0.0.2')
  await send(b2, '10.0.0.1')
  await send(a2, '10.0.0.1')
  expect([await atA(), await atB()]).toEqual([1, 0])
})
