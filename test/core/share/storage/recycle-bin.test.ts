import { describe, expect, test } from 'vitest'
import { collect } from '../../../../core/platform/store/read.ts'
import { unmanageShare } from '../../../../core/share/shares/manage.ts'
import { recycleBinSweep, restoreShare, softDeleteShare } from '../../../../core/share/shares/recycle-bin.ts'
import { extendShare } from '../../../../core/share/shares/resize.ts'
import { allowAccess } from '../../../../core/share/shares/rules/rules.ts'
import { listShares, updateShare } from '../../../../core/share/shares/shares.ts'
import { createSnapshot } from '../../../../core/share/shares/snapshots.ts'
import { sweep } from '../../../support/worker.ts'
import { createStorage, refusalsOf } from './site.ts'

const HOUR_MS = 3600_000
const FOR_AN_HOUR = { DEFAULT: { soft_deleted_share_retention_time: 3600 } }

describe('the recycle bin', () => {
  test('keeps a share as it is, with its quota, until it is restored', async () => {
    const { site, world, share, expectConsistent } = await createStorage({}, FOR_AN_HOUR)
    await softDeleteShare(site.as(), share.id)
    const refused = await refusalsOf([
      softDeleteShare(site.as(), share.id),
      updateShare(site.as(), share.id, { name: 'other' }),
      extendShare(site.as(), share.id, 9),
      createSnapshot(site.as(), { shareId: share.id }),
      allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.1' }),
      unmanageShare(world.admin, share.id),
    ])
    expect(refused).toEqual(Array(6).fill('in_recycle_bin'))
    expect(await site.used()).toMatchObject({ shares: 1, gigabytes: 4 })
    await expectConsistent()
    await restoreShare(site.as(), share.id)
    world.advance(2 * HOUR_MS)
    await sweep(world)
    expect(await site.shareNow(share)).toEqual({
      ...share,
      revision: share.revision + 2,
      updatedAt: expect.any(Number),
    })
    await expectConsistent()
  })

  test('deletes each share when its own time has come', async () => {
    const { site, world, share, add, expectConsistent } = await createStorage({}, FOR_AN_HOUR)
    const later = await add()
    await softDeleteShare(site.as(), share.id)
    world.advance(HOUR_MS / 2)
    await softDeleteShare(site.as(), later.id)
    world.advance(HOUR_MS / 2)
    await sweep(world)
    expect(await collect(listShares(site.as()))).toMatchObject([{ id: later.id }])
    world.advance(1000 * HOUR_MS)
    await sweep(world)
    expect(await site.used()).toMatchObject({ shares: 0, gigabytes: 0 })
    await expectConsistent()
  })

  test('never deletes a share that it has said is restored', async () => {
    const { site, world, add } = await createStorage({}, FOR_AN_HOUR)
    const binned = [await add(), await add(), await add(), await add()]
    for (const { id } of binned) await softDeleteShare(site.as(), id)
    world.advance(HOUR_MS)
    const restore = ({ id }, n: number) => world.runtime.clock.sleep(8 * n).then(() => restoreShare(site.as(), id))
    const [, ...outcomes] = await Promise.allSettled([recycleBinSweep.run(world.admin), ...binned.map(restore)])
    await sweep(world)
    const left = (await collect(listShares(site.as()))).map(({ id }) => id)
    expect(binned.map(({ id }) => left.includes(id))).toEqual(outcomes.map(({ status }) => status === 'fulfilled'))
  })
})
