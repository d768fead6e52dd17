import { describe, expect, test } from 'vitest'
import { quotas } from '../../../../core/platform/quota/model.ts'
import { listQuotas, resetQuotas } from '../../../../core/platform/quota/quotas.ts'
import { collect } from '../../../../core/platform/store/read.ts'
import { dataOf } from '../../../../core/share/members.ts'
import { resetShareQuota, setDefaultShareLimits, setShareQuota } from '../../../../core/share/quotas/quotas.ts'
import { extendShare, shrinkShare } from '../../../../core/share/shares/resize.ts'
import { createShare } from '../../../../core/share/shares/shares.ts'
import { createSnapshot } from '../../../../core/share/shares/snapshots.ts'
import { deleteShareType } from '../../../../core/share/types/types.ts'
import { PROJECT } from '../../../support/shares.ts'
import { member } from '../../../support/world.ts'
import { createStorage, refusalsOf } from './site.ts'

const OWN = { projectId: PROJECT }
const USER = member(PROJECT).userId

describe('share quotas', () => {
  test.each(['project', 'user', 'type'])("a %s's limit is reached exactly by racing requests", async (whose) => {
    const { site, world, network, type, share, expectConsistent } = await createStorage()
    const target = { ...OWN, ...{ user: { userId: USER }, type: { type } }[whose] }
    await setShareQuota(world.admin, target, { gigabytes: 14, snapshots: 2 })
    const racing = (count: number, request) =>
      Array.from({ length: count }, () => request(world.as(member(PROJECT), world.instance())))
    const refused = await refusalsOf([
      ...racing(9, (ctx) => createShare(ctx, { protocol: 'nfs', size: 2, type, shareNetworkId: network.id })),
      ...racing(5, (ctx) => createSnapshot(ctx, { shareId: share.id })),
    ])
    expect(refused).toEqual(Array(7).fill('over_quota'))
    expect(await site.used(target)).toMatchObject({ shares: 6, gigabytes: 14, snapshots: 2, snapshotGigabytes: 8 })
    await expectConsistent()
  })

  test("a user's or a type's limit holds back nobody else, and the refusal names it", async () => {
    const { site, world, network, type, add } = await createStorage()
    await setShareQuota(world.admin, { ...OWN, type }, { shares: 1 })
    await expect(add()).rejects.toThrow(`Share type ${type} in project ${PROJECT} has 1 of 1`)
    await site.share(network)
    await setShareQuota(world.admin, { ...OWN, userId: USER }, { shares: 2, share_networks: 1 })
    await expect(site.share(network)).rejects.toThrow(`User ${USER} in project ${PROJECT} has 2 of 2`)
    await expect(site.network()).rejects.toThrow('Quota exceeded for share_networks')
    const colleague = world.as({ ...member(PROJECT), userId: 'colleague' })
    await createShare(colleague, { protocol: 'nfs', size: 1, shareNetworkId: network.id })
  })

  test('the size of one share is limited when it is made and when it grows', async () => {
    const { site, world, share, add } = await createStorage()
    await setShareQuota(world.admin, OWN, { per_share_gigabytes: 5 })
    await expect(add({ size: 6 })).rejects.toThrow('may have 5 GiB, not 6')
    await expect(extendShare(site.as(), share.id, 6)).rejects.toThrow('may have 5 GiB, not 6')
    await extendShare(site.as(), share.id, 5)
  })

  test("a limit comes from the project, else the quota class, else [quotas], else manila.conf's [quota]", async () => {
    const config = {
      quota: { shares: 1, snapshots: 1, gigabytes: 10, share_networks: 1 },
      quotas: { shares: 2, snapshots: 2, gigabytes: 20 },
    }
    const { world } = await createStorage({}, config)
    await setDefaultShareLimits(world.admin, { shares: 3, snapshots: 3 })
    const { limits } = await setShareQuota(world.admin, OWN, { shares: 4 })
    expect(limits).toMatchObject({ shares: 4, snapshots: 3, gigabytes: 20, share_networks: 1 })
  })

  test("only force sets a limit below the usage or above the project's", async () => {
    const { site, world, share, add } = await createStorage()
    await expect(setShareQuota(world.admin, OWN, { gigabytes: 3 })).rejects.toThrow('below the 4')
    await setShareQuota(world.admin, OWN, { gigabytes: 3 }, { force: true })
    await expect(setShareQuota(world.admin, { ...OWN, userId: USER }, { gigabytes: -1 })).rejects.toThrow(
      "above the project's 3",
    )
    await expect(add({ size: 1 })).rejects.toMatchObject({ code: 'over_quota' })
    await shrinkShare(site.as(), share.id, 2)
    await add({ size: 1 })
  })

  test("Neutron's quotas neither list nor reset them, and they go with their project's reset or their type", async () => {
    const { site, world } = await createStorage()
    const spare = await site.type()
    for (const target of [{}, { userId: USER }, { type: spare }])
      await setShareQuota(world.admin, { ...OWN, ...target }, { shares: 5 })
    await resetQuotas(world.admin, PROJECT)
    expect(await collect(listQuotas(world.admin, undefined, {}))).toEqual([])
    const scopes = async () => (await dataOf(quotas.all(world.admin))).map(({ scope }) => scope).sort()
    await deleteShareType(world.admin, spare)
    expect(await scopes()).toEqual(['share', `share/user/${USER}`])
    await resetShareQuota(world.admin, OWN)
    expect(await scopes()).toEqual([])
  })
})
