import * as v from 'valibot'
import { optionalText } from '../values.ts'

export const VnicSchema = v.object({
  id: v.string(),
  name: v.string(),
  project_id: v.string(),
  service: v.string(),
  mac_address: v.string(),
  instance_id: optionalText,
  port_id: optionalText,
  network_id: optionalText,
  addresses: v.array(v.string()),
  host: optionalText,
})

export type VnicView = v.InferOutput<typeof VnicSchema>

export interface PortView {
  id: string
  name: string
  project_id: string
  network_id: string
  mac_address: string
  addresses: string[]
  /** `compute:vnic` while a VNIC is in it, and empty while it is free. */
  device_owner: string
}

export interface PoolView {
  id: string
  name: string
  cidr: string | null
  gateway: string | null
  physical_network: string | null
  vlan: number | null
}

export interface NetworkView extends PoolView {
  /** Null for a network that all projects of the service share. */
  project_id: string | null
  cidr_v6: string | null
  gateway_v6: string | null
  dns: string[]
  mtu: number
  dhcp: boolean
  dhcp_server: string | null
  firewall: boolean
  gateway_host: string | null
  vpn_address: string | null
  vpn_port: number | null
  vpn_private_address: string | null
}

export interface FloatingIpView {
  id: string
  project_id: string
  pool_id: string
  address: string | null
  vnic_id: string | null
  fixed_address: string | null
}
