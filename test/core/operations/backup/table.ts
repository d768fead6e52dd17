import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb'
import { Progress } from '../../../../cli/progress.ts'
import type { Runtime } from '../../../../core/platform/context.ts'
import { encodeItem, type Row } from '../../../../core/platform/store/item.ts'
import { chunks } from '../../../../core/platform/store/read.ts'
import type { World } from '../../../support/world.ts'

/** Stores rows exactly as they are, behind Berth's back. */
export async function copyInto({ client, name }: Runtime['table'], rows: readonly Row[]) {
  for (const group of chunks(rows, 25)) {
    const requests = group.map((row) => ({ PutRequest: { Item: encodeItem(row) } }))
    await client.send(new BatchWriteItemCommand({ RequestItems: { [name]: requests } }))
  }
}

/** Progress that is kept instead of printed. Its waits put the world's clock forward. */
export function progressIn(world: World) {
  const lines: string[] = []
  const progress = new Progress({ isTTY: false, write: (text) => lines.push(String(text)) > 0 })
  progress.wait = async (milliseconds) => world.advance(milliseconds)
  return Object.assign(progress, { lines })
}
