import { describe, expect, test } from 'vitest'
import { resetShareQuota, setShareQuota } from '../../../../core/share/quotas/quotas.ts'
import { shrinkShare } from '../../../../core/share/shares/resize.ts'
import { revertShare } from '../../../../core/share/shares/revert.ts'
import { deleteShare } from '../../../../core/share/shares/shares.ts'
import { createSnapshot, deleteSnapshot, getSnapshot } from '../../../../core/share/shares/snapshots.ts'
import { flatBackend, OTHER_PROJECT, PROJECT } from '../../../support/shares.ts'
import { settle } from '../../../support/worker.ts'
import { createStorage } from './site.ts'

describe('a share from a snapshot', () => {
  test('lies beside its source, even where another back end has more room, and outlives it', async () => {
    const { site, share, snapshotOf, expectConsistent } = await createStorage({ capacity_gb: 10 })
    await site.apply({ alpha: flatBackend({ capacity_gb: 10 }), beta: flatBackend() })
    const { id: snapshotId } = await snapshotOf(share)
    const clone = await site.share(undefined, { snapshotId, size: undefined })
    const { serverId, typeId, shareNetworkId } = share
    expect(clone).toMatchObject({ status: 'available', size: 4, snapshotId, serverId, typeId, shareNetworkId })
    const third = await site.share(undefined, { snapshotId, size: 4 })
    expect([third.status, await site.messages(third)]).toMatchObject(['error', [{ cause: 'no_capacity' }]])
    await deleteSnapshot(site.as(), snapshotId)
    await deleteShare(site.as(), share.id)
    await expectConsistent()
  })

  test('keeps its snapshot until it has been made', async () => {
    const { site, world, share, snapshotOf } = await createStorage({ driver: 'slow' })
    const { id: snapshotId } = await snapshotOf(share)
    await site.share(undefined, { snapshotId, size: 5 })
    await expect(deleteSnapshot(world.admin, snapshotId, { force: true })).rejects.toMatchObject({
      code: 'snapshot_in_use',
    })
    await settle(world)
    await deleteSnapshot(site.as(), snapshotId)
  })

  test('differs from its source only in size, and is for the owner alone', async () => {
    const { site, share, snapshotOf, add } = await createStorage()
    const { id: snapshotId } = await snapshotOf(share)
    const clone = (input, project?) => site.share(undefined, { snapshotId, size: 4, ...input }, project)
    await expect(clone({ size: 3 })).rejects.toThrow('does not fit in 3')
    await expect(clone({ protocol: 'cifs' })).rejects.toThrow('NFS, not CIFS')
    await expect(clone({ type: await site.type() })).rejects.toThrow('the share type of its source')
    await expect(clone({ shareNetworkId: (await site.network()).id })).rejects.toThrow(
      'the share network of its source',
    )
    await expect(clone({}, OTHER_PROJECT)).rejects.toMatchObject({ kind: 'not_found' })
    const plain = await snapshotOf(await add({ type: await site.type({ snapshot_support: 'True' }) }))
    await expect(clone({ snapshotId: plain.id })).rejects.toThrow('without create_share_from_snapshot_support')
  })
})

describe('reverting', () => {
  test('is to the latest snapshot, which cannot be deleted meanwhile', async () => {
    const { site, world, share, snapshotOf } = await createStorage({ driver: 'slow' })
    const [first, latest] = [await snapshotOf(share), await snapshotOf(share)]
    await expect(revertShare(site.as(), share.id, first.id)).rejects.toThrow(`${latest.id} is more recent`)
    await revertShare(site.as(), share.id, latest.id)
    await expect(deleteSnapshot(site.as(), latest.id)).rejects.toThrow('is restoring')
    await expect(createSnapshot(site.as(), { shareId: share.id })).rejects.toThrow('is reverting')
    await settle(world)
    expect([await site.shareNow(share), await getSnapshot(site.as(), latest.id)]).toMatchObject([
      { status: 'available' },
      { status: 'available' },
    ])
  })

  test("brings back the snapshot's size, if the quota has room for it", async () => {
    const { site, world, share, snapshotOf, expectConsistent } = await createStorage()
    const { id } = await snapshotOf(share)
    await shrinkShare(site.as(), share.id, 1)
    await setShareQuota(world.admin, { projectId: PROJECT }, { gigabytes: 3 })
    await expect(revertShare(site.as(), share.id, id)).rejects.toMatchObject({ code: 'over_quota' })
    await resetShareQuota(world.admin, { projectId: PROJECT })
    await revertShare(site.as(), share.id, id)
    expect([await site.shareNow(share), await site.used()]).toMatchObject([{ size: 4 }, { gigabytes: 4 }])
    await expectConsistent()
  })
})

test('a type that turns a use of snapshots off is served by a pool that has it', async () => {
  const { site, add } = await createStorage()
  const type = await site.type({ snapshot_support: 'False', revert_to_snapshot_support: 'False' })
  expect(await add({ type })).toMatchObject({ status: 'available', snapshotSupport: false, revertSupport: false })
})
