import { CHANGE, CREATE, LIST, policy, READ, under } from '../row.ts'

const row = under('/network/v2.0')

const CHANGE_OWN = { ...CHANGE, outsider: 404 }
/** The outsider's own resource, pointed at something of the owner's. */
const ACROSS = policy('refused')

const described = { name: 'new', description: 'new' }
const addresses = (...cidrs) => ({ addresses: cidrs })
const rule = (fields) => ({ security_group_id: '{securityGroup}', direction: 'ingress', ...fields })
const web = rule({ ethertype: 'IPv4', protocol: 'tcp', port_range_min: 80, port_range_max: 81, description: 'new' })

export const rows = ['-', '_'].flatMap((joint) => {
  const [groups, rules, addressGroups] = ['security-groups', 'security-group-rules', 'address-groups'].map(
    (collection) => `/${collection.replaceAll('-', joint)}`,
  )
  const tags = `${groups}/{securityGroup}/tags`
  return [
    ...[
      [groups, 'securityGroup'],
      [rules, 'securityRule'],
      [addressGroups, 'addressGroup'],
    ].flatMap(([path, name]) => [
      row(`GET ${path}?project_id={project}`, LIST),
      row(`GET ${path}?id={${name}}`, LIST),
      row(`GET ${path}/{${name}}`, READ),
    ]),
    row(`GET ${rules}?security_group_id={securityGroup}`, LIST),
    row(`GET ${rules}?remote_address_group_id={addressGroup}`, LIST),

    row(`POST ${groups}`, CREATE, { security_group: { ...described, stateful: false } }),
    row(`PUT ${groups}/{securityGroup}`, CHANGE_OWN, { security_group: { ...described, stateful: false } }),
    row(`DELETE ${groups}/{spareGroup}`, CHANGE_OWN),
    row(`GET ${tags}`, READ),
    row(`PUT ${tags}`, CHANGE_OWN, { tags: ['red'] }),
    row(`DELETE ${tags}`, CHANGE_OWN),
    row(`GET ${tags}/blue`, READ),
    row(`PUT ${tags}/red`, CHANGE_OWN),
    row(`DELETE ${tags}/blue`, CHANGE_OWN),

    row(`POST ${rules}`, CHANGE_OWN, { security_group_rule: { ...web, remote_ip_prefix: '192.0.2.0/24' } }),
    row(`DELETE ${rules}/{securityRule}`, CHANGE_OWN),

    row(`POST ${addressGroups}`, CREATE, { address_group: { ...described, ...addresses('192.0.2.1/32') } }),
    row(`PUT ${addressGroups}/{addressGroup}`, CHANGE_OWN, { address_group: described }),
    row(`PUT ${addressGroups}/{addressGroup}/add_addresses`, CHANGE_OWN, addresses('198.51.100.0/24')),
    row(`PUT ${addressGroups}/{addressGroup}/remove_addresses`, CHANGE_OWN, addresses('192.0.2.0/24')),
    row(`DELETE ${addressGroups}/{spareAddressGroup}`, CHANGE_OWN),
  ]
})

rows.push(
  row('POST /security-groups', CREATE, { security_groups: [described, described] }),
  row('POST /security-groups', { ...CREATE, outsider: 400 }, { security_group: { project_id: '{project}' } }),
  row('POST /security-group-rules', CHANGE_OWN, {
    security_group_rules: [web, rule({ remote_group_id: '{spareGroup}' })],
  }),
  ...[{ remote_group_id: '{securityGroup}' }, { remote_address_group_id: '{addressGroup}' }].map((remote) =>
    row('POST /security-group-rules', ACROSS, {
      security_group_rule: rule({ security_group_id: '{theirGroup}', ...remote }),
    }),
  ),
  row('GET /ports?security_groups={securityGroup}', policy('blind')),
  row('PUT /ports/{port}', CHANGE_OWN, { port: { security_groups: ['{securityGroup}'] } }),
  row('PUT /ports/{port}', ACROSS, { port: { security_groups: ['{theirGroup}'] } }),
  row('PUT /ports/{port}', CHANGE_OWN, { port: { port_security_enabled: false, security_groups: [] } }),
  row('PUT /ports/{portOnShared}', policy('refused', { member: 403 }), {
    port: { port_security_enabled: false, security_groups: [] },
  }),
  row('POST /ports', policy('refused'), { port: { network_id: '{sharedNetwork}', port_security_enabled: false } }),
)
