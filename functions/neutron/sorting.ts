import { badRequest } from '../../contract/neutron/error.ts'
import type { Fields } from '../../contract/neutron/fields.ts'
import type { Order } from '../http/page.ts'

export interface SortKey {
  readonly name: string
  readonly descending: boolean
}

/** The order that a query asks for. The id is among its keys, so no two items tie. */
export function sortKeys<T>(fields: Fields<T>, query: URLSearchParams): SortKey[] {
  const [names, directions] = [query.getAll('sort_key'), query.getAll('sort_dir')]
  if (names.length !== directions.length) throw badRequest('Give one sort_dir for each sort_key.')
  const keys = names.map((name, n) => {
    if (!fields[name]?.sort) {
      const sortable = Object.keys(fields).filter((each) => fields[each]?.sort)
      throw badRequest(`'${name}' is an invalid attribute for sort_key. Use one of ${sortable.join(', ')}.`)
    }
    if (directions[n] !== 'asc' && directions[n] !== 'desc') {
      throw badRequest(`sort_dir must be asc or desc, not '${directions[n]}'.`)
    }
    return { name, descending: directions[n] === 'desc' }
  })
  // A name that comes again decides nothing.
  return [...keys, { name: 'id', descending: false }].filter(({ name }, n) => [...names, 'id'].indexOf(name) === n)
}

type SortValue = string | number | boolean | null

/** Text is in the order of its code units, and null comes first. */
export function orderOf<T>(fields: Fields<T>, keys: readonly SortKey[]): Order<T, SortValue[]> {
  const readers = keys.map(({ name }) => {
    const { stored, show } = fields[name] ?? {}
    // A stored flag that is shown as a word, such as a port's status, sorts as that word.
    return (item: T) =>
      (stored && !(show && typeof item[stored] === 'boolean') ? item[stored] : show?.(item)) as SortValue
  })
  return {
    keyOf: (item) => readers.map((read) => read(item)),
    compare(a, b) {
      const n = a.findIndex((value, position) => value !== b[position])
      if (n < 0) return 0
      const [left = null, right = null] = [a[n], b[n]]
      const less = left === null || (right !== null && left < right)
      return less === keys[n]?.descending ? 1 : -1
    },
  }
}
