import { beforeAll, expect, test } from 'vitest'
import { listPorts, type PortFilter } from '../../../core/network/ports/lists.ts'
import { createPort, createPorts } from '../../../core/network/ports/ports.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { plainNetwork } from '../../support/network.ts'
import { ADMIN, member, openWorld, type World } from '../../support/world.ts'
import { callsOf } from '../hosts/site.ts'

const [ADDRESS, MAC, STRANGERS] = ['10.0.0.9', '02:00:00:00:00:09', 40]
const FILTERS: PortFilter[] = [{ address: [ADDRESS] }, { mac: [MAC] }]

let world: World
let visible: { id: string; networkId: string }[]

/** A port with the address and the MAC, on a network of its own. */
async function holder(projectId: string, networkOwner = projectId) {
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/23', {}, { projectId: networkOwner })
  return createPort(world.admin, { networkId, projectId, mac: MAC, fixedIps: [{ address: ADDRESS }] })
}

/** As a new instance answers it, with nothing cached. */
async function listed(caller: typeof ADMIN, filter: PortFilter) {
  let ids: string[] = []
  const calls = await callsOf(world, async () => {
    ids = (await collect(listPorts(world.as(caller, world.instance()), filter))).map(({ id }) => id)
  })
  return { ids, items: calls.reduce((sum, call) => sum + call.itemsRead, 0) }
}

beforeAll(async () => {
  world = await openWorld()
  visible = [await holder('aa'), await holder('aa', 'landlord'), await holder('guest', 'aa')]
  for (let n = 0; n < STRANGERS; n++) await holder(`p${n}`)
  return () => world.close()
})

test.each(FILTERS)("a member's list by %j does not grow with other projects' holders", async (filter) => {
  const before = await listed(member('aa'), filter)
  expect(before.ids).toEqual(visible.map(({ id }) => id).sort())
  await holder('late')
  expect(await listed(member('aa'), filter)).toEqual(before)
  expect((await listed(ADMIN, filter)).ids.length).toBeGreaterThan(STRANGERS + visible.length)
})

test.each(FILTERS)('a list by %j and network reads only that network', async (filter) => {
  const [{ id, networkId }] = visible
  const { ids, items } = await listed(ADMIN, { ...filter, networkId: [networkId, 'x'.repeat(2000)] })
  expect(ids).toEqual([id])
  expect(items).toBeLessThan(15)
})

test('a project with more ports than the first budget finds its holder too', async () => {
  const { id, networkId } = await holder('large')
  await createPorts(
    world.admin,
    Array.from({ length: 130 }, () => ({ networkId, projectId: 'large', fixedIps: [] })),
  )
  expect((await listed(member('large'), { address: [ADDRESS] })).ids).toEqual([id])
})
