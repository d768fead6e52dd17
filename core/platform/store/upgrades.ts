import { isDeepStrictEqual } from 'node:util'

// A stored resource has the shape of the release that last wrote it. It is upgraded as it is decoded, which covers
// every path into the code: reads, stream records, tombstones and the check. The next write stores the new shape.

/** It must leave a current resource as it is, and keep fields that it does not know. */
export type Upgrade<T> = (stored: T) => T

const upgrades = new Map<string, Upgrade<unknown>>()

/** A collection does this for its kind. */
export function registerUpgrade<T>(kind: string, upgrade: Upgrade<T>): void {
  upgrades.set(kind, upgrade as Upgrade<unknown>)
}

/** The data of an item of this family, as this release has it. */
export function upgraded<T>(family: string, data: T): T {
  if (typeof data !== 'object' || data === null) return data
  if ('kind' in data && 'resource' in data && family === 'tombstone') {
    return { ...data, resource: upgraded(String(data.kind), data.resource) }
  }
  return (upgrades.get(family)?.(data) as T | undefined) ?? data
}

const defaultsByKind = new Map<string, [field: string, value: unknown][]>()

export function registerDefaults(kind: string, defaults: object): void {
  defaultsByKind.set(kind, Object.entries(defaults))
}

/** Adds to a resource that has just been parsed. A copy would cost as much again, and be slower to use. */
export function fillDefaults<T extends object>(kind: string, parsed: T): T {
  for (const [field, value] of defaultsByKind.get(kind) ?? [])
    if (!(field in parsed)) (parsed as Record<string, unknown>)[field] = value
  return parsed
}

/** What reading puts back need not be stored. That keeps a usual port under 1 KB, and so within one write unit. */
export function withoutDefaults(kind: string, data: unknown): unknown {
  const defaults = defaultsByKind.get(kind)
  if (!defaults) return data
  const stored: Record<string, unknown> = { ...(data as object) }
  for (const [field, value] of defaults) if (isDeepStrictEqual(stored[field], value)) stored[field] = undefined
  return stored
}
