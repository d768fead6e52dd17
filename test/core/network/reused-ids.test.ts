import { expect, test } from 'vitest'
import { deleteNetwork } from '../../../core/network/networks.ts'
import { createPort, createPorts, deletePort } from '../../../core/network/ports/ports.ts'
import { retireNetworkTask, retireSubnetTask } from '../../../core/network/subnets/retirement.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import { check } from '../../../core/operations/check/check.ts'
import { importEntries } from '../../../core/operations/inventory/import.ts'
import { derivedId } from '../../../core/platform/store/resource.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { enqueue } from '../../../core/platform/tasks/task.ts'
import { dyingAfter } from '../../support/crash.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld } from '../../support/world.ts'

const [networkId, segmentId, subnetId] = ['network', 'segment', 'subnet'].map((kind) => derivedId(kind))

function importPlan(world, cidr: string) {
  return importEntries(world.admin, [
    { kind: 'network', id: networkId, firstSegment: { id: segmentId } },
    { kind: 'subnet', id: subnetId, networkId, cidr, dhcp: false },
  ])
}

test('an instance that knew a deleted network shows and allocates from the one that now has its ids', async () => {
  const world = await createWorld()
  const [reader, writer] = [world.instance(), world.instance()]
  await importPlan(world, '10.1.0.0/24')
  await getTopology(world.as(ADMIN, reader), networkId)
  await deletePort(world.admin, (await createPort(world.as(ADMIN, writer), { networkId })).id)
  await deleteNetwork(world.admin, networkId)
  await importPlan(world, '10.2.0.0/24')
  for (let n = 0; n < 3; n++) await createPort(world.as(ADMIN, world.instance()), { networkId })

  expect((await getTopology(world.as(ADMIN, reader), networkId)).subnets[0].cidr).toBe('10.2.0.0/24')
  expect((await createPort(world.as(ADMIN, writer), { networkId })).fixedIps[0].address).toMatch(/^10\.2\.0\./)
  expect(check(await world.rows())).toEqual([])
})

test('pages of free space that an instance remembers are not taken for those of a later subnet', async () => {
  const world = await createWorld()
  const other = world.instance()
  // Every other address of one lane, which splits it over pages.
  const at = (position: number) => `10.1.${position >> 2}.${(position & 3) * 64 + 9}`
  const scatter = (offset: number) =>
    Array.from({ length: 80 }, (_, n) => ({ networkId, fixedIps: [{ address: at(2 * n + offset) }] }))
  await importPlan(world, '10.1.0.0/16')
  const earlier = await createPorts(world.as(ADMIN, other), scatter(2))
  for (const { id } of earlier) await deletePort(world.admin, id)
  await deleteNetwork(world.admin, networkId)
  await importPlan(world, '10.1.0.0/16')
  await createPorts(world.admin, scatter(3))

  await createPort(world.as(ADMIN, other), { networkId, fixedIps: [{ address: at(4) }] })
  expect(check(await world.rows())).toEqual([])
})

test('a task that is left over from a deletion spares what has the id now', async () => {
  const world = await createWorld()
  await importPlan(world, '10.1.0.0/24')
  await transact(world.admin, (tx) => {
    enqueue(tx, retireSubnetTask, { subject: subnetId, input: null })
    enqueue(tx, retireNetworkTask, { subject: networkId, input: null })
  })
  await settle(world)
  expect((await getTopology(world.admin, networkId)).subnets.map(({ id }) => id)).toEqual([subnetId])
})

test('an import does not take a network that is still being deleted for present', async () => {
  const world = await createWorld()
  await importPlan(world, '10.1.0.0/24')
  await dyingAfter(world, 1, (ctx) => deleteNetwork(ctx, networkId))
  const refused = { outcome: 'refused', detail: expect.stringContaining('is still being deleted') }
  expect(await importPlan(world, '10.2.0.0/24')).toEqual([refused, refused])
})
