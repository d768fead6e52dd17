import type { Key, Row } from '../store/item.ts'
import type { RepairWrite } from './model.ts'

export * from './model.ts'

export function put({ pk, sk }: Key, data: unknown, counts?: Row['counts']): RepairWrite {
  return { pk, sk, put: { data, counts } }
}

export function drop({ pk, sk }: Key): RepairWrite {
  return { pk, sk }
}
