import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import type { Context } from '../../platform/context.ts'
import { perInstance } from '../../platform/context.ts'
import type { Collection } from '../../platform/store/collection.ts'
import type { Row } from '../../platform/store/item.ts'
import { chunks } from '../../platform/store/read.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import type { Migration } from '../../platform/tasks/migrations.ts'
import { isMigrated } from '../../platform/tasks/migrations.ts'
import { networkTally, shareTally, snapshotTally } from '../counts.ts'
import { dataOf } from '../members.ts'
import type { Charged, Named, Snapshot } from '../model.ts'
import { shareNetworks, shares, snapshots } from '../model.ts'
import type { Tally } from '../usage.ts'
import { recount } from '../usage.ts'

// Release 0.1.0 had no share quotas, so what it stored is in no account. Migrations charge all of that. Until they have
// finished, a project's part is charged when its quota is first needed, so a quota is exact from the first request.

interface Backfill<T extends Named & Charged> {
  readonly collection: Pick<Collection<T, 'project'>, 'kind' | 'all' | 'by' | 'getMany'>
  tally(resource: T): Tally
  /** Adds what else it must record to be charged. */
  complete?(ctx: Context, resource: T): Promise<T>
}

const BACKFILLS: readonly Backfill<Named & Charged>[] = [
  { collection: shares, tally: shareTally },
  { collection: shareNetworks, tally: networkTally },
  {
    collection: snapshots,
    tally: snapshotTally,
    async complete(ctx, snapshot) {
      return { ...snapshot, typeId: (await shares.get(ctx, snapshot.shareId))?.data.typeId ?? null }
    },
  } satisfies Backfill<Snapshot>,
]

/** Each takes up to three of a transaction's writes. */
const CHARGE_AT_ONCE = 25

/** It keeps its revision, so this is no event. */
async function planCharge<T extends Named & Charged>(tx: Transaction, kind: Backfill<T>, row: Row<T>): Promise<void> {
  if (row.data.charged) return
  const next = { ...((await kind.complete?.(tx.ctx, row.data)) ?? row.data), charged: true }
  recount(tx, kind.tally(row.data), kind.tally(next))
  tx.replace(row, next, { kind: row.kind, actor: row.actor })
}

export const quotaMigrations = BACKFILLS.map(
  (kind): Migration<Named & Charged> => ({
    name: `${kind.collection.kind}.charged`,
    collection: kind.collection,
    builds: [],
    plan: (tx, row) => planCharge(tx, kind, row),
  }),
)

const chargedProjects = perInstance(() => new LRUCache<string, true>({ max: 10_000 }))

/** Makes a project's usage complete. It is repeatable, so it is safe in a plan. */
export async function backfillProject(ctx: Context, projectId: string): Promise<void> {
  if (chargedProjects(ctx).has(projectId)) return
  await pMap(BACKFILLS, async (kind, index) => {
    if (await isMigrated(ctx, quotaMigrations[index] as Migration)) return
    const uncharged = (await dataOf(kind.collection.by(ctx, 'project', projectId))).filter(({ charged }) => !charged)
    for (const batch of chunks(uncharged, CHARGE_AT_ONCE)) {
      const ids = batch.map(({ id }) => id)
      await transact(ctx, async (tx) => {
        for (const row of await kind.collection.getMany(ctx, ids)) await planCharge(tx, kind, row)
      })
    }
  })
  chargedProjects(ctx).set(projectId, true)
}
