import { visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { listBackends } from '../backends/backends.ts'
import { subnetsFor } from '../backends/scheduler.ts'
import { findZone } from '../backends/zones.ts'
import { requireActive, shareError } from '../errors.ts'
import type { Metadata, Share, ShareNetwork, ShareType, Snapshot } from '../model.ts'
import { shareNetworks, shares, snapshots } from '../model.ts'
import { defaultShareNetwork } from '../networks/access.ts'
import { HANDLES_SERVERS, specFlag, specZones } from '../specs/model.ts'
import { effectiveSpecs, resolveShareType, shareTypes } from '../types/types.ts'
import { requireAvailable } from './access.ts'

export interface NewShare {
  readonly protocol: string
  /** In GiB. A share from a snapshot has the snapshot's, unless it is given. */
  readonly size?: number
  readonly name?: string | null
  readonly description?: string | null
  readonly metadata?: Metadata
  readonly shared?: boolean
  /** An id or a name. */
  readonly type?: string
  readonly shareNetworkId?: string
  readonly zone?: string
  readonly snapshotId?: string
}

/** What a request for a share names, looked up and checked. */
export interface Resolved {
  readonly type: ShareType
  readonly size: number
  readonly zone: string | undefined
  readonly network: Row<ShareNetwork> | undefined
  readonly source?: Source
}

/** The snapshot that a share is made from, and the share that it was taken of. */
interface Source {
  readonly snapshot: Row<Snapshot>
  readonly parent: Row<Share>
}

export const LARGEST_GB = 2 ** 31 - 1

function refuse(message: string): never {
  throw shareError('invalid_share', message)
}

/** "Not found" errors come before errors about values that do not fit. */
export async function resolveRequest(ctx: Context, input: NewShare): Promise<Resolved> {
  const snapshot = input.snapshotId ? await visibleRow(ctx, snapshots, input.snapshotId) : undefined
  const zone = input.zone ? await findZone(ctx, input.zone) : undefined
  if (input.zone && !zone) throw notFound('availability_zone', input.zone)
  const named = input.shareNetworkId ? await visibleRow(ctx, shareNetworks, input.shareNetworkId) : undefined
  if (snapshot) return resolveClone(ctx, { ...input, zone }, snapshot)
  const stored = await resolveShareType(ctx, input.type)
  const type = { ...stored, extraSpecs: await effectiveSpecs(ctx, stored) }
  const size = input.size ?? refuse('A share needs a size, unless it is made from a snapshot.')
  requireSizeOfType(type, size)
  await requireProtocol(ctx, input.protocol)
  const zones = specZones(type.extraSpecs)
  if (zone && zones && !zones.includes(zone)) refuse(`Share type ${type.name} is for ${zones.join(', ')}, not ${zone}.`)
  if (!specFlag(type.extraSpecs, HANDLES_SERVERS)) return { type, size, zone, network: undefined }

  const network = named ?? (await defaultShareNetwork(ctx, type))
  requireActive(network.data)
  if (zone ? subnetsFor(network.data, zone).length === 0 : network.data.subnets.length === 0) {
    const where = zone ? ` for zone ${zone}, and no default one` : ''
    refuse(`Share network ${network.data.id} has no subnet${where}. Add one.`)
  }
  return { type, size, zone, network }
}

/** A share from a snapshot is like the snapshot's share in all but its size. */
async function resolveClone(ctx: Context, input: NewShare, snapshot: Row<Snapshot>): Promise<Resolved> {
  const parent = await shares.require(ctx, snapshot.data.shareId)
  const { id, typeId, shareNetworkId, zone, protocol, cloneSupport } = parent.data
  const stored = input.type ? await resolveShareType(ctx, input.type) : (await shareTypes.require(ctx, typeId)).data
  if (!cloneSupport) refuse(`Share ${id} is of a type without create_share_from_snapshot_support.`)
  requireAvailable('Snapshot', snapshot.data)
  const inherited = [
    ['share type', stored.id, typeId],
    ['protocol', input.protocol.toUpperCase(), protocol],
    ['availability zone', input.zone, zone],
    ['share network', shareNetworkId && input.shareNetworkId, shareNetworkId],
  ]
  for (const [what, asked, own] of inherited) {
    if (asked && asked !== own) refuse(`A share from a snapshot has the ${what} of its source: ${own}, not ${asked}.`)
  }
  const { size = snapshot.data.size } = input
  if (size < snapshot.data.size) refuse(`The snapshot has ${snapshot.data.size} GiB, which does not fit in ${size}.`)
  const type = { ...stored, extraSpecs: await effectiveSpecs(ctx, stored) }
  requireSizeOfType(type, size)
  const network = shareNetworkId ? await shareNetworks.require(ctx, shareNetworkId) : undefined
  if (network) requireActive(network.data)
  return { type, size, zone: zone ?? undefined, network, source: { snapshot, parent } }
}

export function requireSizeOfType({ name, extraSpecs }: ShareType, size: number): void {
  const least = Number(extraSpecs['provisioning:min_share_size'] ?? 1)
  const most = Number(extraSpecs['provisioning:max_share_size'] ?? LARGEST_GB)
  if (Number.isInteger(size) && least <= size && size <= most) return
  refuse(`A share of type ${name} takes a whole number of GiB from ${least} to ${most}, not ${size}.`)
}

async function requireProtocol(ctx: Context, protocol: string): Promise<void> {
  const usual = ['NFS', 'CIFS']
  if (usual.includes(protocol.toUpperCase())) return
  const offered = new Set([...usual, ...(await listBackends(ctx)).flatMap(({ driver }) => driver.abilities.protocols)])
  if (offered.has(protocol.toUpperCase())) return
  refuse(`Protocol ${protocol} is not offered. Choose from ${[...offered].join(', ')}.`)
}
