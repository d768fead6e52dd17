import { expect, test } from 'vitest'
import { guardKey } from '../../../core/network/allocation/keys.ts'
import { subnets } from '../../../core/network/model.ts'
import { listNetworks } from '../../../core/network/networks.ts'
import { createPort } from '../../../core/network/ports/ports.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { EVERY_SLOT } from '../../../core/platform/store/slots.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { plainNetwork } from '../../support/network.ts'
import { ADMIN, createWorld } from '../../support/world.ts'

/** A network that loses some rows, on a clock that does not really wait. */
async function damaged(lose: (made) => object[], prepare = async (_world, _made) => {}) {
  const world = await createWorld()
  world.runtime.clock.sleep = async (milliseconds) => world.advance(milliseconds)
  const made = await plainNetwork(world.admin, '10.0.0.0/24')
  await prepare(world, made)
  await transact(world.admin, (tx) => lose(made).map((key) => tx.discard(key)))
  return { world, ...made, fresh: () => world.as(ADMIN, world.instance()) }
}

test('a list is whole although an index row is missing, and the log names the network', async () => {
  const { world, networkId, subnet, fresh } = await damaged(({ subnet }) => [
    subnets.indexKeys(subnet, ['network'])[0].key,
  ])
  const [listed] = await collect(listNetworks(fresh()))
  expect(listed.subnets.map(({ id }) => id)).toEqual([subnet.id])
  expect(world.logged).toContainEqual(
    expect.objectContaining({ level: 'warn', fields: expect.objectContaining({ networkId }) }),
  )
})

test('a network that has lost a subnet is named, well before the deadline', async () => {
  const { world, networkId, fresh } = await damaged(({ subnet }) => [subnets.key(subnet.id)])
  const ctx = fresh()
  await expect(collect(listNetworks(ctx))).rejects.toThrow(new RegExp(`network ${networkId} .*berth check`))
  expect(ctx.deadline - ctx.clock.now()).toBeGreaterThan(10_000)
  const retries = world.logged.filter(({ message }) => message === 'retrying')
  expect(new Set(retries.map(({ fields }) => fields.reason))).toEqual(new Set([expect.stringContaining(networkId)]))
})

test('a port create on a network that has lost its guards names the network', async () => {
  const { world, networkId } = await damaged(
    ({ networkId }) => EVERY_SLOT.map((slot) => guardKey(networkId, slot)),
    (world, { networkId }) => createPort(world.admin, { networkId }),
  )
  await expect(createPort(world.admin, { networkId })).rejects.toThrow(`of network ${networkId} is not current`)
})
