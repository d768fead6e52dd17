import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backUp } from '../../../../cli/commands/admin/backup.ts'
import { readBackup } from '../../../../cli/commands/admin/backup-file.ts'
import { ensureFirstAdmin } from '../../../../core/identity/admins.ts'
import { createPort, deletePort } from '../../../../core/network/ports/ports.ts'
import { DRAIN_MS } from '../../../../core/operations/backup/pause.ts'
import { beginSnapshot, HOLD_MS, readChanges } from '../../../../core/operations/backup/snapshot.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { undump } from '../../../../core/platform/store/dump.ts'
import { entryKey } from '../../../../core/platform/store/journal.ts'
import { MODE_KEY } from '../../../../core/platform/store/mode.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { logIn, PASSWORDS } from '../../../formats/site.ts'
import { plainNetwork } from '../../../support/network.ts'
import { scratchFolder } from '../../../support/server.ts'
import { createWorld } from '../../../support/world.ts'
import { progressIn } from './table.ts'

const ID = 'a-snapshot-of-this-test'
const START = { entries: [], unread: [] }

test('a backup under steady writes refuses none, and holds the table as it was at one moment', async () => {
  const world = await createWorld()
  await ensureFirstAdmin(world.admin, PASSWORDS.admin)
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/26')
  // A few writes are acknowledged before each request of the backup, and others are under way during it.
  const acknowledged: string[] = []
  let [writing, requests] = [true, 0]
  async function churn() {
    while (writing) {
      const port = await createPort(world.admin, { networkId })
      if (acknowledged.length < requests) acknowledged.push(port.id)
      else await deletePort(world.admin, port.id)
    }
  }
  let certain: string[] = []
  const { admin } = logIn(world.runtime, 'admin', undefined, (send) => async (url, init) => {
    requests = Math.min(requests + 2, 30)
    await expect.poll(() => acknowledged.length).toBe(requests)
    if (url.endsWith('/changes')) certain = [...acknowledged]
    return send(url, init)
  })
  const writers = Promise.all([churn(), churn(), churn()])
  const file = join(scratchFolder(), 'live.backup')
  await backUp(admin, file, progressIn(world)).finally(() => (writing = false))
  await writers

  const rows = []
  await readBackup(file, (row) => rows.push(undump(row)))
  expect(check(rows)).toEqual([])
  expect(rows.map(({ sk }) => sk)).toEqual(expect.arrayContaining(certain))
})

test('a snapshot does not end while a write whose answer was lost may yet land', async () => {
  const world = await createWorld()
  await beginSnapshot(world.admin, ID)
  const entry = { keys: [{ pk: 'late', sk: 'late' }], at: world.runtime.clock.now() - 2 * HOLD_MS, ended: false }
  await transact(world.admin, (tx) => tx.overwrite(entryKey(ID, 'aa'), entry))
  expect((await readChanges(world.admin, ID, START)).takenAt).toBeUndefined()
  world.advance(DRAIN_MS)
  expect(await readChanges(world.admin, ID, START)).toMatchObject({ deleted: entry.keys, takenAt: expect.any(Number) })
})

test('a journal that is longer than a round, and than a transaction, is read to its end', async () => {
  const world = await createWorld()
  await beginSnapshot(world.admin, ID)
  for (let n = 0; n < 550; n++) await transact(world.admin, (tx) => tx.overwrite({ pk: 'small', sk: `${n}` }, n))
  const first = await readChanges(world.admin, ID, START)
  const second = await readChanges(world.admin, ID, first)
  expect([first.takenAt, second.takenAt]).toEqual([undefined, expect.any(Number)])
  expect([...first.rows, ...second.rows].filter(({ pk }) => pk === 'small')).toHaveLength(550)
})

test('changes that do not fit in one answer are carried to the next', async () => {
  const world = await createWorld()
  await beginSnapshot(world.admin, ID)
  await transact(world.admin, (tx) => {
    for (let n = 0; n < 9; n++) tx.overwrite({ pk: 'large', sk: `${n}` }, 'x'.repeat(380_000))
  })
  const first = await readChanges(world.admin, ID, START)
  expect([first.rows.length, first.unread.length, first.takenAt]).toEqual([6, 3, undefined])
  const second = await readChanges(world.admin, ID, first)
  expect(second.rows).toHaveLength(3)
  expect(await readChanges(world.admin, ID, second)).toMatchObject({ rows: [], takenAt: expect.any(Number) })
})

test('a write waits for a hold, and ends one whose holder has died', async () => {
  const world = await createWorld()
  await beginSnapshot(world.admin, ID)
  const now = world.runtime.clock.now()
  const snapshot = { id: ID, until: now + 60_000, heldUntil: now + 200 }
  await transact(world.admin, (tx) => tx.overwrite(MODE_KEY, { since: 0, until: 0, snapshot }))
  await transact(world.admin, (tx) => tx.overwrite({ pk: 'any', sk: 'any' }, 1))
  expect(world.runtime.clock.now()).toBeGreaterThanOrEqual(snapshot.heldUntil)
  expect((await world.rows()).find(({ pk }) => pk === 'mode').data.snapshot.heldUntil).toBeUndefined()
})
