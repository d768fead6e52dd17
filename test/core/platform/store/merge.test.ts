import { expect, test } from 'vitest'
import { getRow } from '../../../../core/platform/store/read.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { createWorld } from '../../../support/world.ts'

const UNMET = { anyOf: [[['n', '=', 99]]] }
const MET = { anyOf: [[['n', '=', 5]]] }
const plus = (item, amount) => ({ data: item?.data, counts: { ...item?.counts, n: (item?.counts.n ?? 0) + amount } })

/** Each write, and what it does to an item when it is done alone. */
const WRITES = {
  replace: [(tx, row) => tx.replace(row, 'new', { counts: { n: 1 } }), () => ({ data: 'new', counts: { n: 1 } })],
  overwrite: [(tx, row) => tx.overwrite(row, 'over'), () => ({ data: 'over', counts: {} })],
  remove: [(tx, row) => tx.remove(row), () => undefined],
  discard: [(tx, row) => tx.discard(row), () => undefined],
  assert: [(tx, row) => tx.assert(row, row), (item) => item],
  add: [(tx, row) => tx.count(row, { add: { n: 2 } }), (item) => plus(item, 2)],
  set: [(tx, row) => tx.count(row, { set: { n: 7 } }), (item) => ({ data: item?.data, counts: { n: 7 } })],
  addIf: [(tx, row) => tx.count(row, { add: { n: 3 } }, MET), (item) => plus(item, 3)],
}

const once = (plan) => (tx) => (tx.attempt > 1 ? Promise.reject(new Error('A condition failed.')) : plan(tx))
const store = (world, sk) => transact(world.admin, (tx) => tx.create({ pk: 'item', sk }, 'old', { counts: { n: 5 } }))

test('two writes of one item have the effect of both in turn, or the plan throws', async () => {
  const world = await createWorld()
  const refused = []
  for (const [first, [write, effect]] of Object.entries(WRITES)) {
    for (const [second, [writeMore, furtherEffect]] of Object.entries(WRITES)) {
      const row = await store(world, `${first}-${second}`)
      const error = await transact(
        world.admin,
        once((tx) => void [write(tx, row), writeMore(tx, row)]),
      ).catch((e) => e)
      if (error) refused.push(error.message.startsWith('A transaction cannot') ? row.sk : error)
      const stored = await getRow(world.admin, row)
      const before = { data: 'old', counts: { n: 5 } }
      expect([row.sk, stored && { data: stored.data, counts: stored.counts }]).toEqual([
        row.sk,
        error ? before : furtherEffect(effect(before)),
      ])
    }
  }
  expect(refused.join(' ')).toBe(
    'replace-addIf overwrite-addIf remove-addIf discard-addIf add-replace add-overwrite set-replace set-overwrite addIf-replace addIf-overwrite',
  )
})

test('an item that is created and then counted has both its data and its count', async () => {
  const world = await createWorld()
  const key = { pk: 'item', sk: 'new' }
  await transact(world.admin, (tx) => void [tx.create(key, 'data'), tx.count(key, { add: { n: 1 } })])
  expect(await getRow(world.admin, key)).toMatchObject({ data: 'data', counts: { n: 1 } })
})

test.each([
  ['a conditional count after a plain one', (tx, row) => [tx.count(row, { add: { n: 1 } }), tx.count(row, {}, UNMET)]],
  ['the second of two conditional counts', (tx, row) => [tx.count(row, {}, MET), tx.count(row, {}, UNMET)]],
  ['a conditional count after an assertion', (tx, row) => [tx.assert(row, row), tx.count(row, {}, UNMET)]],
  ['an older read before a count', (tx, row) => [tx.assert(row, { ...row, stamp: 'old' }), tx.count(row, {}, MET)]],
  ['a replace after an overwrite', (tx, row) => [tx.overwrite(row, 1), tx.replace({ ...row, stamp: 'old' }, 2)]],
  ['a remove of an older read', (tx, row) => [tx.assert(row, row), tx.remove({ ...row, stamp: 'old' })]],
  ['a create after an overwrite', (tx, row) => [tx.overwrite(row, 1), tx.create(row, 2)]],
])('%s keeps its condition', async (_, plan) => {
  const world = await createWorld()
  const row = await store(world, 'one')
  await expect(
    transact(
      world.admin,
      once((tx) => plan(tx, row)),
    ),
  ).rejects.toThrow('A condition failed.')
})
