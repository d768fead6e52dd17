import { expect, test } from 'vitest'
import { collect } from '../../../../core/platform/store/read.ts'
import { manageShare, unmanageShare } from '../../../../core/share/shares/manage.ts'
import { recycleBinSweep, softDeleteShare } from '../../../../core/share/shares/recycle-bin.ts'
import { extendShare, shrinkShare } from '../../../../core/share/shares/resize.ts'
import { revertShare } from '../../../../core/share/shares/revert.ts'
import { allowAccess } from '../../../../core/share/shares/rules/rules.ts'
import { createShare, listShares } from '../../../../core/share/shares/shares.ts'
import { listSnapshots } from '../../../../core/share/shares/snapshots.ts'
import { dyingAfter } from '../../../support/crash.ts'
import { PROJECT } from '../../../support/shares.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, member } from '../../../support/world.ts'
import { createStorage } from './site.ts'

// Each operation is run on an instance that dies after its first write, then after its second, and so on. Whatever is
// left is the worker's to finish.

const OPERATIONS = {
  extend: { act: (ctx, { share }) => extendShare(ctx, share.id, 6), shares: [['available', 6]] },
  'an extend that fails': {
    options: { fail_resize: true },
    act: (ctx, { share }) => extendShare(ctx, share.id, 6),
    shares: [['extending_error', 4]],
  },
  shrink: { act: (ctx, { share }) => shrinkShare(ctx, share.id, 2), shares: [['available', 2]] },
  'a shrink that is refused': {
    options: { used_gb: 3 },
    act: (ctx, { share }) => shrinkShare(ctx, share.id, 2),
    shares: [['available', 4]],
  },
  clone: {
    prepare: ({ snapshotOf, share }) => snapshotOf(share),
    act: (ctx, _, { id }) =>
      createShare({ ...ctx, caller: member(PROJECT) }, { protocol: 'nfs', size: 5, snapshotId: id }),
    shares: [
      ['available', 4],
      ['available', 5],
    ],
  },
  revert: {
    prepare: shrunkSinceSnapshot,
    act: (ctx, { share }, { id }) => revertShare(ctx, share.id, id),
    shares: [['available', 4]],
  },
  'a revert that fails': {
    options: { fail_revert: true },
    prepare: shrunkSinceSnapshot,
    act: (ctx, { share }, { id }) => revertShare(ctx, share.id, id),
    shares: [['reverting_error', 1]],
  },
  unmanage: {
    prepare: ({ site, share }) => allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.1' }),
    act: (ctx, { share }) => unmanageShare(ctx, share.id),
    shares: [],
  },
  manage: {
    prepare: ({ world, share }) => unmanageShare(world.admin, share.id),
    act: (ctx, { share, managing }) =>
      manageShare({ ...ctx, caller: { ...ADMIN, projectId: PROJECT } }, managing(share)),
    shares: [['available', 4]],
  },
  expiry: {
    async prepare({ site, world, share }) {
      await softDeleteShare(site.as(), share.id)
      world.advance(8 * 24 * 3600_000)
    },
    act: (ctx) => recycleBinSweep.run(ctx),
    shares: [],
  },
}

async function shrunkSinceSnapshot({ site, share, snapshotOf }) {
  const snapshot = await snapshotOf(share)
  await shrinkShare(site.as(), share.id, 1)
  return snapshot
}

test.each(Object.entries(OPERATIONS))(
  'a crash at each step of %s changes neither outcome nor quota',
  async (_, operation) => {
    for (let writes = 1, lived = false; !lived; writes++) {
      const storage = await createStorage(operation.options)
      const { site, world } = storage
      const prepared = await operation.prepare?.(storage)
      lived = await dyingAfter(world, writes, (ctx) => operation.act(ctx, storage, prepared))
      expect(lived && writes <= 3).toBe(false)
      await storage.expectConsistent()
      await settle(world, { retries: true })
      await site.expectSettled()

      const left = await collect(listShares(world.admin))
      expect(left.map(({ status, size }) => [status, size]).sort()).toEqual(operation.shares)
      expect(left.filter(({ work }) => work)).toEqual([])
      for (const { status } of await collect(listSnapshots(world.admin))) expect(status).toBe('available')
      const gigabytes = left.reduce((sum, { size }) => sum + size, 0)
      expect(await site.used()).toMatchObject({ shares: left.length, gigabytes })
      await storage.expectConsistent()
    }
  },
)
