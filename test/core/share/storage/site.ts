import { expect } from 'vitest'
import { check } from '../../../../core/operations/check/check.ts'
import { createSnapshot } from '../../../../core/share/shares/snapshots.ts'
import { createSite, EVERY_SNAPSHOT_USE, flatBackend } from '../../../support/shares.ts'
import { slowDriver } from '../../../support/slow-driver.ts'
import { settle } from '../../../support/worker.ts'

/** A share of 4 GiB on a simulated back end, whose snapshots can be used in every way. */
export async function createStorage(options = {}, config = {}) {
  const site = await createSite({ alpha: flatBackend(options), ...config }, [slowDriver])
  const [network, type] = [await site.network(), await site.type(EVERY_SNAPSHOT_USE)]
  async function add(input = {}) {
    const accepted = await site.share(network, { type, size: 4, ...input })
    await settle(site.world)
    return site.shareNow(accepted)
  }
  async function snapshotOf({ id }) {
    site.world.advance(1)
    const accepted = await createSnapshot(site.as(), { shareId: id })
    await settle(site.world)
    return accepted
  }
  /** The request that takes a share back after it has been unmanaged. */
  const managing = ({ host, serverId, exportLocations }) => {
    return { host, serverId, path: exportLocations[0].path, protocol: 'nfs', type }
  }
  const expectConsistent = async () => expect(check(await site.world.rows())).toEqual([])
  return { site, world: site.world, network, type, share: await add(), add, snapshotOf, managing, expectConsistent }
}

/** The codes of the requests that were refused. */
export async function refusalsOf(requests: Promise<unknown>[]) {
  return (await Promise.allSettled(requests)).flatMap((each) => (each.status === 'rejected' ? each.reason.code : []))
}
