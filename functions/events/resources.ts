import { timestamp } from '../../contract/events/event.ts'
import type { Network, Port, Segment, Subnet } from '../../core/network/model.ts'
import type { Resource } from '../../core/platform/store/resource.ts'

type Fields = Record<string, unknown>

/** Where Neutron has a name of its own for a field of a kind. Every other field is just put in snake_case. */
const NEUTRON_NAMES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  network: {
    external: 'router:external',
    zoneHints: 'availability_zone_hints',
  } satisfies Names<Network>,
  segment: { type: 'network_type' } satisfies Names<Segment>,
  subnet: {
    family: 'ip_version',
    gateway: 'gateway_ip',
    pools: 'allocation_pools',
    dhcp: 'enable_dhcp',
    dnsServers: 'dns_nameservers',
    subnetPoolId: 'subnetpool_id',
  } satisfies Names<Subnet>,
  port: {
    mac: 'mac_address',
    allocation: 'ip_allocation',
    host: 'binding:host_id',
    vnicType: 'binding:vnic_type',
    profile: 'binding:profile',
    dhcpOptions: 'extra_dhcp_opts',
    addressPairs: 'allowed_address_pairs',
  } satisfies Names<Port>,
  fixed_ips: { address: 'ip_address' },
  allowed_address_pairs: { address: 'ip_address', mac: 'mac_address' },
  extra_dhcp_opts: { name: 'opt_name', value: 'opt_value', family: 'ip_version' },
}

type Names<T> = Partial<Record<keyof T, string>>

/** Objects whose keys are Berth's, as are those of every object in a list. In any other, keys are users' text. */
const STRUCTURES = new Set(['change', 'link', 'plug', 'target', 'vpn'])

/** The field in which a plug-in keeps data of any shape. */
const OPAQUE = 'value'

/** A resource as an event shows it. */
export function renderResource(kind: string, { revision, ...resource }: Resource): Fields {
  const { retiring: _, ...fields } = renamed(kind, resource)
  return { ...fields, revision_number: revision }
}

function renamed(context: string, object: object): Fields {
  return Object.fromEntries(
    Object.entries(object).map(([field, value]) => {
      const name = NEUTRON_NAMES[context]?.[field] ?? field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
      return [name, rendered(name, value)]
    }),
  )
}

function rendered(name: string, value: unknown): unknown {
  if (name === OPAQUE) return value
  if (typeof value === 'number' && name.endsWith('_at')) return timestamp(value)
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? renamed(name, item) : item))
  return isObject(value) && STRUCTURES.has(name) ? renamed(name, value) : value
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}
