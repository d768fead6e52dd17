import * as v from 'valibot'
import type { InventoryRecord } from '../../client/inventory.ts'
import { RecordSchema } from '../../contract/inventory/records.ts'
import { describeIssue } from '../../contract/values.ts'

/** A record, and where it came from: `file:line`, or a cloud's `port ID`. */
export interface Sourced<R = InventoryRecord> {
  readonly record: R
  readonly where: string
}

/** Thrown for one row, which is then reported and skipped. */
export class BadRow extends Error {}

/** `held_back`: addresses that will not be handed out. `left_out`: input that is not imported. */
export type NoteKind = 'note' | 'held_back' | 'left_out'

/** How one column of a table was read. */
export interface ColumnUse {
  readonly file: string
  readonly column: string
  readonly use: string
  /** What decided that, if anything did. */
  readonly by: 'heading' | 'content' | 'flag' | null
  /** Its first cell that is filled. */
  readonly example: string
}

/** What an import reports: faults, which stop it, and notes, which do not. */
export class Findings {
  readonly faults: { readonly where: string; readonly cause: string }[] = []
  /** The places to which each note applies. */
  readonly notes = new Map<string, { readonly kind: NoteKind; readonly where: string[] }>()
  readonly columns: ColumnUse[] = []

  fault(where: string, cause: string): void {
    this.faults.push({ where, cause })
  }

  note(where: string, text: string, kind: NoteKind = 'note'): void {
    const note = this.notes.get(text) ?? { kind, where: [] }
    this.notes.set(text, note)
    if (note.where.at(-1) !== where) note.where.push(where)
  }

  holdBack(where: string, reason: string): void {
    this.note(where, reason, 'held_back')
  }

  leaveOut(where: string, reason: string): void {
    this.note(where, reason, 'left_out')
  }

  /** Runs the work for one row. If the row is bad, that is a fault and the answer is `undefined`. */
  attempt<T>(where: string, work: () => T): T | undefined {
    try {
      return work()
    } catch (error) {
      if (!(error instanceof BadRow)) throw error
      return void this.fault(where, error.message)
    }
  }

  /** Checks fields by the deployment's own schema. The answer is empty if they are bad. */
  record(where: string, fields: object): Sourced[] {
    const result = v.safeParse(RecordSchema, fields, { abortPipeEarly: true })
    if (result.success) return [{ record: result.output, where }]
    this.fault(where, result.issues.map(describeIssue).join(' '))
    return []
  }
}

/** A user's text within a message. */
export function quoted(text: string): string {
  return `'${text.length > 60 ? `${text.slice(0, 60)}…` : text}'`
}
