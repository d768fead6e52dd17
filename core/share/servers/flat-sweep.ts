import { networks } from '../../network/model.ts'
import { deleteNetwork } from '../../network/networks.ts'
import { findTopologies } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'
import type { Sweep } from '../../platform/domain.ts'
import { currentBackends, helpersOf } from '../backends/backends.ts'
import { FLAT_TAG, flatNetworkId, flatNetworkOf, hasSegment, reconcile } from '../backends/helpers/flat/flat.ts'
import { SHARE_PROJECT } from '../backends/helpers/helper.ts'
import { isPermanent } from '../jobs/jobs.ts'
import { dataOf } from '../members.ts'

/** Finishes the work if it failed or was interrupted when the configuration was applied. */
export const flatNetworkSweep: Sweep = { name: 'share_helpers.unused', run: alignFlatNetworks }

/**
 * Frees the segments of flat helpers that the configuration no longer uses, and claims those of the others before a
 * tenant's network is given one.
 */
export async function alignFlatNetworks(ctx: Context): Promise<void> {
  // Read first, so that a network made for a newer configuration is not taken for unused.
  const made = (await dataOf(networks.by(ctx, 'project', SHARE_PROJECT))).filter(({ tags }) => tags.includes(FLAT_TAG))
  const ids = made.map(({ id }) => id)
  const topologies = await findTopologies(ctx, ids)
  const { backends, unopened } = await currentBackends(ctx)
  const sections = helpersOf(backends).flatMap(({ pluginName, section }) => (pluginName === 'flat' ? [section] : []))

  // Every release comes before any claim, since one helper may be taking over another's segment.
  for (const [id, topology] of topologies) {
    const section = sections.find(({ name }) => flatNetworkId(name) === id)
    if (section ? hasSegment(topology, flatNetworkOf(section)) : unopened.length > 0) continue
    await deleteNetwork(ctx, id).catch((error: unknown) => {
      // Someone still has a port on it.
      if (!isPermanent(error)) throw error
    })
  }
  const claims = await Promise.allSettled(sections.map((each) => reconcile(ctx, each.name, flatNetworkOf(each))))
  for (const claim of claims) if (claim.status === 'rejected') throw claim.reason
}
