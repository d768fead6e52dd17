import { PARTS } from '../../../../core/operations/inventory/model.ts'
import { ADMINS, under } from '../row.ts'

const row = under('/v1/inventory')

const id = (n: number) => `00000000-0000-4000-8000-00000000000${n}`
const onNetwork = { network_id: id(1), name: 'new' }
const segment = { kind: 'segment', id: id(2), ...onNetwork, type: 'vlan', physical_network: 'rack', segmentation_id: 9 }

const RECORDS = [
  { kind: 'project', id: id(0), name: 'new', tags: ['new'] },
  { kind: 'host', name: 'h3', bridge_mappings: { rack: 'br0' }, tunnel_types: ['gre'], tunnel_ip: '192.0.2.3' },
  { kind: 'segment_range', id: id(3), type: 'vxlan', first: 5000, last: 5009 },
  {
    kind: 'subnet_pool',
    id: id(4),
    name: 'new',
    prefixes: ['10.12.0.0/16'],
    min_length: 16,
    default_length: 24,
    max_length: 28,
  },
  { kind: 'network', id: id(1), project_id: '{project}', mtu: 1400, first_segment: segment },
  { ...segment, network_id: '{network}' },
  {
    kind: 'subnet',
    id: id(5),
    network_id: '{spareNetwork}',
    cidr: '10.12.0.0/24',
    gateway: '10.12.0.1',
    pools: [{ start: '10.12.0.9', end: '10.12.0.99' }],
  },
  { kind: 'address_scope', id: id(7), name: 'new', family: 4 },
  {
    kind: 'rbac_policy',
    id: id(8),
    object_type: 'network',
    object_id: '{network}',
    action: 'access_as_shared',
    target: 'new',
  },
  { kind: 'port', id: id(6), network_id: '{network}', addresses: ['10.0.0.77'], mac: 'fa:16:3e:00:00:09' },
]

export const rows = [
  ...PARTS.map((part) => row(`GET /${part}?limit=5`, ADMINS)),
  ...RECORDS.map((record) => row('PUT /', ADMINS, { records: [record] })),
  row('PUT /', ADMINS, { records: RECORDS.slice(0, 5), dry_run: true }),
  row('PUT /segments/{segment}/dhcp', ADMINS),
]
