import * as v from 'valibot'
import { fabricsOf, getHost, type HostStorage } from '../../../hosts/model.ts'
import { address, formatAddress, parseAddress } from '../../../ip/address.ts'
import { fabricOf } from '../../../network/model.ts'
import { booleanSetting, listSetting } from '../../../platform/config/settings.ts'
import type { Link, Share, Snapshot } from '../../model.ts'
import {
  type Call,
  type DriverPlugin,
  exportsOf,
  nfsLocation,
  type Offer,
  type ShareDriver,
  type ShareUpdate,
} from './driver.ts'
import type { StorageOperation } from './model.ts'

// The half of the driver that runs in Berth. The agent on the back end's host serves whatever servers/storage.ts lists,
// so each call only checks what it can here, waits for the agent to catch up, and returns the export locations.

const SEGMENT_TYPES = ['flat', 'vlan', 'vxlan']

/** Where NFSv4 clients find a share on each of its server's addresses. */
export function exportPath(share: Pick<Share, 'id'>): string {
  return `/shares/${share.id}`
}

const Options = v.strictObject({
  export_addresses: v.optional(
    v.pipe(
      listSetting,
      v.check((list) => list.every((text) => parseAddress(text) !== undefined), 'must be IP addresses, between commas'),
      v.transform((list) => [...new Set(list.map((text) => formatAddress(address(text))))]),
    ),
    '',
  ),
  root_squash: v.optional(booleanSetting, 'false'),
})

export interface GaneshaDriver extends ShareDriver {
  readonly options: v.InferOutput<typeof Options>
}

/** Real NFS: nfs-ganesha, in a network namespace for each server. */
export const ganesha: DriverPlugin = {
  plugin: 'share-driver',
  name: 'ganesha',
  modeHint: 'With export_addresses it has single_svm, and without them the others',
  open: (text) => driverWith(v.parse(Options, text)),
}

function driverWith(options: GaneshaDriver['options']): GaneshaDriver {
  const { export_addresses: addresses, root_squash } = options
  const describe = ({ server }: Call, share: Share): ShareUpdate => ({
    exportLocations: server
      ? exportsOf(server, ({ address }) => nfsLocation(address, exportPath(share)))
      : addresses.map((each, n) => ({ path: nfsLocation(each, exportPath(share)), preferred: n === 0 })),
  })
  const create = async (call: Call, share: Share, source?: Source): Promise<ShareUpdate> => {
    await call.onHost({ operation: { action: 'create', share_id: share.id, size_gb: share.size, source } })
    return describe(call, share)
  }
  return {
    options,
    abilities: {
      vendor: 'Berth (nfs-ganesha)',
      modes: addresses.length > 0 ? ['single_svm'] : ['flat_multi_svm', 'managed_multi_svm'],
      protocols: ['NFS'],
      allocations: 1,
      multipleSubnets: true,
      allocationUpdate: true,
      snapshots: true,
      hosted: true,
      quick: true,
      capabilities: { root_squash },
    },
    offer,
    ...serverCalls,
    ...accessCalls,
    ...volumeCalls,
    async update(call, { shares }) {
      await call.onHost()
      return { shares: Object.fromEntries(shares.map((share) => [share.id, describe(call, share)])) }
    },
    createShare: (call, share) => create(call, share),
    createShareFromSnapshot: (call, share, { id, shareId }) =>
      create(call, share, { share_id: shareId, snapshot_id: id }),
  }
}

type Source = Extract<StorageOperation, { action: 'create' }>['source']

function offer(storage: HostStorage | undefined): Offer {
  const { volumes = false, snapshots = false } = storage ?? {}
  return {
    disk: storage,
    capabilities: {
      size_enforcement: volumes,
      snapshot_support: snapshots,
      create_share_from_snapshot_support: snapshots,
      revert_to_snapshot_support: snapshots,
    },
  }
}

const serverCalls = {
  async setupServer(call) {
    const { networks, adminNetwork, securityServices } = call.server
    if (securityServices.length > 0) {
      throw new Error('The ganesha driver cannot join a security service. Use a share network without one.')
    }
    for (const link of adminNetwork ? [...networks, adminNetwork] : networks) await requirePluggable(call, link)
    await call.onHost()
    return { host: call.backend.host }
  },
  async teardownServer(call) {
    // If the host has been deleted, there is no agent to wait for. This is how the servers of a dead host are removed.
    if (await getHost(call.ctx, call.backend.host)) await call.onHost()
  },
  async checkUpdate(call, _contents, link) {
    if (link) await requirePluggable(call, link)
  },
} satisfies Partial<ShareDriver>

const accessCalls = {
  async allowAccess(call, _share, rule) {
    if (rule.type !== 'ip') throw new Error(`The ganesha driver enforces ip rules only, not ${rule.type}.`)
    // nfs-ganesha parses only two digits of a prefix length. From /120 on, the agent lists the addresses one by one.
    if (/\/1[01]\d$/.test(rule.to)) {
      throw new Error('nfs-ganesha cannot express a prefix from /100 to /119. Use /99 or shorter, or /120 or longer.')
    }
    await call.onHost()
  },
  denyAccess: (call) => call.onHost(),
} satisfies Partial<ShareDriver>

const volumeCalls = {
  deleteShare: (call, share) => call.onHost({ deleteShareId: share.id }),
  extendShare: (call, { id }, size) => call.onHost({ operation: { action: 'extend', share_id: id, size_gb: size } }),
  shrinkShare: (call, { id }, size) => call.onHost({ operation: { action: 'shrink', share_id: id, size_gb: size } }),
  convertShare: (call, { id, size }) => call.onHost({ operation: { action: 'convert', share_id: id, size_gb: size } }),
  createSnapshot: (call, _share, snapshot) => onSnapshot(call, 'snapshot', snapshot).then(() => ({})),
  deleteSnapshot: (call, _share, snapshot) => onSnapshot(call, 'delete_snapshot', snapshot),
  revertToSnapshot: (call, _share, snapshot) => onSnapshot(call, 'revert', snapshot),
} satisfies Partial<ShareDriver>

function onSnapshot(call: Call, action: 'snapshot' | 'delete_snapshot' | 'revert', snapshot: Snapshot): Promise<void> {
  return call.onHost({ operation: { action, share_id: snapshot.shareId, snapshot_id: snapshot.id } })
}

async function requirePluggable(
  { ctx, backend }: Call,
  { networkType, physicalNetwork, cidr, outside }: Link,
): Promise<void> {
  if (outside && physicalNetwork === null) {
    throw new Error(
      `${cidr} is in a tunnel that Berth's agents have no part in; the ganesha driver needs flat or vlan there.`,
    )
  }
  if (!networkType || !SEGMENT_TYPES.includes(networkType)) {
    throw new Error(`${cidr} is on ${networkType ?? 'no segment'}; the ganesha driver needs flat, vlan or vxlan.`)
  }
  const host = await getHost(ctx, backend.host)
  if (host && fabricsOf(host.data).includes(fabricOf({ type: networkType, physicalNetwork }))) return
  const lacks = physicalNetwork ? `bridge mapping for ${physicalNetwork}` : `${networkType} tunnels`
  throw new Error(`The storage host cannot reach ${cidr}: its agent reports no ${lacks}.`)
}
