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

const [text, optionalNumber] = [v.string(), v.nullable(v.number())]

const port = v.object({
  id: text,
  name: text,
  project_id: text,
  network_id: text,
  mac_address: text,
  addresses: v.array(text),
  device_owner: v.pipe(text, v.description('`compute:vnic` while a VNIC is in it, and empty while it is free.')),
})

const pool = v.object({
  id: text,
  name: text,
  cidr: optionalText,
  gateway: optionalText,
  physical_network: optionalText,
  vlan: optionalNumber,
})

const network = v.object({
  ...pool.entries,
  project_id: v.pipe(optionalText, v.description('Null for a network that all projects of the service share.')),
  cidr_v6: optionalText,
  gateway_v6: optionalText,
  dns: v.array(text),
  mtu: v.number(),
  dhcp: v.boolean(),
  dhcp_server: optionalText,
  firewall: v.boolean(),
  gateway_host: optionalText,
  vpn_address: optionalText,
  vpn_port: optionalNumber,
  vpn_private_address: optionalText,
})

const floatingIp = v.object({
  id: text,
  project_id: text,
  pool_id: text,
  address: optionalText,
  vnic_id: optionalText,
  fixed_address: optionalText,
})

export type PortView = v.InferOutput<typeof port>
export type PoolView = v.InferOutput<typeof pool>
export type NetworkView = v.InferOutput<typeof network>
export type FloatingIpView = v.InferOutput<typeof floatingIp>

/** What the built-in services show, by collection. */
export const VIEWS: Readonly<Record<string, v.GenericSchema>> = {
  vnics: VnicSchema,
  ports: port,
  floating_pools: pool,
  networks: network,
  floating_ips: floatingIp,
}
