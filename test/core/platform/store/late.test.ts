import { expect, test } from 'vitest'
import { refusal } from '../../../../core/platform/errors.ts'
import { getRow } from '../../../../core/platform/store/read.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { ADMIN, createWorld, type World } from '../../../support/world.ts'

const KEY = { pk: 'thing', sk: 'one' }

/** An instance whose first write is held up on the wire. `between` runs once the second copy has been answered. */
function withLateWrite(world: World, between?: (deliver: () => Promise<unknown>) => Promise<void>) {
  const { table, ...rest } = world.instance()
  const writes = []
  const deliver = () => table.client.send(writes[0]).catch(() => {})
  const send = (command) => {
    const number = command.constructor.name === 'TransactWriteItemsCommand' && writes.push(command)
    if (number === 1) return Promise.reject(Object.assign(new Error('timed out'), { name: 'TimeoutError' }))
    return table.client.send(command).finally(() => number === 2 && between?.(deliver))
  }
  return { ctx: world.as(ADMIN, { ...rest, table: { ...table, client: { send } } }), deliver }
}

test('a write that was refused does not commit when a late copy of it arrives', async () => {
  const world = await createWorld()
  await transact(world.admin, (tx) => tx.create(KEY, 'first'))
  const { ctx, deliver } = withLateWrite(world)
  const taken = () => refusal('conflict', 'Taken.')
  await expect(transact(ctx, (tx) => tx.create(KEY, 'second', { refusal: taken }))).rejects.toThrow('Taken.')
  await transact(world.admin, (tx) => tx.discard(KEY))
  await deliver()
  expect(await getRow(world.admin, KEY)).toBeUndefined()
})

test('a late copy that commits between two attempts counts once', async () => {
  const world = await createWorld()
  const faults = ['conflict']
  world.engine.faults = ({ operation }) => (operation === 'TransactWriteItems' ? faults.shift() : undefined)
  const { ctx } = withLateWrite(world, (deliver) => deliver())
  await transact(ctx, (tx) => tx.count(KEY, { add: { times: 1 } }))
  expect((await getRow(world.admin, KEY)).counts).toEqual({ times: 1 })
})
