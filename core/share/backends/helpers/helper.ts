import type { Family } from '../../../ip/address.ts'
import type { RangeSet } from '../../../ip/range.ts'
import type { Route } from '../../../network/model.ts'
import type { SegmentSpec } from '../../../network/segments/wiring.ts'
import type { Sections } from '../../../platform/config/settings.ts'
import type { Context } from '../../../platform/context.ts'
import { derivedId } from '../../../platform/store/resource.ts'
import { shareError } from '../../errors.ts'
import type { DriverMode, Link, Metadata, ShareSubnet } from '../../model.ts'

/** Owns the ports of share servers and the networks that helpers make, so they count against no user's quota. */
export const SHARE_PROJECT = 'berth-share'

export const SERVER_PORT_OWNER = 'manila:share'

/** A way to find networks for share servers. The default export of a module may be one. */
export interface HelperPlugin {
  readonly plugin: 'network-helper'
  /** The value of `plugin =` that selects it. */
  readonly name: string
  readonly aliases?: readonly string[]
  /**
   * Makes the helper of one section. It must have no effect. To refuse the options, throw valibot's error, or any error
   * with the `key` at fault. `others` is for the built-in helpers: the sections that they read besides.
   */
  open(options: Metadata, section: string, others?: Sections): NetworkHelper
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

/** A network for Berth to make for this one server and subnet, and to delete with them. */
export interface NewPlace {
  readonly cidr: string
  /** The first address unless it is given. Null for none. */
  readonly gateway?: string | null
  /** Without it the network gets a segment as a tenant's does. */
  readonly segment?: SegmentSpec
}

/** A subnet of another address manager. Berth has no ports there, and the helper's `release` gives the addresses back. */
export interface OutsidePlace extends Partial<Omit<Link, 'family' | 'cidr' | 'outside'>> {
  readonly cidr: string
  readonly routes?: readonly Route[]
  /** On a routed network, where one address serves share subnets in every rack. */
  readonly routing?: Routing
  /** How many addresses are left, if that is known. */
  readonly free?: number
  /** Reserves an address. Asked again with the same key, as after a lost answer, it must give the same one. */
  take(key: string): Promise<{ readonly address: string; readonly mac?: string; readonly portId?: string }>
}

export interface Routing {
  /** All of the network's. */
  readonly segmentIds: readonly string[]
  /** Whether this is the subnet that the share subnet names, and not one in the host's own rack that stands in. */
  readonly named: boolean
}

/**
 * A helper says where a server belongs. On Berth's networks Berth makes and deletes the ports, so no helper can leak an
 * address there. Every call has an admin's rights, and may be repeated. An error with `refused: true` fails the work at
 * once, and the project is shown its message; after any other the call is tried again.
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
  /** Runs when its options are applied, and may ask other systems. It refuses them as `open` does. */
  check?(ctx: Context): Promise<void>
  /** Makes whatever is missing. A dry run may return `undefined` for a place that could be made. */
  locate(ctx: Context, request: NetworkRequest): Promise<Place | NewPlace | OutsidePlace | undefined>
  /**
   * Gives back all that it made or took for the server there, also if Berth never heard of it. It is called when the
   * server has no ports there any more, whether or not `locate` succeeded.
   */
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

/** Awaits a call of a helper, and makes its refusal Berth's. */
export async function heeding<T>(call: () => T | Promise<T>): Promise<T> {
  try {
    return await call()
  } catch (error) {
    const { refused, message } = (error ?? {}) as { refused?: unknown; message?: unknown }
    throw refused === true ? shareError('network_unusable', String(message), { cause: error }) : error
  }
}

/** A locally administered MAC that follows from the key of an address. */
export function derivedMac(key: string): string {
  return `fa${derivedId('mac', key).slice(-10)}`.replace(/..(?!$)/g, '$&:')
}
