import { expect, test } from 'vitest'
import { DAY_MS } from '../../../../core/platform/events/settings.ts'
import { createWorker } from '../../../../functions/events/worker.ts'
import { addPort, at, dropPort, editPort, takeRecords } from '../../../functions/events/fixtures.ts'
import { openApi } from '../../../support/api.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../../support/world.ts'

async function holders(world, address, query = {}, caller = ADMIN) {
  const { history } = await (await openApi(world).client(caller)).events.history(address, query)
  return history.map(({ name, device_id, until }) => `${name}/${device_id}${until ? '' : ' still'}`)
}

/** An address that passes from one project's port to another's, a minute a step. */
async function handOver(world) {
  const [p1, p2] = [() => world.as(member('p1')), () => world.as(member('p2'))]
  const { id, createdAt } = await addPort(p1(), { name: 'first', ...at('2001:db8::5') })
  for (const step of [
    () => editPort(p1(), id, { deviceId: 'vm' }),
    () => editPort(p1(), id, { description: 'no new holder' }),
    () => dropPort(p1(), id),
    () => addPort(p2(), { name: 'second', networkId: 'n2', ...at('2001:db8::5') }),
  ]) {
    world.advance(60_000)
    await step()
  }
  return (minutes) => ({ at: new Date(createdAt + minutes * 60_000).toISOString() })
}

test.each(['in order', 'backwards'])(
  'history says who held an address and when, from records that come %s',
  async (order) => {
    const world = await createWorld()
    const after = await handOver(world)
    const records = await takeRecords(world)
    const worker = createWorker(world.runtime)
    for (const record of order === 'backwards' ? records.reverse() : records) await worker.handle([record, record])
    expect(await holders(world, '2001:DB8:0::5')).toEqual(['second/ still', 'first/vm', 'first/'])
    expect(await holders(world, '2001:db8::5', after(2.5))).toEqual(['first/vm'])
    expect(await holders(world, '2001:db8::5', after(3.5))).toEqual([])
    expect(await holders(world, '2001:db8::5', { network_id: 'n2' })).toEqual(['second/ still'])
    expect(await holders(world, '2001:db8::5', {}, member('p1'))).toEqual(['first/vm', 'first/'])
  },
)

test('a port that gives an address back and takes it again has held it twice', async () => {
  const world = await createWorld()
  const { id } = await addPort(world.admin, at('10.0.0.5'))
  await editPort(world.admin, id, at('10.0.0.6'))
  await editPort(world.admin, id, at('10.0.0.5'))
  await settle(world)
  expect([await holders(world, '10.0.0.5'), await holders(world, '10.0.0.6')]).toEqual([['/ still', '/'], ['/']])
})

test('what ended is forgotten after the retention, also if its start is replayed; what lasts is kept', async () => {
  const world = await createWorld()
  await handOver(world)
  const records = await takeRecords(world)
  await createWorker(world.runtime).handle(records)
  world.advance(91 * DAY_MS)
  expect(await holders(world, '2001:db8::5')).toEqual(['second/ still'])
  await world.engine.expire()
  await createWorker(world.runtime).handle(records.filter(({ dynamodb }) => dynamodb.NewImage?.kind?.S === 'port'))
  expect((await world.rows()).filter(({ pk }) => pk.startsWith('history#'))).toHaveLength(1)
})

test.each([
  '10.1/history',
  '10.0.0.5/history?at=yesterday',
  '10.0.0.5/history?at=2030-02-30T00:00Z',
  '10.0.0.5/history?at=2030-13-01T00:00Z',
])('%s is refused', async (path) => {
  expect((await openApi(await createWorld()).admin.get(`/v1/addresses/${path}`)).status).toBe(400)
})
