import pMap from 'p-map'
import type { Context } from '../platform/context.ts'
import type { Collection } from '../platform/store/collection.ts'
import { type Key, keyPart, type Row } from '../platform/store/item.ts'
import { chunks, collect, FAN_OUT, getRow } from '../platform/store/read.ts'
import type { Resource } from '../platform/store/resource.ts'
import { Retry } from '../platform/store/retry.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { confirmRows } from '../platform/store/transactional-read.ts'
import type { Contents } from './model.ts'
import { type AccessRule, accessRules, type Share, type ShareServer, shareServers, shares, snapshots } from './model.ts'
import { holdUsage } from './usage.ts'

// A listing can miss a transaction that is half applied, or one that commits just after it. So the `hold` functions
// compare the listing with the parent's count, and make the caller's transaction conditional on that count.

/** From the moment its deletion is accepted, a server no longer counts as its share network's. */
export function isRetired({ pending, failure }: ShareServer): boolean {
  return pending === 'delete' || failure?.during === 'delete'
}

export async function holdServersOf(tx: Transaction, shareNetworkId: string): Promise<Row<ShareServer>[]> {
  const { servers } = await holdUsage(tx, shareNetworkId)
  if (servers === 0) return []
  const rows = (await collect(shareServers.by(tx.ctx, 'network', shareNetworkId))).filter(
    ({ data }) => !isRetired(data),
  )
  // Otherwise a server that is being retired could be counted in place of a new one that is not listed yet.
  await confirmRows(tx.ctx, rows)
  return requireCount(servers, rows, `the servers of share network ${shareNetworkId}`)
}

export async function holdSharesOn(tx: Transaction, serverId: string): Promise<Row<Share>[]> {
  const usage = await holdUsage(tx, serverId)
  return requireCount(
    usage.shares,
    await collect(shares.by(tx.ctx, 'server', serverId)),
    `the shares on server ${serverId}`,
  )
}

export async function holdRulesOf(tx: Transaction, shareId: string): Promise<AccessRule[]> {
  const { rules } = await holdUsage(tx, shareId)
  return requireCount(rules, await rulesOf(tx.ctx, shareId), `the access rules of share ${shareId}`)
}

/** Retries the transaction unless a listing has as many rows as were counted. */
export function requireCount<Rows extends readonly unknown[]>(count: number, rows: Rows, what: string): Rows {
  if (rows.length !== count) throw new Retry(`${what} are counted as ${count}, but ${rows.length} are listed`)
  return rows
}

export function sharesOn(ctx: Context, serverId: string): Promise<Share[]> {
  return dataOf(shares.by(ctx, 'server', serverId))
}

export function rulesOf(ctx: Context, shareId: string): Promise<AccessRule[]> {
  return dataOf(accessRules.by(ctx, 'share', shareId))
}

export async function contentsOf(ctx: Context, serverId: string): Promise<Contents> {
  const held = await sharesOn(ctx, serverId)
  const able = held.filter((share) => share.snapshotSupport)
  const taken = await pMap(able, ({ id }) => dataOf(snapshots.by(ctx, 'share', id)), { concurrency: FAN_OUT })
  return { shares: held, snapshots: taken.flat() }
}

export async function dataOf<T>(rows: AsyncIterable<Row<T>>): Promise<T[]> {
  return (await collect(rows)).map(({ data }) => data)
}

/** Changes many resources, a transaction's worth at a time. `change` lists the writes for one. */
export async function changeEach<T extends Resource, I extends string>(
  ctx: Context,
  collection: Collection<T, I>,
  ids: readonly string[],
  change: (tx: Transaction, row: Row<T>) => void,
): Promise<void> {
  for (const batch of chunks(ids, 20)) {
    await transact(ctx, async (tx) => {
      for (const row of await collection.getMany(ctx, batch)) change(tx, row)
    })
  }
}

/** The ids of one project's servers on one share network. Making or retiring one writes it, so two cannot race. */
export interface ServerList {
  readonly ids: readonly string[]
  save(ids: readonly string[]): void
}

export function serverListOf(tx: Transaction, shareNetworkId: string, projectId: string): Promise<ServerList> {
  const key: Key = { pk: `share_roster#${shareNetworkId}`, sk: keyPart(projectId) }
  return tx.once(`serverList ${shareNetworkId} ${projectId}`, async () => {
    const row = await getRow<readonly string[]>(tx.ctx, key)
    const serverList = {
      ids: row?.data ?? [],
      save(ids: readonly string[]): void {
        serverList.ids = ids
        if (ids.length > 0) tx.save(key, row, ids)
        else if (row) tx.remove(row)
        else tx.assert(key, undefined)
      },
    }
    return serverList
  })
}
