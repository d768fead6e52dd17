import { describe, expect, test } from 'vitest'
import { withExportIds, withoutExportId } from '../../agent/export-ids.ts'
import { failureOf } from '../../agent/storage-tasks.ts'
import * as given from './fixtures.ts'

const { blueprintOf, flat, gateway, nic, plumbed, shareServer, vlan, vnic } = given
const unitOf = (name, desired, changed) => blueprintOf(desired, changed).units.find((unit) => unit.name === name)
const rulesOf = (unit, name) => unit.tables[0].chains.find((chain) => chain.name === name).rules

describe('a gateway', () => {
  test("forwards its project's VPN port, and translates floating addresses before it masquerades", () => {
    const floating = [{ address: '203.0.113.5', fixed_address: '10.0.0.9', bridge: null }]
    const vpn = { address: '203.0.113.1', port: 1001, private_address: '10.0.0.2', private_port: 1194 }
    const unit = unitOf('gateway-seg-a', { plumbing: [plumbed(vlan, { gateway: gateway({ floating, vpn }) })] })
    expect(unit.addresses).toEqual([{ device: 'brbseg-a', address: '10.0.0.1/24' }])
    expect(rulesOf(unit, 'prerouting')).toEqual([
      'ip daddr 203.0.113.1 udp dport 1001 dnat ip to 10.0.0.2:1194',
      'ip daddr 203.0.113.5 dnat ip to 10.0.0.9',
    ])
    expect(rulesOf(unit, 'postrouting')).toEqual([
      'iifname "brbseg-a" ip daddr != 10.0.0.0/24 ip saddr 10.0.0.9 snat ip to 203.0.113.5',
      'ip saddr 10.0.0.0/24 ip daddr 10.0.0.0/24 ct status dnat masquerade',
      'iifname "brbseg-a" ip daddr != 10.0.0.0/24 ip saddr 10.0.0.0/24 masquerade',
    ])
  })

  test("keeps its tenants off the host's tunnels", () => {
    const unit = unitOf('isolation', { plumbing: [plumbed(vlan, { gateway: gateway() })] })
    for (const chain of ['input', 'forward']) {
      expect(rulesOf(unit, chain)).toContain('iifname { "brbseg-a" } ip saddr { 10.0.0.0/24 } udp dport 4789 drop')
    }
  })

  test('with a value that is no address is refused, and the others are not', () => {
    const plumbing = [
      plumbed(vlan, { gateway: gateway({ snat_cidr: '0/0 accept' }) }),
      plumbed(flat, { gateway: gateway() }),
    ]
    expect([...blueprintOf({ plumbing }).refused.keys()]).toEqual(['gateway-seg-a'])
  })
})

describe('the firewall', () => {
  const plumbing = [plumbed(flat, { vnics: [vnic({ mac_address: 'x' }), vnic({ tap: 'tap2', firewall: false })] })]

  test('drops all from a VNIC that it cannot understand, and passes over one that is exempt', () => {
    const unit = unitOf('firewall', { plumbing })
    expect(rulesOf(unit, 'from_tap1')).toEqual(['drop'])
    expect(rulesOf(unit, 'prerouting')).toEqual(['iifname vmap { "tap1" : jump from_tap1 }'])
  })

  test('drops all from a tap whose port is down or gone', () => {
    const unit = unitOf('firewall', { plumbing, blocked: ['tap1', 'tap3'] })
    expect(rulesOf(unit, 'prerouting')).toEqual(['iifname vmap { "tap1" : drop, "tap3" : drop }'])
  })

  test('can be switched off or replaced', () => {
    expect(unitOf('firewall', { plumbing }, { firewall: null }).tables).toBeUndefined()
    const firewall = (vnics) => ({ daemons: [{ name: 'filter', argv: ['filter', ...vnics.map(({ tap }) => tap)] }] })
    expect(given.stepsOf(blueprintOf({ plumbing }, { firewall }))).toEqual(['start filter tap1 tap2'])
  })
})

describe('a share server', () => {
  const configOf = (clients) =>
    Object.values(unitOf('share-ss1', { servers: [shareServer([nic(flat)], clients)] }).daemons[0].reload.files)[0]

  test('denies everyone until there is a rule', () => {
    expect(configOf([])).toContain('Access_Type = None;')
    expect(configOf([])).not.toContain('CLIENT')
  })

  test('keeps the order of its rules', () => {
    const clients = [
      { cidr: 'fd00::9/127', level: 'ro' },
      { cidr: '0.0.0.0/0', level: 'rw' },
    ]
    expect(configOf(clients).match(/Clients = .*;/g)).toEqual([
      'Clients = fd00::8, fd00::9; Protocols = 4; Access_Type = RO;',
      'Clients = 0.0.0.0/1, 128.0.0.0/1; Protocols = 4; Access_Type = RW;',
    ])
  })

  test('gives no client more than its rule, when ganesha cannot be told that rule', () => {
    const rules = [
      ['fd00::1/128', 'rw'],
      ['fd00::/112', 'ro'],
      ['fd00::/64', 'rw'],
      ['fd01::/64', 'rw'],
    ]
    const config = configOf(rules.map(([cidr, level]) => ({ cidr, level })))
    expect(config.match(/(?<=Clients = )[^;]+/g)).toEqual(['fd00::1', 'fd01::/64'])
  })

  test.each([
    { ...shareServer([nic(flat)]), id: '../ss1' },
    shareServer([nic(flat)], [{ cidr: '*; }', level: 'rw' }]),
    { ...shareServer([nic(flat)]), exports: [{ share_id: 'sh1', path: '/a"; }', clients: [] }] },
  ])('is refused if a value could leave its place (%#)', (server) => {
    expect(blueprintOf({ servers: [server] }).refused.size).toBe(1)
  })

  test('takes the routes that apply to it, and no default route from the admin network', () => {
    const routes = [
      ['172.16.0.0/12', '10.0.0.254'],
      ['172.16.0.0/12', '10.0.0.253'],
      ['10.8.0.0/24', '0.0.0.0'],
      ['10.7.0.0/24', '10.0.0.5'],
      ['10.6.0.0/24', '192.0.2.9'],
      ['10.5.0.0/24', '10.0.0.1'],
    ].map(([destination, nexthop]) => ({ destination, nexthop }))
    const admin = nic(flat, {
      port_id: 'n0',
      ip_address: '10.5.0.5',
      cidr: '10.5.0.0/24',
      gateway: '10.5.0.1',
      admin: true,
    })
    const { namespace } = unitOf('share-ss1', { servers: [shareServer([admin, nic(flat, { routes })])] })
    expect(namespace.routes.map(({ destination, via }) => [destination, via])).toEqual([
      ['172.16.0.0/12', '10.0.0.254'],
      ['10.8.0.0/24', undefined],
      ['0.0.0.0/0', '10.0.0.1'],
    ])
  })

  test('keeps its export ids, and uses one again only after all others', () => {
    const ids = withExportIds(withoutExportId({ last: 2, shares: { a: 1, b: 2 } }, 'b'), ['a', 'c'])
    expect(ids.shares).toEqual({ a: 1, c: 3 })
    expect(withExportIds({ ...ids, last: 65_535 }, ['d']).shares.d).toBe(2)
  })

  test("its task fails for its own faults and its forwarder's, and never deletes a share that is exported", () => {
    const storage = {
      servers: [shareServer([nic(vlan)])],
      forwarders: [{ id: 'f', service: nic(vlan), tenant: nic(flat) }],
    }
    const task = { server_id: 'ss1', delete_share_id: null }
    expect(failureOf(task, storage, new Map([['share-other', 'no']]))).toBeUndefined()
    expect(failureOf(task, storage, new Map([['forward-f', 'no bridge']]))).toBe('no bridge')
    expect(failureOf({ ...task, delete_share_id: 'sh1' }, storage, new Map())).toContain('still exported')
  })
})
