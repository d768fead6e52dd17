import { type Context, nearDeadline, perInstance } from '../context.ts'
import type { Collection } from '../store/collection.ts'
import { type Key, keyPart, type Row } from '../store/item.ts'
import { getRow, queryRows } from '../store/read.ts'
import type { Resource } from '../store/resource.ts'
import { type Transaction, transact } from '../store/transaction.ts'
import { enqueue, type TaskType } from './task.ts'

// A release that keeps a new kind of derived row, such as an index, writes it for whatever it stores. A migration adds it
// for what was stored before. It is a task, so it goes on after a crash, and its record says how far it has come. A
// restore replaces the records with those of the backup, so an older backup is migrated in its turn.

export interface Migration<T extends Resource = Resource> {
  /** Stored, so never renamed. */
  readonly name: string
  readonly collection: Pick<Collection<T>, 'all'>
  /** The families of the rows that it writes. The check skips them until it has finished. */
  readonly builds: readonly string[]
  /** Lists up to 8 writes for one resource. They commit only if the resource is unchanged, and may be repeated. */
  plan(tx: Transaction, row: Row<T>): void | Promise<void>
}

export interface Progress {
  /** The last resource that has been migrated. */
  readonly after?: string
  readonly done?: true
}

/** Longer than any Lambda of the release before can still be writing resources without the new rows. */
const START_DELAY_MS = 5 * 60_000
const ROWS_PER_STEP = 10

export function migrationKey(name: string): Key {
  return { pk: 'migration', sk: keyPart(name) }
}

/** Fills an index that a collection has gained. */
export function indexMigration<T extends Resource, I extends string>(
  collection: Collection<T, I>,
  index: I,
): Migration<T> {
  const family = `${collection.kind}.${index}`
  return {
    name: family,
    collection,
    builds: [family],
    plan(tx, { data }) {
      for (const { key } of collection.indexKeys(data, [index])) tx.overwrite(key, data.id)
    },
  }
}

const finished = perInstance(() => new Set<string>())

/** Whether readers may rely on a migration's rows. Once they may, asking costs nothing. */
export async function isMigrated(ctx: Context, { name }: Pick<Migration, 'name'>): Promise<boolean> {
  if (!finished(ctx).has(name) && (await getRow<Progress>(ctx, migrationKey(name)))?.data.done) finished(ctx).add(name)
  return finished(ctx).has(name)
}

/** Stores a task for each migration that this table has not seen. The sweeper calls it. */
export async function startMigrations(ctx: Context, migrations: readonly Migration[]): Promise<void> {
  const begun = migrations.length > 0 ? await queryRows(ctx, migrationKey('').pk) : []
  for (const migration of migrations) {
    const key = migrationKey(migration.name)
    if (begun.some(({ sk }) => sk === key.sk)) continue
    await transact(ctx, async (tx) => {
      if (await getRow(ctx, key)) return
      tx.create<Progress>(key, {})
      enqueue(tx, migrationTask(migration), { subject: migration.name, input: null, delayMs: START_DELAY_MS })
    })
  }
}

export function migrationTask(migration: Migration): TaskType<null> {
  return {
    type: `migration.${migration.name}`,
    async run(ctx) {
      while (!(await transact(ctx, (tx) => planStep(tx, migration)))) if (nearDeadline(ctx)) return 'more'
      return undefined
    },
  }
}

/** Returns whether the migration is done. */
async function planStep(tx: Transaction, { name, collection, plan }: Migration): Promise<boolean> {
  const record = await getRow<Progress>(tx.ctx, migrationKey(name))
  if (record?.data.done) return true
  // Fewer at a time after a lost race, so that busy resources cannot starve it.
  const size = Math.ceil(ROWS_PER_STEP / tx.attempt)
  const rows: Row<Resource>[] = []
  for await (const row of collection.all(tx.ctx, { after: record?.data.after, pageSize: size, staged: true })) {
    tx.assert(row, row)
    await plan(tx, row)
    if (rows.push(row) === size) break
  }
  const done = rows.length < size
  tx.save<Progress>(migrationKey(name), record, done ? { done } : { after: rows.at(-1)?.data.id })
  return done
}
