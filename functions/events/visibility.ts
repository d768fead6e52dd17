import { FIELDS, storedFields } from '../../contract/neutron/stored.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import type { FloatingIp, Instance, Vnic } from '../../core/services/model.ts'
import type { UserMessage } from '../../core/share/messages/model.ts'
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

function showing<T extends Resource>(fields: readonly (keyof T)[], reduced?: (resource: T) => object): MemberView {
  const shown = new Set<unknown>([...ALWAYS, ...fields])
  return (resource) => {
    const plain: Record<string, unknown> = {}
    for (const field in resource) if (shown.has(field)) plain[field] = resource[field as never]
    return Object.assign(plain, reduced?.(resource as T)) as never
  }
}

/** The fields that contract/neutron marks with `event`. */
function declared(kind: keyof typeof FIELDS): MemberView {
  return showing(storedFields(FIELDS[kind]).flatMap(({ stored, event }) => (event ? (stored as keyof Resource) : [])))
}

function publicExports({ exportLocations }: { exportLocations: readonly ExportLocation[] }): object {
  const open = exportLocations.filter(({ adminOnly }) => !adminOnly)
  return { exportLocations: open.map(({ id, path, preferred }) => ({ id, path, preferred })) }
}

/** A kind or a field that is not named here is for admins only, so a new one is hidden until someone decides. */
export const MEMBER_VIEWS: ReadonlyMap<string, MemberView> = new Map(
  Object.entries({
    network: declared('network'),
    subnet: declared('subnet'),
    port: declared('port'),
    security_group: declared('security_group'),
    security_group_rule: declared('security_group_rule'),
    address_group: declared('address_group'),
    subnet_pool: declared('subnet_pool'),
    address_scope: declared('address_scope'),
    rbac_policy: declared('rbac_policy'),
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
        'snapshotId',
        'expiresAt',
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
