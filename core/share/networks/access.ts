import { requireOwner, requireRole, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { collect } from '../../platform/store/read.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { shareError } from '../errors.ts'
import type { ShareType } from '../model.ts'
import { type ShareNetwork, shareNetworks } from '../model.ts'
import { shareSettings } from '../settings.ts'

/** Other projects depend on a public share network, so not even its own may change it. */
export async function shareNetworkToChange(tx: Transaction, id: string, action: string): Promise<Row<ShareNetwork>> {
  const row = await visibleRow(tx.ctx, shareNetworks, id)
  if (row.data.shared) requireRole(tx.ctx, 'admin', `${action} that is public`)
  requireOwner(tx.ctx, row.data, action)
  return row
}

/**
 * The share network for a share that names none: its type's default, or else the configured one. Either must be the id
 * or name of a public share network.
 */
export async function defaultShareNetwork(ctx: Context, type: ShareType): Promise<Row<ShareNetwork>> {
  const wanted = type.extraSpecs.default_share_network || (await shareSettings.read(ctx)).default_share_network
  if (!wanted) {
    const message = `A share of type ${type.name} needs a share network, and there is no default one. Name one.`
    throw shareError('share_network_required', message)
  }
  const all = await collect(shareNetworks.by(ctx, 'shared', 'true'))
  const [match, other] = all.filter(({ data }) => data.id === wanted || data.name === wanted)
  if (match && !other) return match
  const why = match ? 'is the name of several' : 'does not exist or is not public'
  throw shareError('share_network_required', `The default share network, ${wanted}, ${why}. Name a share network.`)
}
