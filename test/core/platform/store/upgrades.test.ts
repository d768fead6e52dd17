import { expect, test } from 'vitest'
import { createContext } from '../../../../core/platform/context.ts'
import { refusal } from '../../../../core/platform/errors.ts'
import { changesIn } from '../../../../core/platform/events/changes.ts'
import { readContents, storeDelivery } from '../../../../core/platform/events/deliveries.ts'
import { Collection } from '../../../../core/platform/store/collection.ts'
import { dumpPage, undump } from '../../../../core/platform/store/dump.ts'
import { createOnce } from '../../../../core/platform/store/idempotency.ts'
import { collect } from '../../../../core/platform/store/read.ts'
import { newResource } from '../../../../core/platform/store/resource.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { transactGetRow } from '../../../../core/platform/store/transactional-read.ts'
import { ownTasks } from '../../../../core/platform/tasks/queue.ts'
import { ADMIN, createWorld } from '../../../support/world.ts'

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
  const old = { ...newResource(ctx, 'a1'), name: 'old', size: 3 }
  const create = () =>
    createOnce(ctx, widgets, (tx) => widgets.insert(tx, old, () => refusal('conflict', 'Taken.')).data)
  await create()
  await storeDelivery(ctx, 'consumer', { changes: [{ kind: 'widget', after: old }], writes: [] }, 0)
  const read = [
    (await widgets.require(ctx, 'a1')).data,
    (await collect(widgets.all(ctx)))[0].data,
    (await widgets.find(ctx, 'name', 'old')).data,
    (await transactGetRow(ctx, widgets.key('a1'))).data,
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
