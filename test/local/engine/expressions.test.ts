import { expect, test } from 'vitest'
import { check, key, put, update } from './schema.ts'
import { openTable, outcome } from './table.ts'

const [one, two, three] = ['1', '2', '3'].map((N) => ({ N }))
const item = {
  n: { N: '10' },
  s: { S: '\uffff' },
  blank: { S: '' },
  l: { L: [one, two, three] },
  m: { M: { x: one, y: { L: [two] } } },
  ss: { SS: ['a', 'b'] },
}

test.each([
  ['n = :v', { N: '1e1' }, true],
  ['n > :v', { N: '9' }, true],
  ['n > :v', { S: '1' }, false],
  ['m = :v', { M: { y: { L: [two] }, x: one } }, true],
  ['m <> :v', { M: { x: one } }, true],
  ['l = :v', { L: [one, two, three] }, true],
  ['l = :v', { L: [three, two, one] }, false],
  ['ss = :v', { SS: ['b', 'a'] }, true],
  ['s < :v', { S: '😀' }, true],
  ['size(blank) = :v', { N: '0' }, true],
  ['contains(l, :v) AND NOT contains(ss, :v)', two, true],
  ['absent <> :v', one, true],
  ['absent < :v OR m.y[0] IN (:v)', two, true],
  ['absent = gone', undefined, false],
  ['attribute_exists(toString)', undefined, false],
  ['attribute_type(ss, :v)', { S: 'SS' }, true],
])('%s with %j is %s', async (condition, value, expected) => {
  const { transact } = await openTable()
  await transact([put('a', item)])
  const result = await outcome(transact([check('a', condition, value && { ':v': value })]))
  expect(result).toEqual(expected ? 'ok' : ['ConditionalCheckFailed'])
})

test('every action of an update reads the item as it was', async () => {
  const { transact, get } = await openTable()
  await transact([put('a', item)])
  await transact([update('a', 'SET was = n ADD n :v REMOVE l[0], l[1], m.y', { ':v': one })])
  expect(await get('a')).toMatchObject({ was: { N: '10' }, n: { N: '11' }, l: { L: [three] }, m: { M: { x: one } } })
})

test('an expression seen before takes the new values, and checks them', async () => {
  const { transact, get } = await openTable()
  for (const value of [one, two]) await transact([update('a', 'SET n = if_not_exists(n, :v) + :v', { ':v': value })])
  expect((await get('a')).n.N).toBe('4')
  const between = (low, high) => outcome(transact([check('a', 'NOT n BETWEEN :l AND :h', { ':l': low, ':h': high })]))
  expect(await between(one, two)).toBe('ok')
  expect(await between(two, one)).toBe('ValidationException')
  expect(await between(one, { S: 'x' })).toBe('ValidationException')
})

test('plain writes return what is asked for', async () => {
  const { send } = await openTable()
  await send('PutItem', { Item: { ...key('a'), n: one, m: one } })
  const raise = update('a', 'ADD n :v', { ':v': one }).Update
  expect((await send('UpdateItem', { ...raise, ReturnValues: 'UPDATED_NEW' })).Attributes).toEqual({ n: two })
  const guarded = send('DeleteItem', { Key: key('a'), ConditionExpression: 'n = m' })
  expect(await outcome(guarded)).toBe('ConditionalCheckFailedException')
  expect((await send('GetItem', { Key: key('a'), ProjectionExpression: 'm' })).Item).toEqual({ m: one })
  const deleted = await send('DeleteItem', { Key: key('a'), ReturnValues: 'ALL_OLD' })
  expect(deleted.Attributes).toEqual({ ...key('a'), n: two, m: one })
})
