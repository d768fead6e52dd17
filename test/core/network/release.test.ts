import { expect, test } from 'vitest'
import { createPort, deletePort, getPort, updatePort } from '../../../core/network/ports/ports.ts'
import { deleteSubnet } from '../../../core/network/subnets/subnets.ts'
import { check } from '../../../core/operations/check/check.ts'
import { dyingAfter } from '../../support/crash.ts'
import { pausingAt } from '../../support/interleaving.ts'
import { outcome, plainNetwork } from '../../support/network.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'

async function portWith(count: number, deviceOwner = '') {
  const world = await createWorld()
  const { networkId, subnet } = await plainNetwork(world.admin, '10.0.0.0/23')
  const all = Array.from({ length: count }, (_, n) => ({ address: `10.0.${(n + 2) >> 8}.${(n + 2) & 255}` }))
  let port = await createPort(world.admin, { networkId, deviceOwner, fixedIps: all.slice(0, 1) })
  while (port.fixedIps.length < count) {
    port = await updatePort(world.admin, port.id, { fixedIps: all.slice(0, port.fixedIps.length + 24) })
  }
  /** How many addresses are claimed, in a table that passes the check. */
  async function claimed() {
    const rows = await world.rows()
    expect(check(rows)).toEqual([])
    return rows.filter(({ pk }) => pk.startsWith('address#')).length
  }
  return { world, subnet, port, all, claimed }
}

test('a port goes from 289 addresses to 1 in one revision, and the others are free at once', async () => {
  const { world, port, all, claimed } = await portWith(289)
  const after = await updatePort(world.admin, port.id, { fixedIps: all.slice(-1) }, port.revision)
  expect(after).toMatchObject({ fixedIps: all.slice(-1), revision: port.revision + 1 })
  expect([await getPort(world.admin, port.id), await claimed()]).toEqual([after, 1])
}, 60_000)

test.each([1, 3])(
  'a crash after write %i leaves the port changed whole, and leaks nothing',
  async (writes) => {
    for (const left of [1, 0]) {
      const { world, port, all, claimed } = await portWith(60)
      await dyingAfter(world, writes, (ctx) =>
        left ? updatePort(ctx, port.id, { fixedIps: all.slice(0, 1) }) : deletePort(ctx, port.id),
      )
      const shown = await getPort(world.admin, port.id).then(
        ({ fixedIps }) => fixedIps.length,
        () => 0,
      )
      // The first write may only have opened a guard.
      expect([left, 60]).toContain(shown)
      expect(await claimed()).toBeGreaterThan(1)
      world.advance(61_000)
      await settle(world)
      expect(await claimed()).toBe(shown)
    }
  },
  60_000,
)

test('a release that is resumed leaves alone the addresses that have been taken again', async () => {
  const { world, port, all, claimed } = await portWith(60)
  await dyingAfter(world, 4, (ctx) => updatePort(ctx, port.id, { fixedIps: [] }))
  await updatePort(world.admin, port.id, { fixedIps: [all[0]] })
  await createPort(world.admin, { networkId: port.networkId, fixedIps: [all[1]] })
  expect(await outcome(updatePort(world.admin, port.id, { fixedIps: [all[59]] }))).toBe('address_taken')
  world.advance(61_000)
  await settle(world)
  expect(await claimed()).toBe(2)
}, 60_000)

test('a port that is deleted while its addresses are being released leaks none', async () => {
  const { world, port, all, claimed } = await portWith(60)
  const ctx = pausingAt(world, /TransactGetItems.*address#/, () => deletePort(world.admin, port.id))
  await updatePort(ctx, port.id, { fixedIps: all.slice(0, 1) })
  expect([await outcome(getPort(world.admin, port.id)), await claimed()]).toEqual(['port_not_found', 0])
}, 60_000)

test('a subnet can be deleted under a DHCP port with many addresses', async () => {
  const { world, subnet, claimed } = await portWith(60, 'network:dhcp')
  await deleteSubnet(world.admin, subnet.id)
  expect(await claimed()).toBe(0)
}, 60_000)
