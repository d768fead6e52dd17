import { expect, test } from 'vitest'
import { listPorts } from '../../../core/network/ports/lists.ts'
import { createPorts } from '../../../core/network/ports/ports.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { LEASE_MS } from '../../../core/platform/tasks/task.ts'
import { outcome, plainNetwork } from '../../support/network.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld } from '../../support/world.ts'

test('a bulk request that the sweeper has undone is told to come back, not refused', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  const { table, ...rest } = world.instance()
  async function send(command) {
    if (command.input.TransactItems?.some((item) => item.Put?.Item.bulk)) {
      world.advance(LEASE_MS)
      await settle(world)
    }
    return table.client.send(command)
  }
  const stalling = world.as(ADMIN, { ...rest, table: { ...table, client: { send } } })
  expect(await outcome(createPorts(stalling, Array(12).fill({ networkId })))).toBe('overloaded')
  expect(await collect(listPorts(world.admin))).toEqual([])
})
