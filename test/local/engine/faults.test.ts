import { createHook } from 'node:async_hooks'
import { expect, test } from 'vitest'
import { randomFaults } from '../../../local/engine/faults.ts'
import { add, key, put, range, remove } from './schema.ts'
import { openTable, outcome, sortKeys, temporaryFolder } from './table.ts'

test.each([
  ['conflict', ['TransactionConflict'], false],
  ['throttle', 'ThrottlingException', false],
  ['throttledItem', ['ThrottlingError'], false],
  ['serverError', 'InternalServerError', false],
  ['lateServerError', 'InternalServerError', true],
  ['lostAnswer', 'Error', true],
])('%s gives %j, and a retry under the same token counts once', async (fault, expected, applied) => {
  const { engine, transact, get } = await openTable()
  engine.faults = ({ operation }) => (operation === 'TransactWriteItems' ? fault : undefined)
  expect(await outcome(transact([add('a')], 'token'))).toEqual(expected)
  expect(Boolean(await get('a'))).toBe(applied)
  engine.faults = undefined
  await transact([add('a')], 'token')
  expect((await get('a')).n.N).toBe('1')
})

test('unprocessed keys come back, and sending them again gains', async () => {
  const { send } = await openTable({ faults: () => 'unprocessedKeys' })
  const keys = range(8).map((i) => key(`${i}`))
  let writes = { berth: keys.map((Item) => ({ PutRequest: { Item } })) }
  while (writes.berth) writes = (await send('BatchWriteItem', { RequestItems: writes })).UnprocessedItems
  const rounds = []
  for (let RequestItems = { berth: { Keys: keys, ConsistentRead: true } }; RequestItems.berth; ) {
    expect(RequestItems.berth.ConsistentRead).toBe(true)
    const answer = await send('BatchGetItem', { RequestItems })
    rounds.push(answer.Responses.berth.length)
    RequestItems = answer.UnprocessedKeys
  }
  expect(rounds).toEqual([4, 2, 1, 1])
})

test.each(['in memory', 'on disk'])('%s, a torn commit shows, unlocks and streams one item at a time', async (mode) => {
  let watching = false
  const seen = []
  const table = await openTable({
    path: mode === 'on disk' ? temporaryFolder() : undefined,
    // Looks at the table during each of the transaction's own pauses.
    pause: async () => {
      if (!watching) return
      watching = false
      seen.push(await look())
      watching = true
    },
  })
  const { engine, transact, query, send } = table
  async function look() {
    const visible = sortKeys(await query())
    const Keys = ['a', 'b', 'c', 'd'].map((sk) => key(sk))
    const batch = await send('BatchGetItem', { RequestItems: { berth: { Keys } } })
    const lastTwo = sortKeys(await query('', {}, { ScanIndexForward: false, Limit: 2 }))
    const unlocked = []
    for (const sk of 'abcd') {
      const read = send('TransactGetItems', { TransactItems: [{ Get: remove(sk).Delete }] })
      await read.then(
        () => unlocked.push(sk),
        () => {},
      )
    }
    const streamed = (await engine.changes.read(2, 10)).map(({ record }) => record.dynamodb.Keys.sk.S).sort()
    return { visible, batch: sortKeys({ Items: batch.Responses.berth }).sort(), lastTwo, unlocked, streamed }
  }
  await transact([put('b'), put('d')])
  engine.faults = ({ operation }) => {
    if (operation !== 'TransactWriteItems') return undefined
    watching = true
    return { kind: 'tornCommit', seed: 7 }
  }
  await transact([put('a'), remove('b'), put('c'), remove('d')])

  for (const { visible, ...rest } of seen) {
    const applied = [...'abcd'].filter((sk) => visible.includes(sk) === 'ac'.includes(sk))
    expect(rest).toEqual({
      batch: visible,
      lastTwo: visible.toReversed().slice(0, 2),
      unlocked: applied,
      streamed: applied,
    })
  }
  expect([...new Set(seen.map(({ unlocked }) => unlocked.length))].filter(Boolean)).toEqual([1, 2, 3, 4])
  expect(await engine.changes.read(2, 10)).toHaveLength(4)
})

test('in memory a seed gives the same history, with no timer and no I/O', async () => {
  const rates = { conflict: 0.1, throttle: 0.2, lostAnswer: 0.1, tornCommit: 0.3, serverError: 0.1 }
  const resources = new Set()
  const hook = createHook({ init: (_id, type) => resources.add(type) })
  async function history(seed) {
    hook.enable()
    const { engine, transact, query } = await openTable({
      faults: randomFaults({ seed, ...rates }),
      pause: async () => {},
    })
    const events = []
    await Promise.all(
      range(3).map(async (client) => {
        for (const i of range(40)) {
          events.push(await outcome(transact([add(`${(client + i) % 5}`), put(`c${client}`)])))
          events.push(await query().then(sortKeys, (error) => error.name))
        }
      }),
    )
    await engine.expire()
    hook.disable()
    return events
  }
  // The SDK warns once about its Node version, on the next tick.
  await openTable()
  const events = await history(1)
  expect(await history(1)).toEqual(events)
  expect(await history(2)).not.toEqual(events)
  // The SDK draws its request ids from synchronous random bytes.
  expect([...resources].filter((type) => !['PROMISE', 'Microtask', 'RANDOMBYTESREQUEST'].includes(type))).toEqual([])
  expect(events.flat()).toEqual(
    expect.arrayContaining([
      'ok',
      'TransactionConflict',
      'ThrottlingError',
      'ThrottlingException',
      'InternalServerError',
    ]),
  )
})
