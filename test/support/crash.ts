import type { Context } from '../../core/platform/context.ts'
import { ADMIN, type World } from './world.ts'

/**
 * Runs a request on a new instance that dies after its `calls`-th write: no later call of its reaches the table.
 * Answers whether it lived to the end.
 */
export async function dyingAfter(world: World, calls: number, request: (ctx: Context) => Promise<unknown>) {
  const { table, ...rest } = world.instance()
  let writes = 0
  const send = (command) => {
    if (writes >= calls) return Promise.reject(new Error('This instance has died.'))
    if (command.constructor.name === 'TransactWriteItemsCommand') writes++
    return table.client.send(command)
  }
  const runtime = { ...rest, table: { ...table, client: { send } } }
  await request(world.as(ADMIN, runtime)).catch((error) => {
    if (error.name !== 'BerthError' && error.message !== 'This instance has died.') throw error
  })
  return writes < calls
}
