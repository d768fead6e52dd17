import { expect, test } from 'vitest'
import { createContext } from '../../core/context.ts'
import { refusal } from '../../core/errors.ts'
import { changesIn } from '../../core/events/changes.ts'
import { post, readContents } from '../../core/events/letters.ts'
import { Collection } from '../../core/store/collection.ts'
import { dumpPage, undump } from '../../core/store/dump.ts'
import { collect } from '../../core/store/read.ts'
import { createOnce } from '../../core/store/receipt.ts'
import { born } from '../../core/store/resource.ts'
import { settledRow } from '../../core/store/settled.ts'
import { transact } from '../../core/store/transaction.ts'
import { ownTasks } from '../../core/tasks/queue.ts'
import { ADMIN, createWorld } from '../support/world.ts'

const widgets = new Collection({
  kind: 'widget',
  indexes: { name: { of: (widget) => widget.name } },
  defaults: { colour: 'grey' },
  upgrade: (widget) => ({ ...widget, sizes: widget.sizes ?? [widget.size] }),
})
const CURRENT = { colour: 'grey', sizes: [3] }

test('a resource of an earlier release is upgraded on every path by which it is read', async () => {
  const world = await createWorld()
  const ctx = createContext(world.runtime, ADMIN, { idempotency: { key: 'key', fingerprint: 'body' } })
  const old = { ...born(ctx, 'a1'), name: 'old', size: 3 }
  const create = () =>
    createOnce(ctx, widgets, (tx) => widgets.insert(tx, old, () => refusal('conflict', 'Taken.')).data)
  await create()
  await post(ctx, 'consumer', { changes: [{ kind: 'widget', after: old }], writes: [] }, 0)
  const read = [
    (await widgets.require(ctx, 'a1')).data,
    (await collect(widgets.all(ctx)))[0].data,
    (await widgets.find(ctx, 'name', 'old')).data,
    (await settledRow(ctx, widgets.key('a1'))).data,
    (await dumpPage(ctx)).rows.map(undump).find(({ kind }) => kind === 'widget').data,
    (await readContents(ctx, (await ownTasks(ctx))[0])).changes[0].after,
    await create(),
  ]
  const row = await widgets.require(ctx, 'a1')
  await transact(ctx, (tx) => widgets.remove(tx, { ...row, data: old }))
  const records = await world.engine.changes.read(0, 100)
  const changes = records.flatMap(({ record: { dynamodb } }) =>
    changesIn({ before: dynamodb.OldImage, after: dynamodb.NewImage }),
  )
  expect([...read, changes[0].after, changes[1].before]).toMatchObject(Array(9).fill(CURRENT))
})

test('a stored value wins over a default', () => {
  expect(widgets.upgrade({ colour: 'red', sizes: [1] })).toEqual({ colour: 'red', sizes: [1] })
})
