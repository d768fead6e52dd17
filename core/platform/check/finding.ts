import type { Key, Row } from '../store/item.ts'
import type { Mend } from './model.ts'

export * from './model.ts'

export function put({ pk, sk }: Key, data: unknown, counts?: Row['counts']): Mend {
  return { pk, sk, put: { data, counts } }
}

export function drop({ pk, sk }: Key): Mend {
  return { pk, sk }
}
