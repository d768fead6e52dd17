import type { Values } from '../../core/services/model.ts'

/** What networks and floating pools are both made from. */
export const BLOCK_FIELDS = {
  name: { type: 'text' },
  cidr: { type: 'cidr' },
  gateway: { type: 'address', nullable: true },
  first_address: { type: 'address' },
  last_address: { type: 'address' },
  physical_network: { type: 'text' },
  vlan: { type: 'integer' },
} as const

export const NETWORK_FIELDS = {
  ...BLOCK_FIELDS,
  cidr_v6: { type: 'cidr' },
  gateway_v6: { type: 'address', nullable: true },
  dns: { type: 'addresses' },
  mtu: { type: 'integer' },
  dhcp: { type: 'boolean' },
  dhcp_server: { type: 'address' },
  firewall: { type: 'boolean' },
  gateway_host: { type: 'text' },
  vpn_address: { type: 'address' },
  vpn_port: { type: 'integer' },
} as const

export type NewPoolBody = Partial<Values<typeof BLOCK_FIELDS>> & { cidr: string }
export type NewNetworkBody = Partial<Values<typeof NETWORK_FIELDS>> & { project_id?: string }
