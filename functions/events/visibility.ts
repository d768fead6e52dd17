import type { Network, Port, Subnet } from '../../core/network/model.ts'
import type { SubnetPool } from '../../core/network/pools/model.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import type { FloatingIp, Instance, Vnic } from '../../core/services/model.ts'
import type { UserMessage } from '../../core/share/messages.ts'
import type {
  AccessRule,
  ExportLocation,
  SecurityService,
  Share,
  ShareNetwork,
  Snapshot,
} from '../../core/share/model.ts'

/** What the members of a resource's project may know of it. */
export type MemberView = (resource: Resource) => Resource

const ALWAYS = ['id', 'revision', 'createdAt', 'updatedAt', 'projectId']
const DESCRIBED = ['name', 'description', 'tags'] as const

function showing<T extends Resource>(fields: readonly (keyof T)[], reduced?: (resource: T) => object): MemberView {
  const shown = new Set<unknown>([...ALWAYS, ...fields])
  return (resource) => {
    const plain = Object.fromEntries(Object.entries(resource).filter(([field]) => shown.has(field)))
    return { ...plain, ...reduced?.(resource as T) } as Resource
  }
}

function publicExports({ exportLocations }: { exportLocations: readonly ExportLocation[] }): object {
  const open = exportLocations.filter(({ adminOnly }) => !adminOnly)
  return { exportLocations: open.map(({ id, path, preferred }) => ({ id, path, preferred })) }
}

/** A kind or a field that is not named here is for admins only, so a new one is hidden until someone decides. */
export const MEMBER_VIEWS: ReadonlyMap<string, MemberView> = new Map(
  Object.entries({
    network: showing<Network>([...DESCRIBED, 'adminStateUp', 'shared', 'external', 'mtu', 'zoneHints']),
    subnet: showing<Subnet>([
      ...DESCRIBED,
      ...(['networkId', 'family', 'cidr', 'gateway', 'pools', 'dhcp', 'dnsServers', 'hostRoutes'] as const),
      ...(['ipv6RaMode', 'ipv6AddressMode', 'serviceTypes', 'subnetPoolId'] as const),
    ]),
    port: showing<Port>([
      ...DESCRIBED,
      ...(['networkId', 'mac', 'fixedIps', 'allocation', 'adminStateUp', 'deviceId', 'deviceOwner'] as const),
      ...(['vnicType', 'dhcpOptions', 'addressPairs'] as const),
    ]),
    subnet_pool: showing<SubnetPool>([
      ...DESCRIBED,
      ...(['family', 'prefixes', 'minLength', 'defaultLength', 'maxLength', 'quota', 'shared', 'isDefault'] as const),
    ]),
    vnic: showing<Vnic>(['name', 'service', 'mac', 'instanceId', 'plug', 'floatingIpId']),
    instance: showing<Instance>(['name', 'vnics']),
    floating_ip: showing<FloatingIp>(['target']),
    share_network: showing<ShareNetwork>(
      ['name', 'description', 'shared', 'status', 'securityServiceIds'],
      ({ subnets }) => ({ subnets: subnets.map(({ link: _, ...subnet }) => subnet) }),
    ),
    share: showing<Share>(
      [
        'name',
        'description',
        'userId',
        'shared',
        'protocol',
        'size',
        'metadata',
        'typeId',
        'status',
        'zone',
        'shareNetworkId',
      ],
      publicExports,
    ),
    share_snapshot: showing<Snapshot>(
      ['name', 'description', 'userId', 'shareId', 'protocol', 'size', 'status'],
      publicExports,
    ),
    share_access_rule: showing<AccessRule>(['shareId', 'snapshotId', 'type', 'to', 'level', 'state', 'metadata']),
    security_service: showing<SecurityService>(['name', 'description', 'type', 'shareNetworkIds']),
    user_message: showing<UserMessage>([
      'resourceType',
      'resourceId',
      'action',
      'cause',
      'text',
      'requestId',
      'expiresAt',
    ]),
  }),
)
