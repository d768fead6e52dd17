import { describe, expect, test } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import { check } from '../../../core/operations/check/check.ts'
import { claimHostTasks } from '../../../core/platform/tasks/host-tasks.ts'
import { dataOf } from '../../../core/share/members.ts'
import { shares, snapshots } from '../../../core/share/model.ts'
import { freeAddresses } from '../../../core/share/servers/release.ts'
import { deleteShareServer } from '../../../core/share/servers/servers.ts'
import { allowAccess, denyAccess, listAccessRules } from '../../../core/share/shares/rules/rules.ts'
import { createShare, deleteShare } from '../../../core/share/shares/shares.ts'
import { createSnapshot, deleteSnapshot, getSnapshot } from '../../../core/share/shares/snapshots.ts'
import { getDefaultShareType } from '../../../core/share/types/types.ts'
import { applyingLate } from '../../support/interleaving.ts'
import { type Config, createSite, FRONT, flatBackend } from '../../support/shares.ts'
import { slowDriver } from '../../support/slow-driver.ts'
import { settle } from '../../support/worker.ts'

async function served(options: Config[string] = {}) {
  const site = await createSite({ alpha: flatBackend({ driver: 'slow', ...options }) }, [slowDriver])
  const type = await site.type({ snapshot_support: 'True', mount_snapshot_support: 'True' })
  const network = await site.network()
  const share = await site.share(network, { type })
  await settle(site.world)
  return { site, world: site.world, type, network, share, target: { shareId: share.id } }
}

const NFS = { protocol: 'NFS', size: 1 }
const RULE = { type: 'ip', to: '10.0.0.1' } as const
const isTask = (pk: string) => pk.startsWith('task')

describe('a job that is claimed before the rest of its transaction is applied', () => {
  /** Runs `request` and its jobs with every item late that was written together with a task. */
  async function early({ site, world }, request) {
    const late = applyingLate(world, (pk, transaction) => !isTask(pk) && transaction.some(isTask))
    const answer = await request()
    await settle(world)
    late.stop()
    late.catchUp()
    await site.expectSettled()
    expect(check(await world.rows())).toEqual([])
    return answer
  }

  test('still sets up its server and makes its share', async () => {
    const scene = await served()
    const { site } = scene
    const other = await site.network()
    for (const network of [scene.network, other]) {
      const share = await early(scene, () => createShare(site.as(), { ...NFS, shareNetworkId: network.id }))
      expect((await site.shareNow(share)).status).toBe('available')
    }
  })

  test.each([
    ['adds', {}, 2],
    ['cancels', { refuse_check: true }, 1],
  ])('still %s its subnet', async (_, options, subnets) => {
    const scene = await served(options)
    await early(scene, () => scene.site.addSubnet(scene.network))
    expect((await scene.site.shareNow(scene.share)).exportLocations).toHaveLength(subnets)
  })

  test('still applies and removes its rule', async () => {
    const scene = await served()
    const { site, target } = scene
    const rule = await early(scene, () => allowAccess(site.as(), target, RULE))
    expect(await listAccessRules(site.as(), target)).toMatchObject([{ state: 'active' }])
    await early(scene, () => denyAccess(site.as(), target, rule.id))
    expect(await listAccessRules(site.as(), target)).toEqual([])
  })

  test('still takes its snapshot, and deletes a snapshot, a share and a server', async () => {
    const scene = await served()
    const { site, world, share, target } = scene
    const { id } = await early(scene, () => createSnapshot(site.as(), target))
    expect((await getSnapshot(site.as(), id)).status).toBe('available')
    await early(scene, () => deleteSnapshot(site.as(), id))
    expect(await dataOf(snapshots.all(world.admin))).toEqual([])
    await early(scene, () => deleteShare(site.as(), share.id))
    expect(await dataOf(shares.all(world.admin))).toEqual([])
    await early(scene, () => deleteShareServer(world.admin, share.serverId))
    expect([await site.servers(), await site.ports()]).toEqual([[], []])
  })
})

test('an agent gets its task although the job that waits for it does not show yet', async () => {
  const site = await createSite({ alpha: flatBackend({ driver: 'ganesha', host: 'h1' }) })
  await reportHost(site.world.admin, 'h1', { bridgeMappings: { front: 'br-front' } })
  applyingLate(site.world, (pk, all) => pk.startsWith('task#') && all.some((each) => each.startsWith('task.host')))
  const { serverId } = await site.share(await site.network())
  expect(await claimHostTasks(site.world.admin, 'h1')).toMatchObject([{ payload: { server_id: serverId } }])
})

describe('a subnet is refused under work that shows only in the counts of its share network', () => {
  test.each([
    ['a share', ({ site, network }) => site.share(network)],
    ['a snapshot', ({ site, target }) => createSnapshot(site.as(), target)],
    ['a rule', ({ site, target }) => allowAccess(site.as(), target, RULE)],
  ])('%s', async (_, begin) => {
    const scene = await served()
    const { site, world, network } = scene
    await getDefaultShareType(world.admin)
    const late = applyingLate(world, (pk) => /^share(_snapshot)?\.|^share_usage/.test(pk) && !pk.endsWith(network.id))
    await begin(scene)
    late.stop()
    await expect(site.addSubnet(network)).rejects.toMatchObject({ code: 'unhealthy' })
  })
})

test('a server that is being retired does not stand in for a new one that is not listed yet', async () => {
  const site = await createSite(
    {
      alpha: flatBackend({ driver: 'slow', availability_zone: 'az1' }),
      beta: flatBackend({ driver: 'slow', availability_zone: 'az2' }),
    },
    [slowDriver],
  )
  const network = await site.network({ zone: 'az1' })
  await site.addSubnet(network, { zone: 'az2' })
  const old = await site.share(network, { zone: 'az1' })
  await settle(site.world)
  await deleteShare(site.as(), old.id)
  await settle(site.world)
  const late = applyingLate(site.world, (pk, all) =>
    pk.startsWith(all.some((each) => each.startsWith('share#')) ? 'share_server.network' : 'share_server#'),
  )
  await deleteShareServer(site.world.admin, old.serverId)
  await site.share(network, { zone: 'az2' })
  late.stop()
  await expect(site.addSubnet(network, { zone: 'az2' })).rejects.toMatchObject({ code: 'unhealthy' })
})

test('a snapshot takes along a rule that is not listed yet', async () => {
  const { site, world, target } = await served()
  const { id } = await createSnapshot(site.as(), target)
  await settle(world)
  const late = applyingLate(world, (pk) => pk.startsWith('share_access_rule.share'))
  await allowAccess(site.as(), { snapshotId: id }, RULE)
  late.stop()
  await deleteSnapshot(site.as(), id)
  await settle(world)
  late.catchUp()
  expect(check(await world.rows())).toEqual([])
})

test('a retired server leaves a roster that did not show yet', async () => {
  const site = await createSite()
  const network = await site.network()
  const late = applyingLate(site.world, (pk) => pk.startsWith('share_roster'))
  const share = await site.share(network)
  late.stop()
  await deleteShare(site.as(), share.id)
  await deleteShareServer(site.world.admin, share.serverId)
  late.catchUp()
  expect(check(await site.world.rows())).toEqual([])
})

test('a port that does not show yet is not taken for gone', async () => {
  const site = await createSite()
  const late = applyingLate(site.world, (pk) => pk.startsWith('port#'))
  const server = await site.serverOf(await site.share(await site.network()))
  late.stop()
  await freeAddresses(site.world.admin, server.id, server.shareSubnetIds)
  late.catchUp()
  expect(await site.ports()).toEqual([])
})

describe('a configuration is refused by a first use that shows only in part', () => {
  test.each([
    ['share_usage', {}, 'leaves out alpha'],
    [
      'share_server.backend',
      { alpha: flatBackend({ driver: 'slow', network_helper: 'back' }), back: FRONT },
      'must stay',
    ],
  ])('with %s late', async (family, next, fault) => {
    const site = await createSite({ alpha: flatBackend({ driver: 'slow' }) }, [slowDriver])
    const network = await site.network()
    const late = applyingLate(site.world, (pk) => pk.startsWith(family))
    await site.share(network)
    late.stop()
    await expect(site.apply(next)).rejects.toThrow(fault)
  })
})
