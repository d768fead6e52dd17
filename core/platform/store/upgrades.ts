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
