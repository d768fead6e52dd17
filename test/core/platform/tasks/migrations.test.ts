import { expect, test } from 'vitest'
import { ports } from '../../../../core/network/model.ts'
import { createPorts } from '../../../../core/network/ports/ports.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { Collection } from '../../../../core/platform/store/collection.ts'
import { collect } from '../../../../core/platform/store/read.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { indexMigration, isMigrated } from '../../../../core/platform/tasks/migrations.ts'
import { ownTasks } from '../../../../core/platform/tasks/queue.ts'
import { runDue, runSweeps } from '../../../../core/platform/tasks/sweeper.ts'
import { dyingAfter } from '../../../support/crash.ts'
import { plainNetwork } from '../../../support/network.ts'
import { createWorld } from '../../../support/world.ts'

/** Ports, as a release would have them that lists them by their device's owner. */
const later = new Collection({ kind: 'port', shards: 16, indexes: { owner: { of: (port) => port.deviceOwner } } })
const migration = indexMigration(later, 'owner')
const domains = [{ collections: [later], migrations: [migration] }]

async function storedEarlier() {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  const made = await createPorts(world.admin, Array(25).fill({ networkId, deviceOwner: 'compute:nova' }))
  for (let sweeps = 0; sweeps < 2; sweeps++) await runSweeps(world.runtime, domains)
  const run = async (runtime = world.runtime) => runDue(runtime, domains, await ownTasks(world.admin))
  const listed = async () => (await collect(later.by(world.admin, 'owner', 'compute:nova'))).map(({ data }) => data.id)
  return { world, run, listed, ids: made.map(({ id }) => id).sort() }
}

test('a migration starts once, and only when the earlier release can no longer be writing', async () => {
  const { world, run } = await storedEarlier()
  expect(await ownTasks(world.admin)).toMatchObject([{ type: 'migration.port.owner' }])
  expect(await run()).toBe(0)
  world.advance(300_000)
  expect(await run()).toBe(1)
  await runSweeps(world.runtime, domains)
  expect(await ownTasks(world.admin)).toEqual([])
})

test('a migration goes on after every crash, and the check finds no fault meanwhile or afterwards', async () => {
  const { world, run, listed, ids } = await storedEarlier()
  let crashes = 0
  for (; !(await isMigrated(world.admin, migration)); crashes++) {
    expect(check(await world.rows(), domains)).toEqual([])
    world.advance(300_000)
    // Time for the lease and for one step.
    await dyingAfter(world, 2, ({ runtime }) => run(runtime))
  }
  expect(crashes).toBe(3)
  expect(await listed()).toEqual(ids)
  expect(check(await world.rows(), domains)).toEqual([])

  const [{ key }] = later.indexKeys((await ports.require(world.admin, ids[0])).data)
  await transact(world.admin, (tx) => tx.discard(key))
  expect(check(await world.rows(), domains)).toMatchObject([{ code: 'index', key }])
})

test('a migration leaves no row for a value that changes as it is read', async () => {
  const { world, ids } = await storedEarlier()
  const racing = {
    ...migration,
    async plan(tx, row) {
      migration.plan(tx, row)
      if (row.data.id !== ids[0] || row.data.deviceOwner === 'other') return
      await transact(world.admin, (rival) => later.update(rival, row, { ...row.data, deviceOwner: 'other' }))
    },
  }
  world.advance(300_000)
  await runDue(world.runtime, [{ migrations: [racing] }], await ownTasks(world.admin))
  expect(await isMigrated(world.admin, migration)).toBe(true)
  expect(check(await world.rows(), domains)).toEqual([])
})
