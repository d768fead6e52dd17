import { design } from '../../agent/design/design.ts'
import { dnsmasq } from '../../agent/design/dnsmasq.ts'
import { nftables } from '../../agent/design/firewall.ts'
import { NO_EXPORT_IDS, withExportIds } from '../../agent/export-ids.ts'
import { plan } from '../../agent/plan/plan.ts'
import { describeStep } from '../../agent/plan/steps.ts'

export const options = {
  host: 'h1',
  bridgeMappings: new Map([['rack1', 'br-ex']]),
  tunnelIp: '192.0.2.1',
  vxlanPort: 4789,
  stateDir: '/state',
  shareDir: '/shares',
  dhcp: dnsmasq,
  leaseSeconds: 600,
  firewall: nftables,
  plugPorts: true,
  proxyCommand: ['proxy'],
  intervalMs: 1000,
}

export const flat = { id: 'flat', network_type: 'flat', physical_network: 'rack1', segmentation_id: null }
export const vlan = { id: 'seg-a', network_type: 'vlan', physical_network: 'rack1', segmentation_id: 101 }
export const vxlan = { id: 'seg-x', network_type: 'vxlan', physical_network: null, segmentation_id: 7 }

export function subnet(fields = {}) {
  const modes = { ipv6_ra_mode: null, ipv6_address_mode: null }
  const base = { id: 's4', ip_version: 4, cidr: '10.0.0.0/24', gateway_ip: '10.0.0.1' }
  return { ...base, dns_nameservers: [], host_routes: [], ...modes, ...fields }
}

export function lease(fields = {}) {
  const base = {
    port_id: 'p1',
    mac_address: 'fa:16:3e:00:00:09',
    fixed_ips: [{ subnet_id: 's4', ip_address: '10.0.0.9' }],
  }
  return {
    ...base,
    extra_dhcp_opts: [],
    device_id: 'vm',
    device_owner: 'compute:nova',
    project_id: 'project',
    ...fields,
  }
}

export function dhcpServer(fields = {}) {
  const port = { mac_address: 'fa:16:3e:00:00:02', fixed_ips: [{ subnet_id: 's4', ip_address: '10.0.0.2' }] }
  const base = { id: 'd1', mtu: 1450, admin_state_up: true, segment: flat, leases_version: '1' }
  return { ...base, port, subnets: [subnet()], leases: [lease()], ...fields }
}

export function vnic(fields = {}) {
  const mac_address = 'fa:16:3e:00:00:09'
  return { tap: 'tap1', mac_address, allowed: [{ mac_address, address: '10.0.0.9' }], firewall: true, ...fields }
}

export function boundPort(fields = {}) {
  const { firewall, ...filter } = vnic()
  const state = { admin_state_up: true, status: 'DOWN', reason: null }
  return { id: 'p1', ...filter, security_groups: null, segment: { ...vlan, mtu: 1500 }, ...state, ...fields }
}

export function rule(fields = {}) {
  const remote = { remote_ip_prefix: null, remote_group_id: null, remote_address_group_id: null }
  const any = { protocol: null, port_range_min: null, port_range_max: null }
  return { direction: 'ingress', ip_version: 4, ...any, ...remote, ...fields }
}

/** Groups by id, each with its rules. */
export function security(groups, members = {}, stateful = true) {
  const entries = Object.entries(groups).map(([id, rules]) => [id, { id, stateful, rules: rules.map(rule) }])
  return { groups: Object.fromEntries(entries), members }
}

export function plumbed(segment, fields = {}) {
  return { ...segment, mtu: 1500, gateway: null, vnics: [], ...fields }
}

export function gateway(fields = {}) {
  return { addresses: ['10.0.0.1/24'], snat_cidr: '10.0.0.0/24', floating: [], vpn: null, ...fields }
}

export function nic(segment, fields = {}) {
  const base = { port_id: 'n1', mac_address: 'fa:16:3e:00:00:05', ip_address: '10.0.0.5', cidr: '10.0.0.0/24' }
  return {
    ...segment,
    segment_id: segment.id,
    ...base,
    gateway: '10.0.0.1',
    routes: [],
    mtu: 1450,
    admin: false,
    ...fields,
  }
}

export function shareServer(interfaces, clients = []) {
  return {
    id: 'ss1',
    interfaces,
    exports: [{ share_id: 'sh1', path: '/shares/sh1', size_gb: 1, is_new: true, clients }],
  }
}

export function blueprintOf(
  {
    dhcp = [],
    metadata = null,
    plumbing = [],
    servers = [],
    forwarders = [],
    peers,
    blocked = [],
    ports = [],
    security,
  },
  changed = {},
  circumstances = { tracking: 'bridge' },
) {
  const desired = {
    dhcp: { servers: dhcp, metadata },
    plumbing: { segments: plumbing, blocked_taps: blocked },
    storage: { servers, forwarders },
    peers,
    ports,
    security,
  }
  return design(desired, withExportIds(NO_EXPORT_IDS, ['sh1']), { ...options, ...changed }, circumstances)
}

export function link(fields = {}) {
  return { own: false, mac: '', mtu: 1500, up: true, addresses: [], floodTo: [], ...fields }
}

/** A table as it is read back, after the script that makes it from nothing. */
export function tableAfter(script) {
  const [, family, name] = /^add table (\S+) (\S+)/.exec(script)
  const [chains, sets] = [new Map(), new Map()]
  for (const [, kind, part, rest] of script.matchAll(/^add (chain|rule|set|element) \S+ \S+ (\S+)(.*)/gm)) {
    if (kind === 'chain') chains.set(part, [])
    else if (kind === 'rule') chains.get(part).push(/comment "(.*)"/.exec(rest)[1])
    else sets.set(part, new Set(kind === 'set' ? [] : rest.match(/[^\s{},]+/g)))
  }
  return { family, name, chains, sets }
}

/** A host with only the operator's bridge. */
export function bareHost() {
  const links = new Map([['br-ex', link({ kind: 'bridge', mtu: 9000 })]])
  return {
    links,
    sysctls: new Map(),
    namespaces: new Map(),
    tables: [],
    daemons: new Map(),
    folders: new Set(),
    placed: [],
  }
}

/** The plan's steps as text, without what depends on a digest. */
export function stepsOf(blueprint, observed = bareHost()) {
  return plan(blueprint, observed, options)
    .flat()
    .flatMap((job) => job.steps.map(describeStep))
    .map((line) => line.replace(/ (group|address|alias) (\d{10}|(02|fe):\S+|'.*')/g, '').replace(/berth-\w+-/g, ''))
}
