import { ApiError, type BerthClient } from '../../client/client.ts'
import type { Outcome } from '../../client/inventory.ts'
import { MAX_RECORDS } from '../../contract/inventory/records.ts'
import type { Sourced } from './findings.ts'

/** Well below what a request may carry. */
const BATCH_BYTES = 2_000_000
const MAX_IDLE_ROUNDS = 3

/** Sends records in order, a request at a time, and yields what became of each. The deployment paces the work. */
export async function* send(
  client: BerthClient,
  records: readonly Sourced[],
  options: { dryRun?: boolean } = {},
): AsyncGenerator<[Sourced, Outcome]> {
  for (let batch of batchesOf(records)) {
    for (let idle = 0; batch.length > 0; ) {
      const outcomes = await client.inventory.put(
        batch.map(({ record }) => record),
        options,
      )
      const left: Sourced[] = []
      for (const [n, sourced] of batch.entries()) {
        const outcome = outcomes[n]
        if (outcome && outcome.outcome !== 'unfinished') yield [sourced, outcome]
        else left.push(sourced)
      }
      idle = left.length < batch.length ? 0 : idle + 1
      if (idle >= MAX_IDLE_ROUNDS) throw new ApiError(503, 'overloaded', 'Berth is too busy to take more records.')
      batch = left
    }
  }
}

function* batchesOf(records: readonly Sourced[]): Generator<Sourced[]> {
  let batch: Sourced[] = []
  let bytes = 0
  for (const sourced of records) {
    const size = Buffer.byteLength(JSON.stringify(sourced.record))
    if (batch.length >= MAX_RECORDS || bytes + size > BATCH_BYTES) {
      yield batch
      batch = []
      bytes = 0
    }
    batch.push(sourced)
    bytes += size
  }
  yield batch
}
