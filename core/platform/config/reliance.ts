import type { Key, Row } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import type { Transaction } from '../store/transaction.ts'
import { CONFIG_KEY } from './settings.ts'

// A new configuration is checked against what is in use. These two functions keep the first use of a section and its
// removal from both succeeding: whichever commits second is retried.

const RELIANCE_KEY: Key = { pk: 'config', sk: 'reliance' }

/** For a transaction that begins to depend on the configuration, as it was read in `row`. */
export function relyOnConfig(tx: Transaction, row: Row | undefined): void {
  tx.assert(CONFIG_KEY, row)
  tx.count(RELIANCE_KEY, { add: { uses: 1 } })
}

/** For the transaction that replaces the configuration, before it looks at what is in use. */
export async function holdReliance(tx: Transaction): Promise<void> {
  tx.assert(RELIANCE_KEY, await getRow(tx.ctx, RELIANCE_KEY))
}
