import { expect, test } from 'vitest'
import { add, check, definition, key, put, range, remove, TableName, update } from './schema.ts'
import { openTable, outcome } from './table.ts'

const KB = 1024
const REFUSED = 'ValidationException'
/** An item of exactly `bytes`, mostly in two-byte letters. */
const sized = (sk, bytes) => {
  const room = bytes - 'pkpskv'.length - sk.length
  return put(sk, { v: { S: 'é'.repeat(room >> 1) + 'e'.repeat(room % 2) } })
}
const nested = (depth) => (depth === 1 ? { S: 'x' } : { L: [nested(depth - 1)] })
const among = (count) => {
  const names = range(count).map((i) => `:v${i}`)
  return check('a', `NOT n IN (${names})`, Object.fromEntries(names.map((name) => [name, { S: name }])))
}
const fourMegabytes = (extra) => range(16).map((i) => sized(`${i}`, 256 * KB + (i === 0 ? extra : 0)))

test.each([
  ['100 items', (extra) => range(100 + extra).map((i) => put(`${i}`))],
  ['4 MB', fourMegabytes],
  ['400 KB an item, in UTF-8', (extra) => [sized('a', 400 * KB + extra)]],
  ['1 KB a sort key, in UTF-8', (extra) => [put('é'.repeat(512) + 'e'.repeat(extra))]],
  ['2 KB a partition key', (extra) => [put('a', { pk: { S: 'é'.repeat(KB) + 'e'.repeat(extra) } })]],
  ['4 KB an expression', (extra) => [check('a', 'attribute_not_exists(pk)'.padEnd(4 * KB + extra))]],
  ['38 digits', (extra) => [put('a', { n: { N: '9'.repeat(38 + extra) } })]],
  ['32 levels of nesting', (extra) => [put('a', { v: nested(32 + extra) })]],
  ['100 operands of IN', (extra) => [among(100 + extra)]],
])('a transaction takes %s, and no more', async (_, actions) => {
  const { transact, send } = await openTable()
  expect(await outcome(transact(actions(1)))).toBe(REFUSED)
  expect((await send('Scan')).Count).toBe(0)
  expect(await outcome(transact(actions(0)))).toBe('ok')
})

test.each([
  ['no actions', []],
  ['two actions on one item', [put('a'), check('a', 'attribute_exists(pk)')]],
  ['two actions in one element', [{ ...put('a'), ...remove('b') }]],
  ['an empty key', [put('')]],
  ['a key of the wrong type', [put('a', { sk: { N: '1' } })]],
  ['a check without a condition', [check('a', undefined)]],
  ['an update without an expression', [update('a', undefined)]],
  ['an update of the key', [update('a', 'SET sk = :v', { ':v': { S: 'b' } })]],
  ['a reserved word', [check('a', 'attribute_exists(ttl)')]],
  ['an unused value', [check('a', 'attribute_exists(pk)', { ':v': { S: 'x' } })]],
  ['an empty map of values', [check('a', 'attribute_exists(pk)', {})]],
])('a transaction with %s is refused', async (_, actions) => {
  const { transact } = await openTable()
  expect(await outcome(transact(actions))).toBe(REFUSED)
})

test('an update cannot grow a number past 38 digits or an item past 400 KB', async () => {
  const { transact, get } = await openTable()
  await transact([add('a', '9'.repeat(38)), sized('b', 400 * KB)])
  expect(await outcome(transact([add('a', '2'), add('b')]))).toEqual(['ValidationError', 'ValidationError'])
  expect((await get('a')).n.N).toBe('9'.repeat(38))
})

test('a page ends at 1 MB, counted before the filter', async () => {
  const { transact, query } = await openTable()
  await transact(range(6).map((i) => sized(`${i}`, 256 * KB)))
  const page = await query('', {}, { FilterExpression: 'attribute_exists(absent)' })
  expect(page).toMatchObject({ Count: 0, ScannedCount: 4, LastEvaluatedKey: key('3') })
})

test('BatchGetItem takes 100 distinct keys, and leaves what is over 16 MB unprocessed', async () => {
  const { transact, send } = await openTable()
  const batch = (names) => send('BatchGetItem', { RequestItems: { berth: { Keys: names.map((i) => key(`${i}`)) } } })
  for (const names of [range(101), [1, 1], []]) expect(await outcome(batch(names))).toBe(REFUSED)
  for (const i of range(42)) await transact([sized(`${i}`, 400 * KB)])
  const { Responses, UnprocessedKeys } = await batch(range(42))
  expect([Responses.berth.length, UnprocessedKeys.berth.Keys.length]).toEqual([40, 2])
})

test('BatchWriteItem takes 25 distinct items', async () => {
  const { send } = await openTable()
  const write = (requests) => send('BatchWriteItem', { RequestItems: { berth: requests } })
  const puts = (names) => names.map((i) => ({ PutRequest: { Item: key(`${i}`) } }))
  for (const names of [range(26), [1, 1]]) expect(await outcome(write(puts(names)))).toBe(REFUSED)
  expect((await write(puts(range(25)))).UnprocessedItems).toEqual({})
  await write([{ DeleteRequest: { Key: key('0') } }])
  expect((await send('Scan')).Count).toBe(24)
})

test('what the engine does not serve is refused by name', async () => {
  const { send, query } = await openTable()
  const index = { IndexName: 'by-sk', KeySchema: definition.KeySchema, Projection: { ProjectionType: 'ALL' } }
  const indexed = { ...definition, TableName: 'other', GlobalSecondaryIndexes: [index] }
  await expect(send('CreateTable', indexed)).rejects.toThrow('no secondary indexes')
  await expect(query('', {}, { IndexName: 'by-sk' })).rejects.toThrow('no secondary indexes')
  await expect(send('PutItem', { Item: key('a'), Expected: { pk: { Exists: false } } })).rejects.toThrow('Expected')
  await expect(send('ExecuteStatement', { Statement: 'SELECT 1' })).rejects.toThrow('ExecuteStatement')
  expect(await outcome(send('CreateTable', definition))).toBe('ResourceInUseException')
  expect(await outcome(send('Scan', { TableName: 'other' }))).toBe('ResourceNotFoundException')
})

test('no malformed request is taken for a failure of the engine', async () => {
  const { engine } = await openTable()
  const Item = { ...key('a'), l: { L: [{ SS: ['x'] }] } }
  const named = { ExpressionAttributeNames: { '#k': 'pk' }, ExpressionAttributeValues: { ':k': { S: 'p' } } }
  const requests = {
    CreateTable: { ...definition, TableName: 'other' },
    UpdateTimeToLive: { TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: 'ttl' } },
    PutItem: { TableName, Item },
    Query: { TableName, KeyConditionExpression: '#k = :k', ...named, ExclusiveStartKey: key('a'), Limit: 1 },
    Scan: { TableName, Segment: 0, TotalSegments: 2 },
    BatchGetItem: { RequestItems: { berth: { Keys: [key('a')] } } },
    BatchWriteItem: { RequestItems: { berth: [{ PutRequest: { Item } }] } },
    TransactGetItems: { TransactItems: [{ Get: { TableName, Key: key('a') } }] },
    TransactWriteItems: { TransactItems: [put('a'), add('b')], ClientRequestToken: 't' },
  }
  function* damaged(node) {
    yield* [null, -1, '', true, [], {}, [null]]
    if (typeof node !== 'object') return
    for (const [name, member] of Object.entries(node)) {
      for (const other of damaged(member)) yield Object.assign(structuredClone(node), { [name]: other })
    }
  }
  const failures = []
  for (const [operation, request] of Object.entries(requests)) {
    for (const body of ['{', ...[...damaged(request)].map((other) => JSON.stringify(other))]) {
      const answer = await engine.handle(operation, body)
      if (answer.status >= 500) failures.push([operation, body, answer.body])
    }
  }
  expect(failures).toEqual([])
})
