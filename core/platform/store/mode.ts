import { type Context, forgetInstanceState, type Runtime } from '../context.ts'
import type { Key, Row } from './item.ts'
import { getRows } from './read.ts'

// Two items concern every request: the configuration, and the mode, which says whether the table takes writes. An
// instance reads both in one call and keeps them for a few seconds, so the mode costs an allocation nothing.

export const CONFIG_KEY: Key = { pk: 'config', sk: 'config' }

/** A later format writes this item before any other, which makes an older release refuse the table at once. */
export const MODE_KEY: Key = { pk: 'mode', sk: 'mode' }

/** An instance acts on what it read for at most this long. */
export const CACHE_MS = 5000
/** The same while writes are paused, so that they resume promptly. */
export const PAUSED_CACHE_MS = 500

/** How far a restore has come. */
export interface Restoring {
  /** Of the backup file. */
  readonly checksum: string
  /** The one user who is served meanwhile. */
  readonly userId: string
  /** In order: wait for writes in flight (`settling`), empty the table, load the backup. */
  readonly phase: 'settling' | 'clearing' | 'loading'
  /** How many of the backup's rows are stored. */
  readonly loaded: number
}

/** A backup that is being taken while writes go on. */
export interface Snapshot {
  readonly id: string
  /** When its lease runs out. */
  readonly until: number
  /** Writes wait, until then at the latest, while it reads the last changes. */
  readonly heldUntil?: number
}

export interface Mode {
  /** Names the pause in force. Without it the table takes writes. */
  readonly holder?: string
  /** When the latest pause began. After a restore, when its backup was taken. */
  readonly since: number
  /** When that pause ended, or when its lease runs out. */
  readonly until: number
  /** A restore's pause has no lease: half a table must never be served. */
  readonly restoring?: Restoring
  readonly snapshot?: Snapshot
  /** Changes with every restore. What an instance remembers from another generation is void. */
  readonly generation?: string
}

export interface Controls {
  readonly config?: Row
  readonly mode?: Row<Mode>
}

interface Cache extends Controls {
  /** Counts the reads as they begin, so that a slow one cannot replace a later one. */
  readonly turn: number
  readonly readAt: number
}

// Not `perInstance`, since a restore voids all of that.
const caches = new WeakMap<Runtime, Cache>()
let turns = 0

export async function readControls(ctx: Context, { fresh = false } = {}): Promise<Controls> {
  const readAt = ctx.clock.now()
  const cached = caches.get(ctx.runtime)
  const lasts = cached?.mode?.data.holder ? PAUSED_CACHE_MS : CACHE_MS
  if (cached && !fresh && readAt >= cached.readAt && readAt < cached.readAt + lasts) return cached
  const turn = ++turns
  const [config, mode] = (await getRows(ctx, [CONFIG_KEY, MODE_KEY])) as [Row | undefined, Row<Mode> | undefined]
  const known = caches.get(ctx.runtime)
  if (known && known.turn > turn) return known
  if (known && known.mode?.data.generation !== mode?.data.generation) forgetInstanceState(ctx.runtime)
  // What is parsed from a configuration is remembered by the identity of its row.
  const next = { config: config?.stamp === known?.config?.stamp ? known?.config : config, mode, turn, readAt }
  caches.set(ctx.runtime, next)
  return next
}

export async function readMode(ctx: Context): Promise<Mode | undefined> {
  return (await readControls(ctx)).mode?.data
}
