import { isDeepStrictEqual } from 'node:util'
import { ports } from '../../network/model.ts'
import { planDeletePort } from '../../network/ports/plans.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal } from '../../platform/errors.ts'
import { Retry } from '../../platform/store/retry.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import type { Backend } from '../backends/config.ts'
import { heeding, type NetworkHelper } from '../backends/helpers/helper.ts'
import { deleteOwnNetwork } from '../backends/helpers/own-network.ts'
import { leaveServiceNetwork } from '../backends/helpers/service-network.ts'
import { helperPlugins } from '../backends/plugins.ts'
import { type HelperRecipe, shareServers } from '../model.ts'

/** A port takes about ten of a transaction's 100 writes, and more when its lane must be split. */
export const PORTS_AT_ONCE = 4

/** Stores, before a helper is asked for anything, what it takes to have that helper give it back. */
export function rememberHelper(ctx: Context, serverId: string, recipe: HelperRecipe): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shareServers.require(ctx, serverId)
    const { secrets } = row.data
    if (secrets.helpers?.some((known) => isDeepStrictEqual(known, recipe))) return
    const others = secrets.helpers?.filter((known) => !isSameHelper(known, recipe)) ?? []
    shareServers.update(tx, row, { ...row.data, secrets: { ...secrets, helpers: [...others, recipe] } })
  })
}

/** One helper whose options may have changed, as its password may. */
function isSameHelper(a: HelperRecipe, b: HelperRecipe): boolean {
  return (
    a.plugin === b.plugin && a.section === b.section && isDeepStrictEqual(Object.keys(a.others), Object.keys(b.others))
  )
}

/** Gives back the server's addresses on these share subnets, and whatever a helper made for them. */
export async function release(
  ctx: Context,
  backend: Backend,
  serverId: string,
  shareSubnetIds: readonly (string | null)[],
): Promise<void> {
  await freeAddresses(ctx, serverId, shareSubnetIds)
  for (const id of shareSubnetIds) await releaseHelpers(ctx, backend, serverId, id)
}

/** For a share subnet on which the server has no ports: asks its back end's helper, and those that it had before. */
export async function releaseHelpers(
  ctx: Context,
  { helper, adminHelper }: Backend,
  serverId: string,
  shareSubnetId: string | null,
): Promise<void> {
  const remembered = (await shareServers.require(ctx, serverId)).data.secrets.helpers ?? []
  const isCurrent = (recipe: HelperRecipe): boolean =>
    [helper, adminHelper].some((each) => each && isSameHelper(each.recipe, recipe))
  const replaced = remembered.filter((recipe) => !isCurrent(recipe)).flatMap((recipe) => reopen(ctx, serverId, recipe))
  for (const each of [shareSubnetId ? helper : adminHelper, ...replaced]) {
    await heeding(() => each?.release?.(ctx, serverId, shareSubnetId))
  }
  // These are Berth's own, whichever helper asked for them.
  await leaveServiceNetwork(ctx, serverId, shareSubnetId)
  await deleteOwnNetwork(ctx, serverId, shareSubnetId)
}

function reopen(ctx: Context, serverId: string, { plugin, section, options, others }: HelperRecipe): NetworkHelper[] {
  try {
    const found = helperPlugins(ctx).find(({ name }) => name === plugin)
    if (!found) throw new Error(`${plugin} is not installed`)
    return [found.open(options, section, others)]
  } catch (err) {
    ctx.log.error(
      { err, server: serverId, section },
      'a replaced network helper is gone; release by hand what it holds',
    )
    return []
  }
}

/** The part of {@link release} that needs no back end. */
export async function freeAddresses(
  ctx: Context,
  serverId: string,
  shareSubnetIds: readonly (string | null)[],
): Promise<void> {
  for (let more = true; more; ) {
    more = await transact(ctx, async (tx) => {
      const row = await shareServers.require(ctx, serverId)
      const going = row.data.allocations.filter(({ shareSubnetId }) => shareSubnetIds.includes(shareSubnetId))
      const now = going.slice(0, PORTS_AT_ONCE)
      await planFreeing(
        tx,
        now.flatMap(({ portId, outside }) => (outside ? [] : portId)),
      )
      const allocations = row.data.allocations.filter((each) => !now.includes(each))
      if (now.length > 0) shareServers.update(tx, row, { ...row.data, allocations })
      return going.length > PORTS_AT_ONCE
    })
  }
}

/** A missing port is no error: it may have been lost (see repair.ts), and its network deleted since. */
async function planFreeing(tx: Transaction, portIds: readonly string[]): Promise<void> {
  const rows = await ports.getMany(tx.ctx, portIds)
  for (const id of portIds) {
    const port = rows.find(({ data }) => data.id === id)
    try {
      if (port) await planDeletePort(tx, port)
      else tx.assert(ports.key(id), undefined)
    } catch (error) {
      throw isRefusal(error, 'network_not_found') ? new Retry(`the network of port ${id} has gone`) : error
    }
  }
}
