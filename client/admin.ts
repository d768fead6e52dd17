import type { Dumped, Finding, Pause, RestoreProgress, RowPage } from '../contract/native/admin.ts'
import { Calls } from './calls.ts'

export type { Dumped, Finding, Pause, RestoreProgress, RowPage }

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
