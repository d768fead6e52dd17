import { describe, expect, test } from 'vitest'
import { collect } from '../../../../core/platform/store/read.ts'
import { deleteShareNetwork } from '../../../../core/share/networks/networks.ts'
import { setShareQuota } from '../../../../core/share/quotas/quotas.ts'
import { deleteShareServer } from '../../../../core/share/servers/servers.ts'
import { manageShare, unmanageShare } from '../../../../core/share/shares/manage.ts'
import { allowAccess } from '../../../../core/share/shares/rules/rules.ts'
import { deleteShare, listShares } from '../../../../core/share/shares/shares.ts'
import { settle, sweep } from '../../../support/worker.ts'
import { ADMIN } from '../../../support/world.ts'
import { createStorage, refusalsOf } from './site.ts'

describe('managing', () => {
  test('takes back an unmanaged share with its size and paths, whatever the quota', async () => {
    const { site, world, share, managing, expectConsistent } = await createStorage()
    await allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.1' })
    await unmanageShare(world.admin, share.id)
    expect(await site.used()).toMatchObject({ shares: 0, gigabytes: 0 })
    await setShareQuota(world.admin, { projectId: ADMIN.projectId }, { gigabytes: 1 })
    const managed = await site.shareNow(
      await manageShare(world.admin, { ...managing(share), options: { key: 'hush' } }),
    )
    expect(managed).toMatchObject({
      status: 'available',
      size: 4,
      exportLocations: [{ path: share.exportLocations[0].path }],
    })
    expect(await site.used({ projectId: ADMIN.projectId })).toMatchObject({ shares: 1, gigabytes: 4 })
    expect(await site.events()).not.toContain('hush')
    await expectConsistent()
  })

  test('gives one storage to one share, by whichever of its paths it is named', async () => {
    const { site, world, share, managing, expectConsistent } = await createStorage({ allocations: 2 })
    await expect(manageShare(world.admin, managing(share))).rejects.toMatchObject({ code: 'already_managed' })
    await unmanageShare(world.admin, share.id)
    const paths = [...share.exportLocations, ...share.exportLocations].map(({ path }) => path)
    await refusalsOf(paths.map((path) => manageShare(world.as(ADMIN, world.instance()), { ...managing(share), path })))
    await settle(world, { retries: true })
    const statuses = (await collect(listShares(world.admin))).map(({ status }) => status)
    expect(statuses.filter((status) => status !== 'manage_error')).toEqual(['available'])
    expect(await site.used({ projectId: ADMIN.projectId })).toMatchObject({ shares: 1, gigabytes: 4 })
    await expectConsistent()
  })

  test('leaves a path that holds nothing in manage_error, which costs no quota and can only be unmanaged', async () => {
    const { site, world, share, managing, expectConsistent } = await createStorage()
    const failed = await site.shareNow(await manageShare(world.admin, { ...managing(share), path: '/nowhere' }))
    expect([failed.status, await site.messages(failed)]).toMatchObject([
      'manage_error',
      [{ text: expect.stringContaining('/nowhere') }],
    ])
    expect(await site.used({ projectId: ADMIN.projectId })).toMatchObject({ shares: 0 })
    await expect(deleteShare(world.admin, failed.id)).rejects.toThrow('An admin can unmanage it')
    await unmanageShare(world.admin, failed.id)
    expect((await site.serverOf(share)).autoDeletable).toBeUndefined()
    await expectConsistent()
  })

  test('a server that may hold unmanaged data goes only when an admin deletes it', async () => {
    const { site, world, network, share } = await createStorage()
    await unmanageShare(world.admin, share.id)
    world.advance(3600_000)
    await sweep(world)
    await expect(deleteShareNetwork(site.as(), network.id)).rejects.toThrow('was unmanaged')
    await deleteShareServer(world.admin, share.serverId)
    await deleteShareNetwork(site.as(), network.id)
  })
})
