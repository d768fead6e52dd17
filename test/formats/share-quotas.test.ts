import { expect, test } from 'vitest'
import { check } from '../../core/operations/check/check.ts'
import { accountId } from '../../core/share/accounts.ts'
import { dataOf } from '../../core/share/members.ts'
import { shares } from '../../core/share/model.ts'
import { getShareQuota, setDefaultShareLimits } from '../../core/share/quotas/quotas.ts'
import { extendShare } from '../../core/share/shares/resize.ts'
import { readUsage } from '../../core/share/usage.ts'
import { settle, sweep } from '../support/worker.ts'
import { ADMIN } from '../support/world.ts'
import { restoredFormat1 } from './restored.ts'

async function openSample() {
  const world = await restoredFormat1()
  const stored = await dataOf(shares.all(world.admin))
  return { world, stored, share: stored.find(({ status }) => status === 'available') }
}

const HELD = { shares: 2, gigabytes: 3, snapshots: 1, snapshotGigabytes: 2, networks: 1 }

test('what was stored in format 1 counts against a share quota from the first request', async () => {
  const { world, share } = await openSample()
  const { projectId, userId, typeId } = share
  await setDefaultShareLimits(world.admin, { gigabytes: 4 })
  await expect(extendShare(world.admin, share.id, 4)).rejects.toThrow('has 3 of 4')
  await extendShare(world.admin, share.id, 3)
  await settle(world, { retries: true })
  const usage = async (target = {}) => (await getShareQuota(world.admin, { projectId, ...target })).usage
  expect(await usage()).toMatchObject({ ...HELD, gigabytes: 4 })
  expect(await usage({ userId })).toMatchObject({ shares: 2, snapshots: 1 })
  expect(await usage({ type: typeId })).toMatchObject({ shares: 1, gigabytes: 3, snapshots: 1 })
  expect(check(await world.rows())).toEqual([])
})

test('the migrations charge it once, though a request does so too, and change no revision', async () => {
  const { world, stored, share } = await openSample()
  await sweep(world)
  const racing = getShareQuota(world.as(ADMIN, world.instance()), share)
  await Promise.all([settle(world), racing])
  await settle(world, { retries: true })
  expect(await dataOf(shares.all(world.admin))).toEqual(stored.map((each) => ({ ...each, charged: true })))
  expect((await getShareQuota(world.admin, { projectId: share.projectId })).usage).toMatchObject(HELD)
  expect(check(await world.rows())).toEqual([])
})

test('the migrations alone charge it', async () => {
  const { world, share } = await openSample()
  await sweep(world, { retries: true })
  expect(await readUsage(world.admin, accountId({ projectId: share.projectId }))).toMatchObject(HELD)
})
