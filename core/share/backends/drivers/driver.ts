import type { HostStorage } from '../../../hosts/model.ts'
import type { Context } from '../../../platform/context.ts'
import type {
  AccessRule,
  Allocation,
  Contents,
  DriverMode,
  Link,
  Metadata,
  SecurityService,
  Share,
  Snapshot,
} from '../../model.ts'
import type { StorageOperation } from './model.ts'

/** A kind of storage. The default export of a module may be one. */
export interface DriverPlugin {
  readonly plugin: 'share-driver'
  /** The value of `driver =` that selects it. */
  readonly name: string
  readonly aliases?: readonly string[]
  /** Added to the refusal of a mode, if its options decide which it has. */
  readonly modeHint?: string
  /**
   * Makes the driver of one back end from the keys that Berth itself does not read. It must have no effect. To refuse
   * the options, throw valibot's error, or any error with the `key` at fault.
   */
  open(options: Metadata): ShareDriver
}

export interface Abilities {
  readonly vendor: string
  readonly modes: readonly DriverMode[]
  /** Upper case. */
  readonly protocols: readonly string[]
  /** The addresses that a server needs on each subnet. */
  readonly allocations: number
  readonly multipleSubnets?: boolean
  /** It has `checkUpdate` and `update`. */
  readonly allocationUpdate?: boolean
  /** It has `createSnapshot` and `deleteSnapshot`. */
  readonly snapshots?: boolean
  readonly mountSnapshots?: boolean
  /** Its servers run under the agent of the back end's host, which must be alive for it to be chosen. */
  readonly hosted?: boolean
  /** Every call answers within moments, and so may be made while a user's request waits. */
  readonly quick?: boolean
  /** More capabilities, for extra specs to ask for. */
  readonly capabilities?: Readonly<Record<string, string | number | boolean>>
}

/** A server's addresses on one subnet. */
export interface NetworkInfo extends Link {
  /** Null for the admin network. */
  readonly shareSubnetId: string | null
  readonly network: string
  readonly netmask: string
  /** Null in IPv6. */
  readonly broadcast: string | null
  readonly allocations: readonly Allocation[]
}

export interface ServerInfo {
  readonly id: string
  readonly projectId: string
  /** One entry for each subnet. */
  readonly networks: readonly NetworkInfo[]
  readonly adminNetwork: NetworkInfo | null
  readonly securityServices: readonly SecurityService[]
  /** The details that `setupServer` and `update` have returned. */
  readonly details: Metadata
}

/** What every call is given. */
export interface Call {
  readonly ctx: Context
  readonly backend: { readonly name: string; readonly host: string; readonly mode: DriverMode }
  /** Null in single_svm mode. */
  readonly server: ServerInfo | null
  /**
   * For hosted drivers, at most once in a call. It ends the call and asks the host's agent to bring the server up to
   * date. The call is then made again, and this returns, or throws what the agent reported.
   */
  onHost(work?: HostRequest): Promise<void>
}

export interface HostRequest {
  readonly deleteShareId?: string
  readonly operation?: StorageOperation
}

/** What a back end offers at present, where that is less than its driver could. */
export interface Offer {
  /** In GiB. */
  readonly disk?: { readonly total: number; readonly free: number }
  readonly capabilities: Abilities['capabilities']
}

export interface ServerCall extends Call {
  readonly server: ServerInfo
}

export interface Export {
  readonly path: string
  readonly adminOnly?: boolean
  readonly preferred?: boolean
}

export interface ShareUpdate {
  readonly exportLocations?: readonly Export[]
  readonly poolName?: string
  /** Kept as the share's `providerLocation`. No two shares of a back end may have the same one. */
  readonly providerLocation?: string
}

/** Storage that an admin wants to have as a share. */
export interface Unmanaged {
  /** Its export path, as the admin gave it. */
  readonly path: string
  /** The request's `driver_options`. */
  readonly options: Metadata
}

export interface ManagedShare extends ShareUpdate {
  /** In GiB. A fraction is rounded up. */
  readonly size: number
}

export interface SnapshotUpdate {
  readonly exportLocations?: readonly Export[]
  readonly providerLocation?: string
}

/** Shares and snapshots are named by their ids. Whatever is left out stays as it is. */
export interface ServerUpdate {
  readonly shares?: Readonly<Record<string, ShareUpdate>>
  readonly snapshots?: Readonly<Record<string, SnapshotUpdate>>
  readonly details?: Metadata
}

/**
 * One back end. Any call may be repeated after a crash, so making what exists and deleting what does not are no errors.
 * A call fails by throwing, and the project is shown the error's message. If the error has `unchanged: true`, a share
 * that was to be resized or reverted stays available.
 */
export interface ShareDriver {
  readonly abilities: Abilities
  /** For hosted drivers, given what the host has reported. */
  offer?(storage: HostStorage | undefined): Offer
  /** Returns the server's details. */
  setupServer?(call: ServerCall): Promise<Metadata>
  /** Also called after a set-up that failed. */
  teardownServer?(call: ServerCall): Promise<void>
  /** Throws if the server cannot take another subnet. `link` is missing while that subnet is yet to be made. */
  checkUpdate?(call: ServerCall, contents: Contents, link: Link | undefined): Promise<void>
  /** The server's networks include the new ones, which `added` repeats. */
  update?(call: ServerCall, contents: Contents, added: readonly NetworkInfo[]): Promise<ServerUpdate>
  createShare(call: Call, share: Share): Promise<ShareUpdate>
  /** Its access rules go with it. */
  deleteShare(call: Call, share: Share): Promise<void>
  allowAccess(call: Call, share: Share, rule: AccessRule): Promise<void>
  denyAccess(call: Call, share: Share, rule: AccessRule): Promise<void>
  createSnapshot?(call: Call, share: Share, snapshot: Snapshot): Promise<SnapshotUpdate>
  deleteSnapshot?(call: Call, share: Share, snapshot: Snapshot): Promise<void>
  /** `share.size` is still the old size. */
  extendShare?(call: Call, share: Share, size: number): Promise<void>
  /** It must refuse a size that the data does not fit in. */
  shrinkShare?(call: Call, share: Share, size: number): Promise<void>
  /** The share is on the same server as `parent`, may be larger than the snapshot, and must outlive both. */
  createShareFromSnapshot?(call: Call, share: Share, snapshot: Snapshot, parent: Share): Promise<ShareUpdate>
  /** Gives the share the data and the size of its latest snapshot, which stays. */
  revertToSnapshot?(call: Call, share: Share, snapshot: Snapshot): Promise<void>
  /** Brings a share that an earlier version of the driver made up to date. Its clients may have to mount it again. */
  convertShare?(call: Call, share: Share): Promise<void>
  /** Takes over storage that exists. Later calls find it by the `providerLocation` that this returns. */
  manageShare?(call: Call, share: Share, found: Unmanaged): Promise<ManagedShare>
  /** Berth is about to forget the share and its access rules. The data must stay. */
  unmanageShare?(call: Call, share: Share): Promise<void>
}

/** An error that leaves a share as it was. */
export function unchanged(message: string): Error {
  return Object.assign(new Error(message), { unchanged: true })
}

/** One export for each address of a server. The first is preferred, and those on the admin network are for admins. */
export function exportsOf(server: ServerInfo, pathAt: (allocation: Allocation) => string): Export[] {
  return [...server.networks, ...(server.adminNetwork ? [server.adminNetwork] : [])]
    .flatMap((network) => network.allocations)
    .map((allocation, index) => ({
      path: pathAt(allocation),
      adminOnly: allocation.shareSubnetId === null,
      preferred: index === 0,
    }))
}

/** As `mount` takes it. */
export function nfsLocation(host: string, path: string): string {
  return `${host.includes(':') ? `[${host}]` : host}:${path}`
}
