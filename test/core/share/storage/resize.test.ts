import { describe, expect, test } from 'vitest'
import { listPools } from '../../../../core/share/backends/pools.ts'
import { extendShare, shrinkShare } from '../../../../core/share/shares/resize.ts'
import { deleteShare, resetShareStatus } from '../../../../core/share/shares/shares.ts'
import { PROJECT } from '../../../support/shares.ts'
import { settle } from '../../../support/worker.ts'
import { member } from '../../../support/world.ts'
import { createStorage } from './site.ts'

describe('resizing', () => {
  test('a growing share holds its new size from the start, and a shrinking one its old size to the end', async () => {
    const { site, world, share, expectConsistent } = await createStorage({ driver: 'slow' })
    await extendShare(site.as(), share.id, 10)
    expect([await site.shareNow(share), await site.used()]).toMatchObject([
      { status: 'extending', size: 4 },
      { gigabytes: 10 },
    ])
    await expectConsistent()
    await settle(world)
    await shrinkShare(site.as(), share.id, 2)
    expect([await site.shareNow(share), await site.used()]).toMatchObject([
      { status: 'shrinking', size: 10 },
      { gigabytes: 10 },
    ])
    await settle(world)
    expect([await site.shareNow(share), await site.used()]).toMatchObject([
      { status: 'available', size: 2 },
      { gigabytes: 2 },
    ])
    await expectConsistent()
  })

  test('a size that would cut into the data leaves the share available, and says why', async () => {
    const { site, share } = await createStorage({ used_gb: 3 })
    await shrinkShare(site.as(), share.id, 2)
    expect(await site.shareNow(share)).toMatchObject({ status: 'available', size: 4 })
    expect(await site.messages(share)).toMatchObject([
      { cause: 'driver_refused', text: expect.stringContaining('holds 3 GiB') },
    ])
  })

  test('the bounds of the share type hold', async () => {
    const { site, add } = await createStorage()
    const { id } = await add({
      type: await site.type({ 'provisioning:min_share_size': '3', 'provisioning:max_share_size': '5' }),
    })
    await expect(extendShare(site.as(), id, 6)).rejects.toThrow('from 3 to 5, not 6')
    await expect(shrinkShare(site.as(), id, 2)).rejects.toThrow('from 3 to 5, not 2')
  })

  test('racing requests fill a back end exactly, and only an admin extends beyond it', async () => {
    const { site, world, network, share, add, expectConsistent } = await createStorage({ capacity_gb: 14 })
    const others = [await add({ size: 1 }), await add({ size: 1 }), await add({ size: 1 })]
    await Promise.all([
      ...others.map(({ id }) => extendShare(world.as(member(PROJECT), world.instance()), id, 3)),
      ...others.map(() => site.share(network, { size: 2 })),
    ])
    const allocated = async () => (await listPools(world.admin))[0].capabilities.allocated_capacity_gb
    expect(await allocated()).toBe(13)

    await extendShare(site.as(), share.id, 6)
    expect([await site.shareNow(share), await site.messages(share)]).toMatchObject([
      { status: 'available', size: 4 },
      [{ cause: 'no_capacity' }],
    ])
    await expect(extendShare(site.as(), share.id, 6, { force: true })).rejects.toMatchObject({ kind: 'forbidden' })
    await extendShare(world.admin, share.id, 6, { force: true })
    expect(await allocated()).toBe(15)
    await expectConsistent()
  })

  test('a reset status starts no second piece of work, and a delete by force gives all of the quota back', async () => {
    const { site, world, share, expectConsistent } = await createStorage({ driver: 'slow' })
    await extendShare(site.as(), share.id, 10)
    await resetShareStatus(world.admin, share.id, 'available')
    await expect(shrinkShare(site.as(), share.id, 1)).rejects.toThrow('is extending')
    await expect(deleteShare(site.as(), share.id)).rejects.toMatchObject({ code: 'share_busy' })
    await deleteShare(world.admin, share.id, { force: true })
    await settle(world)
    expect(await site.used()).toMatchObject({ shares: 0, gigabytes: 0 })
    await expectConsistent()
  })
})
