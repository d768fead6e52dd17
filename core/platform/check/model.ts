import type { Key, Row } from '../store/item.ts'

/** The kinds of fault. docs/how-to/operate.md says what each means to an operator. */
export const FINDING_CODES = [
  'unreadable',
  'duplicate',
  'dangling',
  'abandoned',
  'misplaced',
  'index',
  'claim',
  'lane',
  'topology',
  'count',
  'allowance',
] as const
export type FindingCode = (typeof FINDING_CODES)[number]

/** An item as the check saw it. Without a stamp it was not there. */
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
   * Fewer than 100 items, of which every transaction that bears on the finding writes at least one. If none changed
   * while the table was read, the finding is no race. While none has changed, its repair is right.
   */
  readonly witnesses: readonly ItemVersion[]
  /** Missing where only a person can say what is right. Writes of witnesses come last. */
  readonly repair?: readonly RepairWrite[]
}
