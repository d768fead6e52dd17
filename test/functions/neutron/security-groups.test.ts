import { expect, test } from 'vitest'
import { openNeutron, outcome, UNKNOWN_ID } from './neutron.ts'

async function withGroup() {
  const neutron = await openNeutron()
  const { alice } = neutron
  const network_id = (await alice.create('network')).id
  const group = await alice.create('security_group', { name: 'web' })
  const rule = (fields = {}) => ({ security_group_id: group.id, direction: 'ingress', ...fields })
  return { ...neutron, network_id, group, rule }
}

const summary = ({ security_group_rules }) =>
  security_group_rules.map((rule) => `${rule.direction} ${rule.ethertype} ${rule.remote_group_id}`).sort()

test('a port joins the default group, which lets its members in and everything out', async () => {
  const { alice, network_id, group } = await withGroup()
  const [standard] = await alice.read('security-groups?name=default')
  expect(summary(standard)).toEqual([
    'egress IPv4 null',
    'egress IPv6 null',
    `ingress IPv4 ${standard.id}`,
    `ingress IPv6 ${standard.id}`,
  ])
  expect(summary(group)).toEqual(['egress IPv4 null', 'egress IPv6 null'])
  const port = await alice.create('port', { network_id })
  expect(port).toMatchObject({ port_security_enabled: true, security_groups: [standard.id] })
  expect((await alice.create('port', { network_id, security_groups: [] })).security_groups).toEqual([])
  expect(await alice.read(`ports?security_groups=${standard.id}`)).toEqual([port])
  expect(await alice.create('port', { network_id, device_owner: 'network:router_interface' })).toMatchObject({
    port_security_enabled: false,
    security_groups: [],
  })
})

test('the default group keeps its name, and comes back after an admin has deleted it', async () => {
  const { alice, admin, network_id, group } = await withGroup()
  const port = await alice.create('port', { network_id })
  const [id] = port.security_groups
  expect(await alice.tryCreate('security_group', { name: 'Default' })).toBe('409 SecurityGroupDefaultAlreadyExists')
  expect(await alice.tryUpdate('security_group', group.id, { name: 'default' })).toMatch(/^409/)
  expect(await alice.tryUpdate('security_group', id, { name: 'mine' })).toBe('409 SecurityGroupCannotUpdateDefault')
  expect(await admin.tryDelete('security_group', id)).toBe('409 SecurityGroupInUse')
  await alice.tryDelete('port', port.id)
  expect(await alice.tryDelete('security_group', id)).toBe('409 SecurityGroupCannotRemoveDefault')
  expect(await admin.tryDelete('security_group', id)).toBe('204')
  const [next] = (await alice.create('port', { network_id })).security_groups
  expect(next).not.toBe(id)
  expect((await alice.read(`security-groups/${next}`)).name).toBe('default')
})

test.each([
  [
    { protocol: 'TCP', port_range_min: '22', port_range_max: 22 },
    { protocol: 'tcp', port_range_min: 22 },
  ],
  [
    { protocol: 17, port_range_min: 1, port_range_max: 65535 },
    { protocol: '17', port_range_max: null },
  ],
  [
    { protocol: 'icmp', ethertype: 'ipv6', port_range_min: 128 },
    { protocol: 'ipv6-icmp', ethertype: 'IPv6' },
  ],
  [
    { protocol: 'icmp', port_range_min: 0, port_range_max: 0 },
    { port_range_min: 0, port_range_max: 0 },
  ],
  [{ remote_ip_prefix: '192.0.2.9/24' }, { remote_ip_prefix: '192.0.2.9/24', normalized_cidr: '192.0.2.0/24' }],
  [{ remote_ip_prefix: '2001:DB8::1', ethertype: 'IPv6' }, { remote_ip_prefix: '2001:db8::1/128' }],
  [
    { remote_ip_prefix: '', remote_group_id: null },
    { remote_ip_prefix: null, protocol: null },
  ],
])('the rule %j is shown as %j', async (given, shown) => {
  const { alice, rule } = await withGroup()
  expect(await alice.create('security_group_rule', rule(given))).toMatchObject(shown)
})

test('a rule that cannot be enforced is refused by its cause', async () => {
  const { alice, rule, group } = await withGroup()
  const cases = [
    [{ protocol: 'nope' }, '400 SecurityGroupRuleInvalidProtocol'],
    [{ protocol: 256 }, '400 SecurityGroupRuleInvalidProtocol'],
    [{ protocol: 'ipv6-frag' }, '400 SecurityGroupEthertypeConflictWithProtocol'],
    [{ port_range_min: 80, port_range_max: 80 }, '400 SecurityGroupProtocolRequiredWithPorts'],
    [{ protocol: 'gre', port_range_min: 80 }, '400 SecurityGroupInvalidProtocolForPort'],
    [{ protocol: 'tcp', port_range_min: 0, port_range_max: 80 }, '400 SecurityGroupInvalidPortValue'],
    [{ protocol: 'tcp', port_range_min: 81, port_range_max: 80 }, '400 SecurityGroupInvalidPortRange'],
    [{ protocol: 'tcp', port_range_min: 81 }, '400 SecurityGroupInvalidPortRange'],
    [{ protocol: 'icmp', port_range_min: 256 }, '400 SecurityGroupInvalidIcmpValue'],
    [{ protocol: 'icmp', port_range_max: 3 }, '400 SecurityGroupMissingIcmpType'],
    [{ remote_ip_prefix: '::/0' }, '400 SecurityGroupRuleParameterConflict'],
    [{ remote_ip_prefix: '10.0.0.0/8', remote_group_id: group.id }, '400 SecurityGroupMultipleRemoteEntites'],
    [{ remote_group_id: 'nope' }, '404 SecurityGroupNotFound'],
    [{ remote_address_group_id: UNKNOWN_ID }, '404 AddressGroupNotFound'],
    [{ direction: 'egress', remote_ip_prefix: '0.0.0.0/0' }, '409 SecurityGroupRuleExists'],
  ] as const
  for (const [fields, expected] of cases) {
    expect(await alice.tryCreate('security_group_rule', rule(fields)), JSON.stringify(fields)).toBe(expected)
  }
  expect(await alice.read(`security-groups/${group.id}`)).toEqual(group)
})

test('a repeated rule names the first, however its protocol is spelled', async () => {
  const { alice, rule } = await withGroup()
  const first = await alice.create('security_group_rule', rule({ protocol: 'udp' }))
  const { body } = await alice.send('POST', 'security-group-rules', { security_group_rule: rule({ protocol: 17 }) })
  expect(body.NeutronError.message).toBe(`Security group rule already exists. Rule id is ${first.id}.`)
})

test.each([3, 35])('%i rules are created all or nothing', async (count) => {
  const { alice, rule, group } = await withGroup()
  const many = Array.from({ length: count }, (_, n) => rule({ protocol: String(n + 100) }))
  const post = async (security_group_rules) =>
    outcome(await alice.send('POST', 'security-group-rules', { security_group_rules }))
  expect(await post([...many, many[0]])).toBe('409 DuplicateSecurityGroupRuleInPost')
  expect(await post([...many, rule({ security_group_id: UNKNOWN_ID })])).toBe('400 SecurityGroupNotSingleGroupRules')
  expect(await post([...many, rule({ direction: 'egress' })])).toBe('409 SecurityGroupRuleExists')
  expect(await alice.read(`security-groups/${group.id}`)).toEqual(group)
  expect(await post(many)).toBe('201')
  const after = await alice.read(`security-groups/${group.id}`)
  expect([after.security_group_rules.length, after.revision_number]).toEqual([count + 2, 2])
})

test('deleting a group deletes the rules that name it, and revises their groups', async () => {
  const { alice, rule, group } = await withGroup()
  const remote = await alice.create('security_group')
  const named = await alice.create('security_group_rule', rule({ remote_group_id: remote.id }))
  expect(await alice.tryDelete('security_group', remote.id)).toBe('204')
  expect(await alice.tryRead(`security-group-rules/${named.id}`)).toBe('404 SecurityGroupRuleNotFound')
  const after = await alice.read(`security-groups/${group.id}`)
  expect([summary(after), after.revision_number]).toEqual([summary(group), 3])
})

test('a port is in stateful groups or in stateless ones, and a group with ports keeps its kind', async () => {
  const { alice, network_id, group } = await withGroup()
  const stateless = await alice.create('security_group', { stateful: false })
  const port = await alice.create('port', { network_id, security_groups: [group.id] })
  const both = { security_groups: [group.id, stateless.id] }
  expect(await alice.tryUpdate('port', port.id, both)).toBe('409 SecurityGroupConflict')
  expect(await alice.tryUpdate('security_group', group.id, { stateful: false })).toBe('409 SecurityGroupInUse')
  await alice.update('security_group', stateless.id, { stateful: true })
  expect(await alice.update('port', port.id, both)).toMatchObject(both)
})

test('port security that is off admits neither groups nor address pairs', async () => {
  const { alice, network_id, group } = await withGroup()
  const [off, groups] = [{ port_security_enabled: false }, { security_groups: [group.id] }]
  const pairs = { allowed_address_pairs: [{ ip_address: '192.0.2.1' }] }
  const create = (fields) => alice.tryCreate('port', { network_id, ...fields })
  expect(await create({ ...off, ...groups })).toBe('400 PortSecurityAndIPRequiredForSecurityGroups')
  expect(await create({ ...off, ...pairs })).toBe('409 AddressPairAndPortSecurityRequired')
  const port = await alice.create('port', { network_id })
  expect(await alice.tryUpdate('port', port.id, off)).toBe('409 PortSecurityPortHasSecurityGroup')
  await alice.update('network', network_id, off)
  expect(await alice.create('port', { network_id })).toMatchObject({ ...off, security_groups: [] })
  expect(await alice.read(`ports/${port.id}`)).toEqual(port)
})

test('quotas count the default group and its rules, and never refuse them', async () => {
  const { alice, admin } = await openNeutron()
  await admin.update('quota', 'alice', { security_group: 0, security_group_rule: 5 })
  await alice.create('port', { network_id: (await alice.create('network')).id })
  expect(await alice.tryCreate('security_group', {})).toBe('409 OverQuota')
  await admin.update('quota', 'alice', { security_group: 2 })
  // A new group comes with two rules.
  expect(await alice.tryCreate('security_group', {})).toBe('409 OverQuota')
  await admin.update('quota', 'alice', { security_group_rule: 6 })
  const group = await alice.create('security_group')
  const rule = { security_group_id: group.id, direction: 'ingress' }
  expect(await alice.tryCreate('security_group_rule', rule)).toBe('409 OverQuota')
  await alice.tryDelete('security_group', group.id)
  expect(await alice.read('quotas/alice/details')).toMatchObject({
    security_group: { used: 1 },
    security_group_rule: { used: 4 },
  })
})

test('an address group holds each prefix once, and stays while a rule names it', async () => {
  const { alice, rule } = await withGroup()
  const { id, addresses } = await alice.create('address_group', {
    addresses: ['192.0.2.9/24', '192.0.2.0/24', '::1/128'],
  })
  expect(addresses).toEqual(['192.0.2.0/24', '::1/128'])
  const edit = (verb, ...addresses) => alice.send('PUT', `address-groups/${id}/${verb}_addresses`, { addresses })
  expect(outcome(await edit('add', '10.0.0.1', '::1'))).toBe('400 AddressesAlreadyExist')
  expect(outcome(await edit('remove', '10.0.0.1'))).toBe('404 AddressesNotFound')
  await edit('add', '10.0.0.1')
  expect((await edit('remove', '::1')).body.address_group.addresses).toEqual(['192.0.2.0/24', '10.0.0.1/32'])
  const named = await alice.create('security_group_rule', rule({ remote_address_group_id: id }))
  expect(await alice.tryDelete('address_group', id)).toBe('409 AddressGroupInUse')
  await alice.tryDelete('security_group_rule', named.id)
  expect(await alice.tryDelete('address_group', id)).toBe('204')
})
