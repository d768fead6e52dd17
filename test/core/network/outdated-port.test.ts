import { expect, test } from 'vitest'
import { ports } from '../../../core/network/model.ts'
import { planDeletePort } from '../../../core/network/ports/plans.ts'
import { createPort, deletePort } from '../../../core/network/ports/ports.ts'
import { deleteSubnet } from '../../../core/network/subnets/subnets.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { addSubnet, plainNetwork } from '../../support/network.ts'
import { ADMIN, createWorld } from '../../support/world.ts'

const SLAAC = { dhcp: true, ipv6AddressMode: 'slaac' } as const

test('a port that was read just before its SLAAC subnet went is deleted, not refused', async () => {
  const world = await createWorld()
  const { networkId, subnet } = await plainNetwork(world.admin, '2001:db8::/64', SLAAC)
  const { id } = await createPort(world.admin, { networkId })
  await transact(world.admin, async (tx) => {
    const row = await ports.require(tx.ctx, id)
    if (tx.attempt === 1) await deleteSubnet(world.admin, subnet.id)
    await planDeletePort(tx, row)
  })
  expect(await ports.get(world.admin, id)).toBeUndefined()
})

test("an instance that has not seen a port's subnet yet can delete the port", async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  const behind = world.instance()
  const { id } = await createPort(world.as(ADMIN, behind), { networkId })
  await addSubnet(world.admin, networkId, '2001:db8::/64', SLAAC)
  await deletePort(world.as(ADMIN, behind), id)
  expect(await ports.get(world.admin, id)).toBeUndefined()
})
