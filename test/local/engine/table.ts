import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DynamoDB } from '@aws-sdk/client-dynamodb'
import { onTestFinished } from 'vitest'
import { type EngineOptions, openEngine } from '../../../local/engine/engine.ts'
import { definition, key, TableName } from './schema.ts'

/** A folder that is removed after the test. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-engine-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** An engine with the table in it, closed after the test. `send` names the operation and fills in the table. */
export async function openTable(options: EngineOptions = {}) {
  const engine = await openEngine(options)
  onTestFinished(() => engine.close())
  const client = engine.client()
  const send = (operation: string, input = {}) =>
    DynamoDB.prototype[operation.replace(/^./, (first) => first.toLowerCase())].call(client, { TableName, ...input })
  await engine.handle('CreateTable', JSON.stringify(definition))
  return {
    engine,
    send,
    transact: (TransactItems, ClientRequestToken?) => send('TransactWriteItems', { TransactItems, ClientRequestToken }),
    get: async (sk, pk?) => (await send('GetItem', { Key: key(sk, pk), ConsistentRead: true })).Item,
    query: (condition = '', values = {}, more = {}) =>
      send('Query', {
        KeyConditionExpression: `pk = :pk${condition && ` AND ${condition}`}`,
        ExpressionAttributeValues: { ':pk': { S: 'p' }, ...values },
        ConsistentRead: true,
        ...more,
      }),
  }
}

export const sortKeys = (page) => page.Items.map((item) => item.sk.S)

/** `ok`, the codes of a cancellation, or the name of any other error. */
export const outcome = (call) =>
  call.then(
    () => 'ok',
    (error) => error.CancellationReasons?.map((reason) => reason.Code) ?? error.name,
  )
