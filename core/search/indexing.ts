import { type Port, ports } from '../network/model.ts'
import type { Context } from '../platform/context.ts'
import type { Change, Reaction } from '../platform/domain.ts'
import { subjectOf } from '../platform/events/changes.ts'
import { batched } from '../platform/events/reactions.ts'
import { DAY_MS, eventSettings } from '../platform/events/settings.ts'
import { groupBy } from '../platform/group-by.ts'
import type { Collection } from '../platform/store/collection.ts'
import { distinctKeys, type Key, keyId, keyPart } from '../platform/store/item.ts'
import { chunks } from '../platform/store/read.ts'
import type { Resource } from '../platform/store/resource.ts'
import { shardKey } from '../platform/store/shards.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import type { Migration } from '../platform/tasks/migrations.ts'
import { shares } from '../share/model.ts'
import { phraseKey, phrasesOf } from './words.ts'

// The stream handler keeps this index, so a create pays nothing for it. A row is only a hint: a search reads the resource
// and checks its name, so a row that a race has left behind does no harm.

export interface Findable extends Resource {
  readonly name: string | null
  readonly projectId: string
}

export type Searched<T extends Findable = Findable> = Pick<Collection<T, never>, 'kind' | 'all' | 'getMany'>

/** Names are often alike, so a partition is chosen by the id. */
const SHARDS = 4
const WRITES_AT_ONCE = 90
/** Of a past holder's. */
const MOST_ADDRESSES = 16

/** Admins search every project at once. Each project has the same rows again, so its search reads no other's. */
export function partitionsOf(kind: string, projectId: string | undefined): string[] {
  return Array.from({ length: SHARDS }, (_, shard) => `${setOf(kind, projectId)}#${shard}`)
}

function setOf(kind: string, projectId: string | undefined): string {
  return projectId === undefined ? `search#${kind}` : `search.project#${kind}#${keyPart(projectId)}`
}

/** The data of each is the resource's id. */
function keysOf(kind: string, { id, name, projectId }: Findable): Key[] {
  const partitions = [undefined, projectId].map((scope) => shardKey(setOf(kind, scope), SHARDS, id))
  const keys = phrasesOf(name ?? '').flatMap((phrase) =>
    partitions.map((pk) => ({ pk, sk: `${phraseKey(phrase)}#${id}` })),
  )
  return distinctKeys(keys)
}

type Write = (tx: Transaction) => unknown

async function writeAll(ctx: Context, writes: readonly Write[]): Promise<void> {
  for (const some of chunks(writes, WRITES_AT_ONCE)) {
    await transact(ctx, (tx) => {
      for (const write of some) write(tx)
    })
  }
}

/** It goes by the resource as it is now, so changes may come twice and in any order. */
async function follow(ctx: Context, collection: Searched, changes: readonly Change<Findable>[]): Promise<Write[]> {
  const { kind } = collection
  const renamings = changes.filter(({ before, after }) => (before?.name || '') !== (after?.name || ''))
  const byId = groupBy(renamings, (change) => subjectOf(change).id)
  const stored = new Map((await collection.getMany(ctx, [...byId.keys()])).map(({ data }) => [data.id, data]))
  return [...byId].flatMap(([id, own]): Write[] => {
    const found = stored.get(id)
    // A delete is streamed from another item than the resource, which may be readable a moment longer.
    const deleted = own.some(({ before, after }) => !after && before?.createdAt === found?.createdAt)
    const wanted = found && !deleted ? keysOf(kind, found) : []
    const kept = new Set(wanted.map(keyId))
    const former = distinctKeys(own.flatMap(({ before }) => (before ? keysOf(kind, before) : [])))
    return [
      ...wanted.map(
        (key): Write =>
          (tx) =>
            tx.overwrite(key, id),
      ),
      ...former
        .filter((key) => !kept.has(keyId(key)))
        .map(
          (key): Write =>
            (tx) =>
              tx.discard(key),
        ),
    ]
  })
}

/** A port that had a MAC until it was deleted or given another. */
export interface PastHolder extends Pick<Port, 'name' | 'projectId' | 'networkId' | 'mac'> {
  readonly portId: string
  readonly addresses: readonly string[]
  readonly until: number
}

export function pastHolderPartition(mac: string): string {
  return `history.mac#${mac}`
}

async function notePastHolders(ctx: Context, changes: readonly Change<Port>[]): Promise<Write[]> {
  const ended = changes.flatMap(({ before, after, at }) => (before && before.mac !== after?.mac ? { before, at } : []))
  if (ended.length === 0) return []
  const retention = (await eventSettings.read(ctx)).history_retention_days * DAY_MS
  const writes = ended.map(({ before: { id, name, projectId, networkId, mac, fixedIps }, at }): [string, Write] => {
    const key = { pk: pastHolderPartition(mac), sk: `${keyPart(projectId)}#${id}` }
    const addresses = fixedIps.slice(0, MOST_ADDRESSES).map(({ address }) => address)
    const holder: PastHolder = { portId: id, name, projectId, networkId, mac, addresses, until: at }
    return [keyId(key), (tx) => tx.overwrite(key, holder, { expiresAt: at + retention })]
  })
  return [...new Map(writes).values()]
}

export const searchReaction: Reaction = batched({
  name: 'search',
  kinds: [ports.kind, shares.kind],
  // With names of three words, these fill one transaction.
  resourcesAtOnce: 15,
  async reactAll(ctx, changes) {
    const of = <T extends Resource>({ kind }: { kind: string }): Change<T>[] =>
      changes.filter((change) => change.kind === kind) as Change<T>[]
    const writes = await Promise.all([
      follow(ctx, ports, of(ports)),
      follow(ctx, shares, of(shares)),
      notePastHolders(ctx, of(ports)),
    ])
    await writeAll(ctx, writes.flat())
  },
})

/** What a migration may write for one resource, in its own transaction. */
const PLANNED_WRITES = 8

export function searchMigration(collection: Searched): Migration<Findable> {
  return {
    name: `${collection.kind}.search`,
    collection,
    builds: [],
    async plan(tx, { data }) {
      const keys = keysOf(collection.kind, data)
      for (const key of keys.slice(0, PLANNED_WRITES)) tx.overwrite(key, data.id)
      await writeAll(
        tx.ctx,
        keys.slice(PLANNED_WRITES).map(
          (key): Write =>
            (other) =>
              other.overwrite(key, data.id),
        ),
      )
    },
  }
}
