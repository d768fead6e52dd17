import type { Family } from '../ip/address.ts'
import type { Route, SegmentType } from '../network/model.ts'
import type { Resource } from '../platform/store/resource.ts'
import { shareError } from './errors.ts'
import { JobCollection } from './job-collection.ts'
import type { ExtraSpecs } from './specs/model.ts'

export const DRIVER_MODES = ['single_svm', 'flat_multi_svm', 'managed_multi_svm'] as const
export type DriverMode = (typeof DRIVER_MODES)[number]

export type Metadata = Readonly<Record<string, string>>

/** What a project owns and names. */
export interface Named extends Resource {
  readonly projectId: string
  readonly name: string | null
  readonly description: string | null
}

/** A subnet and the layer-2 domain under it: all that a driver needs to plug a server in. */
export interface Link {
  readonly family: Family
  readonly cidr: string
  readonly gateway: string | null
  readonly mtu: number
  readonly segmentId: string | null
  readonly networkType: SegmentType | null
  readonly physicalNetwork: string | null
  readonly segmentationId: number | null
  /** The subnet is another address manager's, so Berth has neither its segment nor ports on it. */
  readonly outside?: true
}

/** The link details that a share subnet displays. Its creator can set them to anything, so no decision uses them. */
export interface DisplayedLink {
  readonly family: number | null
  readonly cidr: string | null
  readonly gateway: string | null
  readonly mtu: number | null
  readonly networkType: string | null
  readonly segmentationId: number | null
}

/** One subnet of a share network. Those with the same zone form a group, and a server is on all of one group. */
export interface ShareSubnet {
  readonly id: string
  /** Null for a default subnet, which serves the zones that have none of their own. */
  readonly zone: string | null
  readonly neutronNetId: string | null
  readonly neutronSubnetId: string | null
  /** Filled in when a server first has addresses for it. */
  readonly link: DisplayedLink
  readonly createdAt: number
  readonly updatedAt: number
}

/** A subnet that is being added to a group that has servers. */
export interface NetworkChange {
  readonly subnetId: string
  /** The servers that have yet to finish. */
  readonly serverIds: readonly string[]
  /** It can be cancelled only while it is being checked. */
  readonly phase: 'checking' | 'cancelling' | 'updating'
  readonly reason?: string
}

export const SHARE_NETWORK_STATUSES = ['active', 'error', 'network_change'] as const

/** What counts against share quotas. */
export interface Charged {
  /** False for what release 0.1.0 stored, until quotas/backfill.ts has counted it. */
  readonly charged: boolean
}

export interface ShareNetwork extends Named, Charged {
  /** Who created it. Release 0.1.0 did not record that. */
  readonly userId: string | null
  /** Public: every project can see and use it, and only admins can change it. */
  readonly shared: boolean
  readonly status: (typeof SHARE_NETWORK_STATUSES)[number]
  readonly subnets: readonly ShareSubnet[]
  readonly securityServiceIds: readonly string[]
  readonly change: NetworkChange | null
  /** When a user last changed its own fields. */
  readonly editedAt: number | null
}

/** One address of a server. Unless it is `outside`, it is written and removed together with the port that holds it. */
export interface Allocation extends Link {
  readonly portId: string
  /** Null for an address on the admin network. */
  readonly shareSubnetId: string | null
  readonly address: string
  readonly mac: string
  readonly routes: readonly Route[]
}

/** Berth sets the first five. The rest are Manila's, and an admin's to set. */
export const SERVER_STATUSES = [
  'creating',
  'active',
  'network_change',
  'error',
  'deleting',
  'inactive',
  'manage_starting',
  'manage_error',
  'unmanage_starting',
  'unmanage_error',
  'server_migrating',
  'server_migrating_to',
] as const

export interface ShareServer extends Resource {
  readonly projectId: string
  readonly shareNetworkId: string
  readonly backend: string
  /** `host@backend`. */
  readonly host: string
  /** The zone of its group of subnets. */
  readonly zone: string | null
  readonly shareSubnetIds: readonly string[]
  /** The subnets among `shareSubnetIds` that its driver has not configured yet. */
  readonly newSubnetIds: readonly string[]
  /** Cancelled subnets for which its helper has yet to release what it made. */
  readonly abandonedSubnetIds?: readonly string[]
  readonly status: (typeof SERVER_STATUSES)[number]
  /** The work under way. Jobs read this and not the status, which an admin may reset. */
  readonly pending: 'setup' | 'update' | 'delete' | null
  /** Identifies the latest update or retry. The job that does it has the same `workId`. */
  readonly workId?: string
  /** The work that last failed, and why. */
  readonly failure: { readonly during: 'setup' | 'update' | 'delete'; readonly reason: string } | null
  /** Null until it has been set up. */
  readonly identifier: string | null
  readonly updateSupport: boolean
  /** False once a share has been unmanaged from it. It may hold data that Berth does not list. */
  readonly autoDeletable?: false
  readonly allocations: readonly Allocation[]
  /** Either may hold credentials. */
  readonly secrets: {
    readonly details: Metadata
    /** The helpers that may hold something for it, so that one which has been replaced can still give that back. */
    readonly helpers?: readonly HelperRecipe[]
  }
}

/** A network helper as it was configured. */
export interface HelperRecipe {
  readonly plugin: string
  readonly section: string
  readonly options: Metadata
  readonly others: Readonly<Record<string, Metadata>>
}

export interface ExportLocation {
  readonly id: string
  readonly path: string
  readonly adminOnly: boolean
  readonly preferred: boolean
  readonly createdAt: number
  readonly updatedAt: number
}

const BASIC_STATUSES = ['creating', 'available', 'error', 'deleting', 'error_deleting'] as const

export const SNAPSHOT_STATUSES = [...BASIC_STATUSES, 'restoring'] as const
export type SnapshotStatus = (typeof SNAPSHOT_STATUSES)[number]

/** A share's status during each kind of work, and after it has failed. */
export const WORK_STATUSES = {
  extend: { during: 'extending', failed: 'extending_error' },
  shrink: { during: 'shrinking', failed: 'shrinking_error' },
  revert: { during: 'reverting', failed: 'reverting_error' },
  convert: { during: 'migrating', failed: 'error' },
  manage: { during: 'manage_starting', failed: 'manage_error' },
  unmanage: { during: 'unmanage_starting', failed: 'unmanage_error' },
} as const

/** Manila's, and only an admin's to set. */
export const MIGRATION_STATUSES = ['migrating', 'migrating_to', 'server_migrating'] as const

export const SHARE_STATUSES = [
  ...new Set([
    ...BASIC_STATUSES,
    ...Object.values(WORK_STATUSES).flatMap(({ during, failed }) => [during, failed]),
    ...MIGRATION_STATUSES,
  ]),
] as const
export type ShareStatus = (typeof SHARE_STATUSES)[number]

/** What is being done to a share. `size` is what the share will have afterwards, and its job has the same `id`. */
export type ShareWork = { readonly id: string } & (
  | { readonly action: 'extend' | 'shrink' | 'convert'; readonly size: number }
  | { readonly action: 'revert'; readonly size: number; readonly snapshotId: string }
  | { readonly action: 'manage'; readonly path: string }
  | { readonly action: 'unmanage' }
)

/** There are no replicas, so a share has exactly one instance: the same record, under `instanceId`. */
export interface Share extends Named, Charged {
  readonly instanceId: string
  readonly userId: string
  /** Public: every project can see it. */
  readonly shared: boolean
  /** Upper case. */
  readonly protocol: string
  /** In GiB. It is 0 for a share that was to be managed, until its driver has found it. */
  readonly size: number
  readonly metadata: Metadata
  readonly typeId: string
  /** What its type promised when it was made. */
  readonly snapshotSupport: boolean
  readonly mountSnapshotSupport: boolean
  readonly cloneSupport: boolean
  readonly revertSupport: boolean
  /** The snapshot that it was made from, which may be gone by now. */
  readonly snapshotId: string | null
  readonly status: ShareStatus
  /** Jobs read this and not the status, which an admin may reset. */
  readonly work: ShareWork | null
  /** Set while it is in the recycle bin: when it will be deleted. */
  readonly expiresAt: number | null
  readonly zone: string | null
  readonly shareNetworkId: string | null
  /** These two are null if no back end could take it. The host is `host@backend#pool`. */
  readonly backend: string | null
  readonly host: string | null
  readonly serverId: string | null
  /** Its driver's name for its storage, where that does not follow from the share's id. */
  readonly providerLocation: string | null
  readonly exportLocations: readonly ExportLocation[]
  /** While it is being managed: the options for its driver, which may hold credentials. */
  readonly secrets?: { readonly driverOptions: Metadata }
}

export interface Snapshot extends Named, Charged {
  readonly instanceId: string
  readonly userId: string
  readonly shareId: string
  readonly shareInstanceId: string
  readonly protocol: string
  readonly size: number
  /** Its share's type. Null until it is charged. */
  readonly typeId: string | null
  readonly status: SnapshotStatus
  readonly providerLocation: string | null
  readonly exportLocations: readonly ExportLocation[]
}

export const ACCESS_TYPES = ['ip', 'user', 'cert', 'cephx'] as const
export const ACCESS_LEVELS = ['rw', 'ro'] as const

export interface AccessRule extends Resource {
  readonly projectId: string
  readonly shareId: string
  /** Set for a rule that opens a mountable snapshot, and not the share itself. */
  readonly snapshotId: string | null
  readonly type: (typeof ACCESS_TYPES)[number]
  readonly to: string
  readonly level: (typeof ACCESS_LEVELS)[number]
  readonly state: 'queued_to_apply' | 'active' | 'queued_to_deny' | 'error'
  /** Set while its state is `error` only because its server's update failed. */
  readonly suspended?: true
  readonly metadata: Metadata
}

/** Whether this job's work is still pending. `workId` keeps a repeated job from picking up later work of the same kind. */
export function isPending(
  server: ShareServer | undefined,
  work: 'setup' | 'update',
  workId: string | undefined,
): server is ShareServer {
  return server?.pending === work && (server.workId === undefined || server.workId === workId)
}

/** The `host` of `host@backend#pool`. */
export function hostOf(pool: string | null | undefined): string | undefined {
  return pool?.split(/[@#]/)[0]
}

export const shareNetworks = new JobCollection<ShareNetwork, 'project' | 'name' | 'shared'>({
  kind: 'share_network',
  defaults: { userId: null, charged: false },
  indexes: {
    project: { of: (network) => network.projectId },
    name: { of: (network) => network.name },
    shared: { of: (network) => (network.shared ? 'true' : null) },
  },
})

function hasFailed({ status }: { readonly status: string }): boolean {
  return status.includes('error')
}

export const shareServers = new JobCollection<
  ShareServer,
  'project' | 'network' | 'host' | 'backend' | 'abandoned' | 'failed'
>({
  kind: 'share_server',
  indexes: {
    network: { of: (server) => server.shareNetworkId },
    project: { of: (server) => server.projectId },
    host: { of: (server) => server.host },
    backend: { of: (server) => server.backend },
    failed: { of: (server) => (server.failure || hasFailed(server) ? 'true' : null) },
    abandoned: { of: (server) => (server.abandonedSubnetIds?.length ? 'true' : null) },
  },
})

export const shares = new JobCollection<
  Share,
  'project' | 'name' | 'network' | 'host' | 'shared' | 'server' | 'serverless' | 'instance' | 'location' | 'failed'
>({
  kind: 'share',
  shards: 4,
  defaults: {
    ...{ cloneSupport: false, revertSupport: false, snapshotId: null },
    ...{ work: null, expiresAt: null, providerLocation: null, charged: false },
  },
  indexes: {
    project: { of: (share) => share.projectId },
    name: { of: (share) => share.name },
    network: { of: (share) => share.shareNetworkId },
    host: { of: (share) => hostOf(share.host) },
    failed: { of: (share) => (hasFailed(share) ? 'true' : null) },
    shared: { of: (share) => (share.shared ? 'true' : null) },
    server: { of: (share) => share.serverId },
    serverless: { of: (share) => (share.serverId === null ? share.backend : null) },
    instance: { of: (share) => share.instanceId },
    location: {
      of: (share) => share.providerLocation && `${share.backend} ${share.providerLocation}`,
      taken: (share) => shareError('already_managed', `${share.providerLocation} belongs to another share.`),
    },
  },
})

export const snapshots = new JobCollection<Snapshot, 'project' | 'name' | 'share' | 'instance'>({
  kind: 'share_snapshot',
  shards: 4,
  defaults: { typeId: null, charged: false },
  indexes: {
    project: { of: (snapshot) => snapshot.projectId },
    name: { of: (snapshot) => snapshot.name },
    share: { of: (snapshot) => snapshot.shareId },
    instance: { of: (snapshot) => snapshot.instanceId },
  },
})

export const accessRules = new JobCollection<AccessRule, 'share' | 'grant'>({
  kind: 'share_access_rule',
  shards: 4,
  indexes: {
    share: { of: (rule) => rule.shareId },
    grant: {
      // A single address is the same client with or without its prefix length.
      of: (rule) => `${rule.snapshotId ?? rule.shareId} ${rule.type} ${rule.to.replace(/(\.\d+)\/32$|\/128$/, '$1')}`,
      taken: (rule) => shareError('access_exists', `There is already a rule for ${rule.type} ${rule.to}.`),
    },
  },
})

export const SECURITY_SERVICE_TYPES = ['ldap', 'kerberos', 'active_directory'] as const

/** A directory that share servers join, to authenticate the clients of their shares. */
export interface SecurityService extends Named {
  readonly type: (typeof SECURITY_SERVICE_TYPES)[number]
  readonly dnsIp: string | null
  readonly server: string | null
  readonly domain: string | null
  readonly user: string | null
  readonly ou: string | null
  /** Written with the share network's own list, so a delete cannot race an attachment. */
  readonly shareNetworkIds: readonly string[]
  readonly secrets: { readonly password: string | null }
}

export const securityServices = new JobCollection<SecurityService, 'project'>({
  kind: 'security_service',
  indexes: { project: { of: (service) => service.projectId } },
})

/** What a server holds. */
export interface Contents {
  readonly shares: readonly Share[]
  readonly snapshots: readonly Snapshot[]
}

/** A class of storage that users ask for by name. */
export interface ShareType extends Resource {
  readonly name: string
  readonly description: string | null
  readonly isPublic: boolean
  readonly extraSpecs: ExtraSpecs
  /** The projects that may use it while it is not public. */
  readonly projectIds: readonly string[]
}

export interface GroupType extends Resource {
  readonly name: string
  /** Only admins see one that is not. */
  readonly isPublic: boolean
  readonly specs: Metadata
  readonly typeIds: readonly string[]
}
