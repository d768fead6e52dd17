import * as v from 'valibot'
import { booleanSetting, integerSetting } from '../../../platform/config/settings.ts'
import type { Key } from '../../../platform/store/item.ts'
import { keyPart } from '../../../platform/store/item.ts'
import { getRow } from '../../../platform/store/read.ts'
import { transact } from '../../../platform/store/transaction.ts'
import { DRIVER_MODES, type Share, type Snapshot } from '../../model.ts'
import type { ManagedShare, Unmanaged } from './driver.ts'
import {
  type Call,
  type DriverPlugin,
  type Export,
  exportsOf,
  nfsLocation,
  type ServerInfo,
  type ShareDriver,
  type SnapshotUpdate,
  unchanged,
} from './driver.ts'

const NOTICE = 'This back end is simulated and stores no data.'

const Options = v.strictObject({
  allocations: v.optional(integerSetting(1, 16), '1'),
  share_server_multiple_subnet_support: v.optional(booleanSetting, 'true'),
  network_allocation_update_support: v.optional(booleanSetting, 'true'),
  refuse_check: v.optional(booleanSetting, 'false'),
  fail_setup: v.optional(booleanSetting, 'false'),
  fail_update: v.optional(booleanSetting, 'false'),
  fail_resize: v.optional(booleanSetting, 'false'),
  fail_revert: v.optional(booleanSetting, 'false'),
  used_gb: v.optional(integerSetting(0, 2 ** 31 - 1), '0'),
})

/** For trials and tests. Its servers take real addresses, but nothing answers at them. */
export const simulated: DriverPlugin = {
  plugin: 'share-driver',
  name: 'simulated',
  aliases: ['manila.tests.share.drivers.dummy.DummyDriver'],
  open: (options) => simulatedDriver(v.parse(Options, options)),
}

function simulatedDriver(options: v.InferOutput<typeof Options>): ShareDriver {
  const failIf = (option: 'refuse_check' | `fail_${'setup' | 'update' | 'resize' | 'revert'}`): void => {
    if (options[option]) throw new Error(`The simulated back end is configured with ${option}.`)
  }
  const nothing = async (): Promise<void> => {}
  return {
    abilities: {
      vendor: 'Berth (simulated: stores no data)',
      modes: DRIVER_MODES,
      protocols: ['NFS', 'CIFS'],
      allocations: options.allocations,
      multipleSubnets: options.share_server_multiple_subnet_support,
      allocationUpdate: options.network_allocation_update_support,
      snapshots: true,
      mountSnapshots: true,
      quick: true,
      capabilities: { stores_data: false },
    },
    async setupServer({ server }) {
      failIf('fail_setup')
      return { notice: NOTICE, addresses: addressesOf(server) }
    },
    teardownServer: nothing,
    checkUpdate: async () => failIf('refuse_check'),
    async update(call, { shares, snapshots }) {
      failIf('fail_update')
      const mountable = new Set(shares.filter((share) => share.mountSnapshotSupport).map((share) => share.id))
      return {
        shares: Object.fromEntries(shares.map((share) => [share.id, { exportLocations: shareExports(call, share) }])),
        snapshots: Object.fromEntries(
          snapshots.map((snapshot) => [snapshot.id, describeSnapshot(call, snapshot, mountable.has(snapshot.shareId))]),
        ),
        details: { addresses: addressesOf(call.server) },
      }
    },
    createShare: async (call, share) => ({ exportLocations: shareExports(call, share) }),
    async deleteShare({ ctx, backend }, share) {
      if (share.providerLocation) await transact(ctx, (tx) => tx.discard(volumeKey(backend.name, pathOf(share))))
    },
    allowAccess: nothing,
    denyAccess: nothing,
    createSnapshot: async (call, share, snapshot) => describeSnapshot(call, snapshot, share.mountSnapshotSupport),
    deleteSnapshot: nothing,
    extendShare: async () => failIf('fail_resize'),
    async shrinkShare(_call, _share, size) {
      failIf('fail_resize')
      const used = options.used_gb
      if (size < used) throw unchanged(`The share holds ${used} GiB, which does not fit in ${size} GiB.`)
    },
    createShareFromSnapshot: async (call, share) => ({ exportLocations: shareExports(call, share) }),
    revertToSnapshot: async () => failIf('fail_revert'),
    manageShare,
    async unmanageShare({ ctx, backend, server }, share) {
      const volume: Volume = { size: share.size, protocol: share.protocol, serverId: server?.id ?? null }
      await transact(ctx, (tx) => tx.overwrite(volumeKey(backend.name, pathOf(share)), volume))
    },
  }
}

function addressesOf(server: ServerInfo): string {
  return server.networks.flatMap(({ allocations }) => allocations.map(({ address }) => address)).join(',')
}

/** A share that was unmanaged. With no storage to look at, the driver keeps this in Berth's table. */
interface Volume {
  readonly size: number
  readonly protocol: string
  readonly serverId: string | null
}

function volumeKey(backend: string, path: string): Key {
  return { pk: `share_simulated#${keyPart(backend)}`, sk: keyPart(path) }
}

async function manageShare(call: Call, share: Share, { path }: Unmanaged): Promise<ManagedShare> {
  const providerLocation = /\/simulated\/shares\/[\da-f-]+$/.exec(path.replaceAll('\\', '/'))?.[0] ?? path
  const volume = (await getRow<Volume>(call.ctx, volumeKey(call.backend.name, providerLocation)))?.data
  if (volume?.serverId !== (call.server?.id ?? null)) throw new Error(`No share was unmanaged here at ${path}.`)
  if (volume.protocol !== share.protocol) throw new Error(`${path} is ${volume.protocol}, not ${share.protocol}.`)
  return { size: volume.size, providerLocation, exportLocations: shareExports(call, { ...share, providerLocation }) }
}

function pathOf({ id, providerLocation }: Share): string {
  return providerLocation ?? `/simulated/shares/${id}`
}

function shareExports(call: Call, share: Share): Export[] {
  return locations(call, share.protocol, pathOf(share))
}

function describeSnapshot(call: Call, snapshot: Snapshot, mountable: boolean): SnapshotUpdate {
  const providerLocation = `/simulated/snapshots/${snapshot.id}`
  return { providerLocation, exportLocations: mountable ? locations(call, snapshot.protocol, providerLocation) : [] }
}

function locations({ server, backend }: Call, protocol: string, path: string): Export[] {
  const at = (host: string): string =>
    protocol === 'CIFS' ? `\\\\${uncHost(host)}${path.replaceAll('/', '\\')}` : nfsLocation(host, path)
  return server ? exportsOf(server, ({ address }) => at(address)) : [{ path: at(backend.host), preferred: true }]
}

/** A UNC path cannot hold a colon, so Windows has this spelling of an IPv6 address. */
function uncHost(host: string): string {
  return host.includes(':') ? `${host.replaceAll(':', '-')}.ipv6-literal.net` : host
}
