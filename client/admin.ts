import type { Changes, Dumped, Finding, Pause, RestoreProgress, RowPage } from '../contract/native/admin.ts'
import { Calls } from './calls.ts'

export type { Changes, Dumped, Finding, Pause, RestoreProgress, RowPage }

/** The steps of `berth check`, `berth backup` and `berth restore`. */
export class AdminCalls extends Calls {
  /** The whole table. Under a pause it is a snapshot, and holds secrets. */
  rows(pause?: Pause): AsyncGenerator<RowPage> {
    return pause ? this.eachPage('GET /pauses/:id/rows', { id: pause.id }) : this.eachPage('GET /check/rows', {})
  }

  /** For each of up to 50 findings, whether its witnesses are unchanged. */
  async confirm(findings: readonly Finding[]): Promise<boolean[]> {
    const body = { findings: findings.map(({ witnesses }) => ({ witnesses })) }
    return (await this.call('POST /check/confirmations', { body })).confirmed
  }

  /** For each of up to 50 findings, whether it was repaired. Each must have a `repair`. */
  async repair(findings: readonly Finding[]): Promise<boolean[]> {
    const body = { findings: (findings as Required<Finding>[]).map(({ witnesses, repair }) => ({ witnesses, repair })) }
    return (await this.call('POST /check/repairs', { body })).repaired
  }

  /** Wait for `wait_ms` before reading rows. Each page renews the lease. */
  pause(id: string): Promise<Pause> {
    return this.call('PUT /pauses/:id', { id })
  }

  resume(id: string): Promise<void> {
    return this.call('DELETE /pauses/:id', { id })
  }

  /** Wait for `wait_ms`, read the rows, and then the changes. Each call renews the lease. */
  beginSnapshot(id: string): Promise<Pause> {
    return this.call('PUT /snapshots/:id', { id })
  }

  snapshotRows(id: string): AsyncGenerator<RowPage> {
    return this.eachPage('GET /snapshots/:id/rows', { id })
  }

  /** Rows that replace those which were read before. The last answer has `taken_at`. */
  async *snapshotChanges(id: string): AsyncGenerator<Changes> {
    for (let last: Changes | undefined; typeof last?.taken_at !== 'number'; yield last) {
      const body = { entries: last?.entries ?? [], unread: last?.unread ?? [] }
      last = await this.call('POST /snapshots/:id/changes', { id, body })
    }
  }

  endSnapshot(id: string): Promise<void> {
    return this.call('DELETE /snapshots/:id', { id })
  }

  prepareRestore(checksum: string, format: number): Promise<RestoreProgress> {
    return this.call('PUT /restores/:checksum', { checksum, body: { format } })
  }

  /** Answers how many rows are loaded now, which may be short of all that were sent. */
  async loadRows(checksum: string, offset: number, rows: readonly Dumped[]): Promise<number> {
    return (await this.call('PUT /restores/:checksum/rows', { checksum, body: { offset, rows } })).loaded
  }

  finishRestore(checksum: string, body: { total: number; taken_at: number; rows: readonly Dumped[] }): Promise<void> {
    return this.call('PUT /restores/:checksum/end', { checksum, body })
  }
}
