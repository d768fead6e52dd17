import type { Owned } from '../access.ts'
import type { Kind, Scan } from '../check/scan.ts'
import { Hook, type Registration } from '../hooks.ts'
import type { Resource } from '../store/resource.ts'
import type { CountedResource } from './model.ts'

/** Tells the check which stored resources a quota counts. */
export interface Counted {
  readonly resource: CountedResource
  /** The project of each unit that is in use. */
  units(scan: Scan): string[]
}

export const countedResources = new Hook<Counted>()

/** For a quota that counts every resource of a collection. */
export function countEach<T extends Resource & Owned>(resource: CountedResource, collection: Kind<T>): Registration {
  return countedResources.with({ resource, units: (scan) => scan.all(collection).map(({ data }) => data.projectId) })
}
