import * as v from 'valibot'
import { fabricsOf, getHost } from '../../../hosts/model.ts'
import { fabricOf } from '../../../network/model.ts'
import type { Link, Share } from '../../model.ts'
import { type Call, type DriverPlugin, exportsOf, nfsLocation, type ShareDriver, type ShareUpdate } from './driver.ts'

// The half of the driver that runs in Berth. The agent on the back end's host serves whatever servers/storage.ts lists,
// so each call only checks what it can here, waits for the agent to catch up, and returns the export locations.

const SEGMENT_TYPES = ['flat', 'vlan', 'vxlan']

/** Where NFSv4 clients find a share on each of its server's addresses. */
export function exportPath(share: Pick<Share, 'id'>): string {
  return `/shares/${share.id}`
}

const driver: ShareDriver = {
  abilities: {
    vendor: 'Berth (nfs-ganesha)',
    modes: ['flat_multi_svm', 'managed_multi_svm'],
    protocols: ['NFS'],
    allocations: 1,
    multipleSubnets: true,
    allocationUpdate: true,
    hosted: true,
    quick: true,
  },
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
  async update(call, { shares }) {
    await call.onHost()
    return { shares: Object.fromEntries(shares.map((share) => [share.id, describe(call, share)])) }
  },
  async createShare(call, share) {
    await call.onHost()
    return describe(call, share)
  },
  deleteShare: (call, share) => call.onHost({ deleteShareId: share.id }),
  async allowAccess(call, _share, rule) {
    if (rule.type !== 'ip') throw new Error(`The ganesha driver enforces ip rules only, not ${rule.type}.`)
    // nfs-ganesha parses only two digits of a prefix length. From /120 on, the agent lists the addresses one by one.
    if (/\/1[01]\d$/.test(rule.to)) {
      throw new Error('nfs-ganesha cannot express a prefix from /100 to /119. Use /99 or shorter, or /120 or longer.')
    }
    await call.onHost()
  },
  denyAccess: (call) => call.onHost(),
}

/** Real NFS: a network namespace for each server, and nfs-ganesha in it. */
export const ganesha: DriverPlugin = {
  plugin: 'share-driver',
  name: 'ganesha',
  open(options) {
    v.parse(v.strictObject({}), options)
    return driver
  },
}

function describe({ server }: Call, share: Share): ShareUpdate {
  return { exportLocations: server ? exportsOf(server, ({ address }) => nfsLocation(address, exportPath(share))) : [] }
}

async function requirePluggable({ ctx, backend }: Call, { networkType, physicalNetwork, cidr }: Link): Promise<void> {
  if (!networkType || !SEGMENT_TYPES.includes(networkType)) {
    throw new Error(`${cidr} is on ${networkType ?? 'no segment'}; the ganesha driver needs flat, vlan or vxlan.`)
  }
  const host = await getHost(ctx, backend.host)
  if (host && fabricsOf(host.data).includes(fabricOf({ type: networkType, physicalNetwork }))) return
  const lacks = physicalNetwork ? `bridge mapping for ${physicalNetwork}` : `${networkType} tunnels`
  throw new Error(`The storage host cannot reach ${cidr}: its agent reports no ${lacks}.`)
}
