import { badRequest } from '../../contract/neutron/error.ts'
import type { Fields } from '../../contract/neutron/fields.ts'
import { shownValue } from '../../contract/neutron/fields.ts'
import { TAG_FILTERS } from '../../contract/values.ts'

/** The parameters that are not filters. */
const CONTROLS = new Set(['fields', 'limit', 'marker', 'page_reverse', 'sort_key', 'sort_dir'])

/** The test that a query's filters make together: every name must match, by any of its values. */
export function matcher<T>(fields: Fields<T>, query: URLSearchParams): (item: T) => boolean {
  const names = [...new Set(query.keys())].filter((name) => !CONTROLS.has(name))
  const tests = names.map((name): ((item: T) => boolean) => {
    const values = query.getAll(name)
    const byTags = TAG_FILTERS.get(name)
    const { tags } = fields
    if (byTags && tags) {
      const wanted = values.flatMap((value) => value.split(','))
      return (item) => byTags(wanted, (tag) => (shownValue(tags, item) as string[]).includes(tag))
    }
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined
    if (!field?.filter) throw badRequest(`['${name}'] is invalid attribute for filtering.`)
    const test = field.filter(values, name, query)
    return (item) => test(shownValue(field, item), item)
  })
  return (item) => tests.every((test) => test(item))
}

/** The values of a filter, for narrowing a read through an index. No index lists the empty value. */
export function narrowing(query: URLSearchParams, name: string): string[] | undefined {
  const values = query.getAll(name === 'project_id' && !query.has(name) ? 'tenant_id' : name)
  return values.length === 0 || values.includes('') ? undefined : [...new Set(values)]
}

/** The filters that everything a project owns has an index for. */
export function ownedNarrowing(query: URLSearchParams): Partial<Record<'id' | 'name' | 'projectId', string[]>> {
  return { id: narrowing(query, 'id'), name: narrowing(query, 'name'), projectId: narrowing(query, 'project_id') }
}
