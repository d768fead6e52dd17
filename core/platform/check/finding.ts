import type { Key, Row } from '../store/item.ts'

/** The kinds of fault. docs/how-to/operate.md says what each means to an operator. */
export type FindingCode =
  | 'unreadable'
  | 'duplicate'
  | 'dangling'
  | 'abandoned'
  | 'misplaced'
  | 'index'
  | 'claim'
  | 'lane'
  | 'topology'
  | 'count'
  | 'allowance'

/** The version of an item that the check saw. No stamp means that the item did not exist. */
export interface ItemVersion extends Key {
  readonly stamp?: string
}

/** One write of a repair: what a derived item should hold, or that it should go. */
export interface RepairWrite extends Key {
  readonly put?: { readonly data?: unknown; readonly counts?: Row['counts'] }
}

export interface Finding {
  readonly code: FindingCode
  /** The item at fault. With the code, it tells one finding from another. */
  readonly key: Key
  readonly message: string
  /**
   * The finding's evidence (`witnesses` on the wire): fewer than 100 items, such that every transaction that affects
   * the finding writes at least one. If none changed during the scan, the finding is not a race. Its repair is valid
   * for as long as none changes.
   */
  readonly witnesses: readonly ItemVersion[]
  /** Missing where only a person can say what is right. Writes to items of the evidence come last. */
  readonly repair?: readonly RepairWrite[]
}

export function put({ pk, sk }: Key, data: unknown, counts?: Row['counts']): RepairWrite {
  return { pk, sk, put: { data, counts } }
}

export function drop({ pk, sk }: Key): RepairWrite {
  return { pk, sk }
}
