import type { NetworkInfo } from '../../../client/services-types.ts'

/** A name that holds the syntax of every format that it is written into. */
export const AWKWARD_NAME = 'a --> <b/> "c" \\\nup echo d\r\u2028; flush ruleset ---\\'

/** A dual-stack VNIC with static addresses, set up on a host. */
export function info(fields: Partial<NetworkInfo> = {}): NetworkInfo {
  const mac_address = '02:00:00:00:00:01'
  return {
    vnic_id: '0123abcd-0000-4000-8000-000000000000',
    name: 'web',
    network_id: 'n',
    network_name: 'lab',
    cidr: '10.1.0.0/24',
    cidr_v6: '2001:db8::/64',
    netmask: '255.255.255.0',
    netmask_v6: '64',
    gateway: '10.1.0.1',
    gateway_v6: '2001:db8::1',
    dhcp_server: null,
    broadcast: '10.1.0.255',
    dns: ['10.0.0.53', '2001:db8::53'],
    ra_server: null,
    ip_address: '10.1.0.5',
    address_v6: '2001:db8::5',
    method: 'static',
    method_v6: 'static',
    routes: [{ destination: '10.2.0.0/16', nexthop: '10.1.0.254' }],
    mtu: 1500,
    host: 'h1',
    bridge: 'br0',
    requires_file_injection: true,
    tap: 'tap0123abcd-00',
    mac_address,
    allowed: ['10.1.0.5', '2001:db8::5', '2001:db8:1::/64'].map((address) => ({ mac_address, address })),
    firewall: true,
    ...fields,
  }
}
