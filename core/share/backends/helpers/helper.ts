import type { Family } from '../../../ip/address.ts'
import type { RangeSet } from '../../../ip/range.ts'
import type { Context } from '../../../platform/context.ts'
import type { DriverMode, Metadata, ShareSubnet } from '../../model.ts'

/** Owns the ports of share servers and the networks that helpers make, so they count against no user's quota. */
export const SHARE_PROJECT = 'berth-share'

/** A way to find networks for share servers. The default export of a module may be one. */
export interface HelperPlugin {
  readonly plugin: 'network-helper'
  /** The value of `plugin =` that selects it. */
  readonly name: string
  readonly aliases?: readonly string[]
  /**
   * Makes the helper of one section. It must have no effect. To refuse the options, throw valibot's error, or any error
   * with the `key` at fault.
   */
  open(options: Metadata, section: string): NetworkHelper
}

/** A server's request for addresses on one subnet. */
export interface NetworkRequest {
  readonly serverId: string
  readonly projectId: string
  readonly shareNetworkId: string
  /** The project that owns the share network. For a public one it is not the server's. */
  readonly ownerId: string
  /** Null when the addresses are for the admin network. */
  readonly subnet: Pick<ShareSubnet, 'id' | 'neutronNetId' | 'neutronSubnetId'> | null
  /** The back end's host. */
  readonly host: string
  /** Nothing will be allocated, and `release` will not be called. */
  readonly dryRun: boolean
}

/** One of Berth's networks. The addresses come from the first of the subnets that has enough. */
export interface Place {
  readonly networkId: string
  readonly subnetIds: readonly string[]
}

/**
 * A helper says where a server belongs; Berth makes and deletes the ports there, so no helper can leak an address.
 * Both calls have an admin's rights, and may be repeated. A refusal fails the work, and the project is shown its
 * message; after any other error the call is tried again.
 */
export interface NetworkHelper {
  /** The first is the mode of a back end that states only `driver_handles_share_servers`. */
  readonly modes: readonly DriverMode[]
  /** It can serve only share subnets that name a network and a subnet. */
  readonly needsSubnetIds?: boolean
  /** The options that may not change while a server has addresses from it. */
  readonly fixed?: Metadata
  /** The addresses that it hands out, if its options decide that. `wire` names the layer-2 domain, if they state it. */
  readonly range?: { readonly family: Family; readonly addresses: RangeSet; readonly wire: string | null }
  /** Makes whatever is missing. A dry run may return `undefined` for a place that could be made. */
  locate(ctx: Context, request: NetworkRequest): Promise<Place | undefined>
  /** Called when the server has no ports there any more, whether or not `locate` succeeded. */
  release?(ctx: Context, serverId: string, shareSubnetId: string | null): Promise<void>
}

/** Refuses one option of a driver or helper. */
export class OptionError extends Error {
  readonly key: string

  constructor(key: string, cause: string) {
    super(cause)
    this.key = key
  }
}
