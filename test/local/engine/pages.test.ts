import fc from 'fast-check'
import { expect, test } from 'vitest'
import { key, put, range } from './schema.ts'
import { openTable, outcome, sortKeys, temporaryFolder } from './table.ts'

const compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))
const conditions = {
  'sk = :a': (sk, a) => sk === a,
  'sk < :a': (sk, a) => compare(sk, a) < 0,
  'sk <= :a': (sk, a) => compare(sk, a) <= 0,
  'sk > :a': (sk, a) => compare(sk, a) > 0,
  ':a <= sk': (sk, a) => compare(sk, a) >= 0,
  'begins_with(sk, :a)': (sk, a) => sk.startsWith(a),
  'sk BETWEEN :a AND :b': (sk, a, b) => compare(sk, a) >= 0 && compare(sk, b) <= 0,
}

async function allPages(read) {
  const items = []
  let page = {}
  do {
    page = await read(page.LastEvaluatedKey)
    items.push(...page.Items)
  } while (page.LastEvaluatedKey)
  return { Items: items }
}

test.each(['in memory', 'on disk'])('%s, paged queries agree with a list sorted by UTF-8 bytes', async (mode) => {
  const { transact, query } = await openTable({ path: mode === 'on disk' ? temporaryFolder() : undefined })
  const text = fc.string({ unit: fc.constantFrom('\0', 'a', '~', 'ÿ', '\uffff', '😀'), minLength: 1, maxLength: 3 })
  const stored = [...new Set(fc.sample(text, { seed: 1, numRuns: 90 }))].sort(compare)
  await transact([...stored.map((sk) => put(sk)), put('a', { pk: { S: 'pa' } })])
  const cases = [fc.constantFrom(...Object.keys(conditions)), text, text, fc.boolean(), fc.integer({ min: 3, max: 40 })]
  await fc.assert(
    fc.asyncProperty(...cases, async (condition, x, y, ScanIndexForward, Limit) => {
      const [a, b] = [x, y].sort(compare)
      const values = { ':a': { S: a }, ...(condition.includes(':b') && { ':b': { S: b } }) }
      const found = await allPages((ExclusiveStartKey) =>
        query(condition, values, { ScanIndexForward, Limit, ExclusiveStartKey }),
      )
      const expected = stored.filter((sk) => conditions[condition](sk, a, b))
      expect(sortKeys(found)).toEqual(ScanIndexForward ? expected : expected.reverse())
    }),
    { seed: 1, numRuns: 100 },
  )
})

test('a page that reaches its limit has a last key, though nothing follows', async () => {
  const { transact, query } = await openTable()
  await transact([put('a'), put('b')])
  expect((await query('', {}, { Limit: 2 })).LastEvaluatedKey).toEqual(key('b'))
  expect((await query('', {}, { Limit: 3 })).LastEvaluatedKey).toBeUndefined()
})

test('a query is refused when it leaves its partition or its range', async () => {
  const { query } = await openTable()
  const a = { ':a': { S: 'a' } }
  const calls = [
    query('', {}, { ExclusiveStartKey: key('a', 'other') }),
    query('sk > :a', a, { ExclusiveStartKey: key('a') }),
    query('begins_with(sk, :a)', { ':a': { S: '' } }),
    query('sk > :a', { ':a': { N: '1' } }),
    query('v = :a', a),
    query('', a, { FilterExpression: 'sk = :a' }),
    query('', {}, { KeyConditionExpression: 'pk > :pk' }),
  ]
  expect(await Promise.all(calls.map(outcome))).toEqual(calls.map(() => 'ValidationException'))
})

test('the segments of a scan return every item once', async () => {
  const { transact, send } = await openTable()
  await transact(range(100).map((i) => put(`${i}`, { pk: { S: `p${i % 40}` } })))
  const segments = await Promise.all(
    range(3).map((Segment) =>
      allPages((ExclusiveStartKey) => send('Scan', { Segment, TotalSegments: 3, Limit: 7, ExclusiveStartKey })),
    ),
  )
  expect(segments.flatMap(sortKeys).sort((a, b) => a - b)).toEqual(range(100).map(String))
  for (const segment of segments) expect(segment.Items.length).toBeGreaterThan(0)
})
