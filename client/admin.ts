import type { Finding } from '../core/platform/check/finding.ts'
import type { Dumped } from '../core/platform/store/dump.ts'
import type { Pause, RestoreProgress, RowPage } from '../functions/native/admin.ts'
import { Calls, path } from './connection.ts'

export type { Dumped, Finding, Pause, RestoreProgress, RowPage }

/** The steps of `berth check`, `berth backup` and `berth restore`. */
export class AdminCalls extends Calls {
  /** The whole table. Under a pause it is a snapshot, and holds secrets. */
  async *rows(pause?: Pause): AsyncGenerator<RowPage> {
    const target = pause ? path`/v1/pauses/${pause.id}/rows` : '/v1/check/rows'
    let after: string | undefined
    do {
      const page = await this.connection.request<RowPage>('GET', target, { query: { after } })
      yield page
      after = page.next ?? undefined
    } while (after)
  }

  /** For each of up to 50 findings, whether its witnesses are unchanged. */
  async confirm(findings: readonly Finding[]): Promise<boolean[]> {
    const body = { findings: findings.map(({ witnesses }) => ({ witnesses })) }
    return (await this.connection.request<{ confirmed: boolean[] }>('POST', '/v1/check/confirmations', { body }))
      .confirmed
  }

  /** For each of up to 50 findings, whether it was repaired. */
  async repair(findings: readonly Finding[]): Promise<boolean[]> {
    const body = { findings: findings.map(({ witnesses, repair }) => ({ witnesses, repair })) }
    return (await this.connection.request<{ repaired: boolean[] }>('POST', '/v1/check/repairs', { body })).repaired
  }

  /** Wait for `wait_ms` before reading rows. Each page renews the lease. */
  pause(id: string): Promise<Pause> {
    return this.connection.request('PUT', path`/v1/pauses/${id}`)
  }

  resume(id: string): Promise<void> {
    return this.connection.request('DELETE', path`/v1/pauses/${id}`)
  }

  prepareRestore(checksum: string, format: number): Promise<RestoreProgress> {
    return this.connection.request('PUT', path`/v1/restores/${checksum}`, { body: { format } })
  }

  /** Answers how many rows are loaded now, which may be short of all that were sent. */
  async loadRows(checksum: string, offset: number, rows: readonly Dumped[]): Promise<number> {
    const target = path`/v1/restores/${checksum}/rows`
    return (await this.connection.request<{ loaded: number }>('PUT', target, { body: { offset, rows } })).loaded
  }

  finishRestore(checksum: string, body: { total: number; taken_at: number; rows: readonly Dumped[] }): Promise<void> {
    return this.connection.request('PUT', path`/v1/restores/${checksum}/end`, { body })
  }
}
