import { expect, test } from 'vitest'
import { createPort, createPorts, deletePort } from '../../../../core/network/ports/ports.ts'
import { deleteSubnet, updateSubnet } from '../../../../core/network/subnets/subnets.ts'
import { LEASE_MS } from '../../../../core/platform/tasks/task.ts'
import { createWorker } from '../../../../functions/events/worker.ts'
import { feedOf, takeRecords } from '../../../functions/events/fixtures.ts'
import { dyingAfter } from '../../../support/crash.ts'
import { plainNetwork } from '../../../support/network.ts'
import { settle, sweep } from '../../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../../support/world.ts'

const TEN = { pools: [{ start: '10.0.0.11', end: '10.0.0.20' }] }

async function given(cidr = '10.0.0.0/24', extra: object = TEN) {
  const world = await createWorld()
  await world.configure({ events: { utilization_thresholds: '100, 50' } })
  const { networkId, subnet } = await plainNetwork(world.as(member('p1')), cidr, extra)
  const fill = (count) => createPorts(world.admin, Array(count).fill({ networkId }))
  const crossed = async (caller = ADMIN) => {
    await settle(world)
    return (await feedOf(world, caller, { type: ['subnet.threshold_crossed'] })).events
  }
  const crossings = async () => (await crossed()).map(({ after }) => `${after.direction} ${after.threshold}`)
  return { world, networkId, subnet, fill, crossed, crossings }
}

test('a threshold is reported at the very address that crosses it, either way', async () => {
  const { world, subnet, fill, crossed, crossings } = await given()
  const ports = []
  const counts = []
  for (let n = 0; n < 10; n++) {
    ports.push(...(await fill(1)))
    counts.push((await crossings()).length)
  }
  for (const port of ports) {
    await deletePort(world.admin, port.id)
    counts.push((await crossings()).length)
  }
  expect(counts.join('')).toBe('00001111123333344444')
  expect(await crossings()).toEqual(['up 50', 'up 100', 'down 100', 'down 50'])
  expect((await crossed())[0]).toMatchObject({ resource_id: subnet.id, after: { used: '5', total: '10' } })
  expect(await crossed(member('p1'))).toEqual([])
})

test('rival handlers with the same records report each crossing once', async () => {
  const { world, fill, crossings } = await given()
  await fill(10)
  const records = await takeRecords(world)
  await Promise.all([1, 2, 3, 4].map(() => createWorker(world.instance()).handle(records)))
  expect(await crossings()).toEqual(['up 50', 'up 100'])
})

test('a crossing is not lost when each handler sees only some of the ports', async () => {
  const { world, fill, crossings } = await given()
  for (let n = 0; n < 5; n++) {
    await fill(1)
    await createWorker(world.instance()).handle(await takeRecords(world))
  }
  expect(await crossings()).toEqual(['up 50'])
})

test('a change of pools can cross a threshold, and a deleted subnet leaves no gauge', async () => {
  const { world, subnet, fill, crossings } = await given()
  const ports = await fill(5)
  await settle(world)
  await updateSubnet(world.admin, subnet.id, { pools: [{ start: '10.0.0.11', end: '10.0.0.99' }] })
  expect(await crossings()).toEqual(['up 50', 'down 50'])
  for (const port of ports) await deletePort(world.admin, port.id)
  await deleteSubnet(world.admin, subnet.id)
  await settle(world)
  expect((await world.rows()).filter(({ pk }) => pk.startsWith('gauge#'))).toEqual([])
})

test.each(['10.0.0.0/16', '2001:db8::/64'])('%s, far from any threshold, is measured once', async (cidr) => {
  const { world, networkId } = await given(cidr, {})
  let measured = 0
  for (let n = 0; n < 5; n++) {
    await createPort(world.admin, { networkId })
    const stop = world.engine.observe(({ partitionKeys }) => {
      if (partitionKeys.length >= 64) measured++
    })
    await settle(world)
    stop()
  }
  expect(measured).toBe(1)
})

test('addresses that a bulk request holds and then gives up cross no threshold', async () => {
  const { world, networkId, fill, crossings } = await given()
  await fill(1)
  // Its record, and one group of ports.
  await dyingAfter(world, 3, (ctx) => createPorts(ctx, Array(9).fill({ networkId, portSecurity: false })))
  expect((await world.rows()).filter(({ kind, bulkId }) => kind === 'port' && bulkId)).toHaveLength(8)
  expect(await crossings()).toEqual([])
  world.advance(LEASE_MS + 1)
  await sweep(world)
  await fill(4)
  expect(await crossings()).toEqual(['up 50'])
})
