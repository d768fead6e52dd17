import { LRUCache } from 'lru-cache'
import pMap from 'p-map'
import { type Context, perInstance } from '../platform/context.ts'
import type { Key } from '../platform/store/item.ts'
import { FAN_OUT, getRows } from '../platform/store/read.ts'
import type { Transaction } from '../platform/store/transaction.ts'
import type { Host } from './model.ts'
import { hostsOn } from './model.ts'

// Every boot asks for the hosts of every rack, and hosts seldom change. So each change of a host also stamps one of a few
// items, and an instance keeps what it has read for as long as none of those stamps has changed.

const SHARDS = [...'0123456789abcdef']

/** A transaction's items become readable one by one, so what is read this soon after a change is not kept. */
export const SETTLING_MS = 5000

/** Bounds what a write that left no stamp can do: a repair, or one by an earlier release during an upgrade. */
const KEPT_MS = 5 * 60_000

interface Kept {
  readonly version: string
  readonly readAt: number
  readonly hosts: Host[]
}

const cache = perInstance(
  () => new LRUCache<string, Kept>({ maxSize: 40_000, sizeCalculation: ({ hosts }) => 1 + hosts.length }),
)

function stampKey(shard: string): Key {
  return { pk: `fabric_stamp#${shard}`, sk: 'stamp' }
}

/** Every transaction that adds, changes or removes a host calls this. */
export function noteHostChange(tx: Transaction, { id }: Pick<Host, 'id'>): void {
  const key = stampKey(id.charAt(0))
  tx.once(key.pk, () => tx.overwrite(key, tx.ctx.clock.now()))
}

/** The hosts on each fabric, in order of name. Checks no access rights. */
export async function hostsByFabric(ctx: Context, named: readonly string[]): Promise<Map<string, Host[]>> {
  const fabrics = new Set(named)
  const stamps = await getRows<number>(ctx, SHARDS.map(stampKey))
  const [version, now] = [stamps.map((row) => row?.stamp).join(), ctx.clock.now()]
  const settled = stamps.every((row) => !row || row.data < now - SETTLING_MS)
  const entry = async (fabric: string): Promise<[string, Host[]]> => {
    const kept = cache(ctx).get(fabric)
    if (kept?.version === version && kept.readAt > now - KEPT_MS) return [fabric, kept.hosts]
    const hosts = await hostsOn(ctx, fabric)
    if (settled) cache(ctx).set(fabric, { version, readAt: now, hosts })
    return [fabric, hosts]
  }
  return new Map(await pMap(fabrics, entry, { concurrency: FAN_OUT }))
}
