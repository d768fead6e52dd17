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

/** What an import reports: faults, which stop it, and notes, which do not. */
export class Findings {
  readonly faults: { readonly where: string; readonly cause: string }[] = []
  /** The places to which each note applies. */
  readonly notes = new Map<string, string[]>()
  /** For each file, where its columns go. */
  readonly columns = new Map<string, [column: string, use: string][]>()

  fault(where: string, cause: string): void {
    this.faults.push({ where, cause })
  }

  note(where: string, text: string): void {
    const places = this.notes.get(text) ?? []
    this.notes.set(text, places)
    places.push(where)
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
