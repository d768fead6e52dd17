import { hash } from 'node:crypto'
import type { Context } from '../context.ts'
import { refusal } from '../errors.ts'

/** What every stored resource has. Times are in milliseconds. */
export interface Resource {
  /** Lower-case hex, with or without a UUID's hyphens. Its first digit picks the shard. */
  readonly id: string
  readonly revision: number
  readonly createdAt: number
  readonly updatedAt: number
  /** Whatever is kept here is left out of events and logs. */
  readonly secrets?: unknown
}

/** The fields that a new resource starts with. */
export function newResource(ctx: Context, id: string, revision = 1): Omit<Resource, 'secrets'> {
  const now = ctx.clock.now()
  return { id, revision, createdAt: now, updatedAt: now }
}

/** A UUID that follows from a name, for a resource that is looked up by that name or must exist only once. */
export function derivedId(...parts: readonly string[]): string {
  const hex = hash('sha256', JSON.stringify(parts))
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`
}

/** Applies a partial change, in which `undefined` means "leave as it is". */
export function patched<T extends object>(current: T, change: NoInfer<Partial<T>>): T {
  return { ...current, ...Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined)) }
}

/** For a caller who wants to change a resource only if it is as they last saw it. */
export function requireRevision(resource: Resource, expected: number | undefined): void {
  if (expected === undefined || expected === resource.revision) return
  const message = `${resource.id} is at revision ${resource.revision}, not ${expected}. Read it again and retry.`
  throw refusal('stale_revision', message)
}
