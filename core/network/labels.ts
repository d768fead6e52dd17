import { isDeepStrictEqual } from 'node:util'

/** What neither allocation nor any host acts on. */
const LABELS = { name: null, description: null, tags: null, revision: null, updatedAt: null }

/** Whether two revisions of a resource differ in no more than name, description and tags. */
export function differOnlyInLabels(before: object | undefined, after: object | undefined): boolean {
  return Boolean(before && after) && isDeepStrictEqual({ ...before, ...LABELS }, { ...after, ...LABELS })
}
