import { expect, test } from 'vitest'
import { check, key, put, remove, TableName } from './schema.ts'
import { openTable, outcome } from './table.ts'

test('calls are billed as on AWS', async () => {
  const { engine, transact, send, query, get } = await openTable()
  const calls = []
  const stop = engine.observe((call) => calls.push(call))
  await transact([put('a', { v: { S: 'x'.repeat(4200) } }), put('b'), put('c', { pk: { S: 'q' } })])
  await get('a')
  await send('GetItem', { Key: key('absent') })
  await query()
  await send('TransactGetItems', { TransactItems: [{ Get: { TableName, Key: key('b') } }] })
  await outcome(transact([remove('a'), check('absent', 'attribute_exists(pk)')]))
  await send('DeleteItem', { Key: key('a') })
  stop()
  await get('b')

  expect(calls.map((call) => [call.operation, call.itemsRead, call.readUnits, call.writeUnits, call.outcome])).toEqual([
    ['TransactWriteItems', 0, 0, 14, 'ok'],
    ['GetItem', 1, 2, 0, 'ok'],
    ['GetItem', 0, 0.5, 0, 'ok'],
    ['Query', 2, 2, 0, 'ok'],
    ['TransactGetItems', 1, 2, 0, 'ok'],
    ['TransactWriteItems', 0, 0, 12, 'TransactionCanceledException'],
    ['DeleteItem', 0, 0, 5, 'ok'],
  ])
  expect(calls[0].partitionKeys).toEqual(['p', 'q'])
  expect(calls[1].request).toEqual({ TableName, Key: key('a'), ConsistentRead: true })
})

test('a caller can ask for the capacity it consumed', async () => {
  const { send } = await openTable()
  const answer = await send('TransactWriteItems', { TransactItems: [put('a')], ReturnConsumedCapacity: 'TOTAL' })
  expect(answer.ConsumedCapacity).toEqual([{ TableName, CapacityUnits: 2 }])
})
