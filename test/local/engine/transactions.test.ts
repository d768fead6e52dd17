import { describe, expect, test } from 'vitest'
import { add, check, key, put, range, remove, TableName } from './schema.ts'
import { openTable, outcome, sortKeys, temporaryFolder } from './table.ts'

describe.each(['in memory', 'on disk'])('%s', (mode) => {
  const open = (options = {}) => openTable({ path: mode === 'on disk' ? temporaryFolder() : undefined, ...options })

  test('a transaction applies every kind of action', async () => {
    const { transact, query, get } = await open()
    await transact([put('a'), put('b')])
    await transact([check('a', 'attribute_exists(pk)'), remove('b'), add('c', '5'), put('d')])
    expect(sortKeys(await query())).toEqual(['a', 'c', 'd'])
    expect(await get('c')).toEqual({ ...key('c'), n: { N: '5' } })
  })

  test('one failed action cancels all, with a reason for each', async () => {
    const { transact, query } = await open()
    await transact([put('a'), put('text', { n: { S: 'x' } })])
    const guard = { ConditionExpression: 'attribute_not_exists(pk)', ReturnValuesOnConditionCheckFailure: 'ALL_OLD' }
    await expect(transact([put('b'), put('a', {}, guard), add('text')])).rejects.toMatchObject({
      name: 'TransactionCanceledException',
      CancellationReasons: [
        { Code: 'None' },
        { Code: 'ConditionalCheckFailed', Item: key('a') },
        { Code: 'ValidationError' },
      ],
    })
    expect(sortKeys(await query())).toEqual(['a', 'text'])
  })

  test('a running transaction cancels whatever touches its items, even those it only checks', async () => {
    const { transact, send } = await open()
    const absent = check('a', 'attribute_not_exists(pk)')
    const calls = [
      transact([absent, put('b')]),
      transact([put('c'), absent]),
      send('TransactGetItems', { TransactItems: [{ Get: { TableName, Key: key('b') } }] }),
      send('PutItem', { Item: key('b') }),
      transact([put('d')]),
    ]
    expect(await Promise.all(calls.map(outcome))).toEqual([
      'ok',
      ['None', 'TransactionConflict'],
      ['TransactionConflict'],
      'TransactionConflictException',
      'ok',
    ])
  })

  test('racing transactions lose no update', async () => {
    const { transact, get } = await open()
    let conflicts = 0
    await Promise.all(
      range(16).map(async () => {
        while ((await outcome(transact([add('a'), add('b', '-1')]))) !== 'ok') conflicts++
      }),
    )
    expect([(await get('a')).n.N, (await get('b')).n.N]).toEqual(['16', '-16'])
    expect(conflicts).toBeGreaterThan(0)
  })

  test('plain writes to one item take turns', async () => {
    const { send, get } = await open()
    await Promise.all(range(20).map(() => send('UpdateItem', add('a').Update)))
    expect((await get('a')).n.N).toBe('20')
  })

  test('a token makes a transaction happen once, for ten minutes', async () => {
    let now = 1_800_000_000_000
    const { engine, transact, get } = await open({ now: () => now })
    const twice = [transact([add('a')], 'token'), transact([add('a')], 'token')]
    expect(await Promise.all(twice.map(outcome))).toEqual(['ok', 'TransactionInProgressException'])
    now += 599_999
    await engine.expire()
    await transact([add('a')], 'token')
    expect(await outcome(transact([add('b')], 'token'))).toBe('IdempotentParameterMismatchException')
    expect((await get('a')).n.N).toBe('1')

    now += 2
    await transact([add('a')], 'token')
    await engine.expire()
    await transact([add('a')], 'token')
    expect((await get('a')).n.N).toBe('2')
  })

  test('a token is refused for actions that differ in anything', async () => {
    const { transact } = await open()
    const unless = (name, value) => ({
      ConditionExpression: '#n <> :v',
      ExpressionAttributeNames: { '#n': name },
      ExpressionAttributeValues: { ':v': { S: value } },
    })
    await transact([put('a', {}, unless('n', 'x'))], 'token')
    for (const other of [
      put('a', { n: { S: 'y' } }, unless('n', 'x')),
      put('a', {}, unless('m', 'x')),
      put('a', {}, unless('n', 'y')),
      put('a', {}, { ...unless('n', 'x'), ConditionExpression: '#n = :v' }),
      { Delete: { ...remove('a').Delete, ...unless('n', 'x') } },
    ])
      expect(await outcome(transact([other], 'token'))).toBe('IdempotentParameterMismatchException')
  })

  test('of many items, each is judged and read by itself', async () => {
    const { transact, send, query } = await open()
    const names = Array.from({ length: 60 }, (_, n) => `k${100 + n}`)
    const stored = names.filter((_, n) => n % 3 > 0)
    await transact(stored.map((name) => put(name)))
    const creates = names.map((name) => put(name, {}, { ConditionExpression: 'attribute_not_exists(pk)' }))
    expect(await outcome(transact(creates))).toEqual(
      names.map((name) => (stored.includes(name) ? 'ConditionalCheckFailed' : 'None')),
    )
    const { Responses } = await send('BatchGetItem', {
      RequestItems: { [TableName]: { Keys: names.map((name) => key(name)) } },
    })
    expect(sortKeys({ Items: Responses[TableName] }).sort()).toEqual(stored)
    expect(sortKeys(await query())).toEqual(stored)
  })

  test('a cancelled transaction does not use up its token', async () => {
    const { transact, get } = await open()
    const actions = [check('a', 'attribute_exists(pk)'), put('b')]
    expect(await outcome(transact(actions, 'token'))).toEqual(['ConditionalCheckFailed', 'None'])
    await transact([put('a')])
    await transact(actions, 'token')
    expect(await get('b')).toEqual(key('b'))
  })

  test('TransactGetItems answers in the order asked', async () => {
    const { transact, send } = await open()
    await transact([put('a'), put('c')])
    const TransactItems = ['c', 'b', 'a'].map((sk) => ({ Get: { TableName, Key: key(sk) } }))
    const { Responses } = await send('TransactGetItems', { TransactItems })
    expect(Responses).toEqual([{ Item: key('c') }, {}, { Item: key('a') }])
  })
})
