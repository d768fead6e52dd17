import { expect, onTestFinished, test } from 'vitest'
import { planTable } from '../../../agent/plan/tables.ts'
import { blueprintOf, gateway, plumbed, vlan, vnic } from '../../agent/fixtures.ts'
import { Namespaces } from '../../support/namespaces.ts'

const MAC = vnic().mac_address

/** A host with the bridge of one segment, and a machine on it whose tap is `tap1`. */
async function bench() {
  const namespaces = new Namespaces()
  onTestFinished(() => namespaces.close())
  const [host, guest] = [await namespaces.add('host'), await namespaces.add('guest')]
  await host.ip('link add name brbseg-a address 02:00:00:00:00:01 up type bridge mcast_snooping 0')
  await namespaces.plug(guest, 'eth0', host, 'brbseg-a', { mac: MAC, end: 'tap1' })
  return {
    host,
    guest,
    /** Loads one unit's table as the agent does. */
    async load(name, plumbing) {
      const [table] = blueprintOf({ plumbing }).units.find((unit) => unit.name === name).tables
      const [{ argv, input }] = planTable(name, table, [], { table: 'berth_' }).steps
      await host.run(['nft', 'delete', 'table', table.family, `berth_${table.name}`])
      expect(await host.run(argv, { input })).toMatchObject({ stderr: '' })
    },
    /** Answers a function that says whether what `send` sends gets past Berth's rules on a hook. */
    async watch(family, hook, match) {
      const chain = `add chain ${family} t ${hook} { type filter hook ${hook} priority 10; }`
      await host.must('nft', `add table ${family} t; ${chain}; add rule ${family} t ${hook} ${match} counter`)
      const count = async () => /packets (\d+)/.exec(await host.must('nft', 'list', 'chain', family, 't', hook))[1]
      return async (address, input = 'x') => {
        const before = await count()
        await guest.run(['socat', '-u', '-', address], { input })
        return (await count()) !== before
      }
    },
  }
}

test('a VNIC with 256 overlapping address pairs is filtered, and answers no DHCP client from any port', async () => {
  const { guest, load, watch } = await bench()
  const pairs = ['fd00:7::/64', 'fd00:7::/80', 'fd00:7::9', 'fd00:7:0:1::/64', '10.0.0.0/24', '10.0.0.9']
  while (pairs.length < 256) pairs.push(`fd00:1::${(pairs.length * 2).toString(16)}`)
  const allow = (addresses) => {
    const allowed = addresses.map((address) => ({ mac_address: MAC, address }))
    return load('firewall', [plumbed(vlan, { vnics: [vnic({ allowed })] })])
  }
  await allow(pairs)
  await guest.ip('address add fd00:7::9/64 dev eth0 nodad', 'address add 10.0.0.9/24 dev eth0')
  await guest.ip(...['fd00:7::1', '10.0.0.1'].map((peer) => `neighbour add ${peer} lladdr 02:00:00:00:00:01 dev eth0`))
  const passes = await watch('bridge', 'prerouting', 'ether daddr 02:00:00:00:00:01')
  const advertises = (head, tail) => {
    const message = `8800000020000000${head}${tail.padStart(32 - head.length, '0')}`
    return passes('IP6-SENDTO:[fd00:7::1]:58', Buffer.from(message, 'hex'))
  }
  expect([await advertises('fd000001', '1fe'), await advertises('fd00000700000001', 'ff')]).toEqual([true, true])
  expect([await advertises('fd000001', '1fd'), await advertises('fd00000700000002', '0')]).toEqual([false, false])

  for (const [peer, client] of [
    ['10.0.0.1', 68],
    ['[fd00:7::1]', 546],
  ]) {
    expect([await passes(`UDP-SENDTO:${peer}:${client}`), await passes(`UDP-SENDTO:${peer}:9`)]).toEqual([false, true])
  }
  await allow([...pairs.slice(2), '::/0', '0.0.0.0/0'])
  expect(await advertises('fd000001', '1fd')).toBe(true)
})

test("a gateway takes from its own bridge only that network's sources", async () => {
  const { host, guest, load, watch } = await bench()
  await host.must('sysctl', '-qw', 'net.ipv4.ip_forward=1', 'net.ipv6.conf.all.forwarding=1')
  await host.ip('link add name brbseg-b up type bridge', 'address add fe80::1/64 dev brbseg-a nodad')
  const sides = [
    ['a', '10.0.0.1/24', 'fd00:a::1/64'],
    ['b', '10.1.0.1/24', 'fd00:b::1/64'],
  ]
  for (const [side, v4, v6] of sides) {
    await host.ip(`address add ${v4} dev brbseg-${side}`, `address add ${v6} dev brbseg-${side} nodad`)
  }
  const routed = (side, addresses) => plumbed({ ...vlan, id: `seg-${side}` }, { gateway: gateway({ addresses }) })
  await load('isolation', [
    ...sides.map(([side, ...addresses]) => routed(side, addresses)),
    routed('c', ['10.2.0.1/24']),
  ])
  await host.ip('link add name out up type bridge', 'address add 192.0.2.1/24 dev out')
  await guest.ip(
    ...['10.0.0.9/24', '10.9.0.9/32'].map((address) => `address add ${address} dev eth0`),
    ...['fd00:a::9/64', 'fd00:b::9/128', 'fe80::9/64'].map((address) => `address add ${address} dev eth0 nodad`),
    ...['10.0.0.1', 'fd00:a::1', 'fe80::1'].map((peer) => `neighbour add ${peer} lladdr 02:00:00:00:00:01 dev eth0`),
    ...['10.0.0.1', 'fd00:a::1'].map((peer) => `route add default via ${peer}`),
  )
  const routes = await watch('inet', 'forward', 'meta l4proto udp')
  const takes = await watch('inet', 'input', 'meta l4proto udp')
  const udp = (from, to, port = 9) => `UDP-SENDTO:${to}:${port},bind=${from},so-bindtodevice=eth0`

  expect(await routes(udp('10.0.0.9', '192.0.2.5'))).toBe(true)
  expect(await routes(udp('10.9.0.9', '10.1.0.5'))).toBe(false)
  expect(await routes(udp('[fd00:b::9]', '[fd00:b::5]'))).toBe(false)
  expect(await takes(udp('[fd00:a::9]', '[fd00:a::1]'))).toBe(true)
  expect(await takes(udp('[fd00:b::9]', '[fd00:a::1]'))).toBe(false)
  expect(await takes(udp('[fe80::9]', '[fe80::1]'))).toBe(true)
  expect(await takes(udp('[fe80::9]', '[fe80::1]', 4789))).toBe(false)
})
