import { describe, expect, test } from 'vitest'
import { reportHost } from '../../../../core/hosts/reports.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { claimHostTasks, completeHostTask, renewHostTask } from '../../../../core/platform/tasks/host-tasks.ts'
import { listPools } from '../../../../core/share/backends/pools.ts'
import { HOST_WAIT_MS } from '../../../../core/share/jobs/host-work.ts'
import { convertShare } from '../../../../core/share/shares/convert.ts'
import { extendShare, shrinkShare } from '../../../../core/share/shares/resize.ts'
import { openApi } from '../../../support/api.ts'
import { follow, fullRead } from '../../../support/follow.ts'
import { plainNetwork } from '../../../support/network.ts'
import { createServicePools, createSite, flatBackend, idsOf, managedBackend, SERVICE } from '../../../support/shares.ts'
import { storageOf } from '../../../support/storage.ts'
import { settle } from '../../../support/worker.ts'

const DISK = { total: 100, free: 10, volumes: true, snapshots: true }
const REPORT = { bridgeMappings: { front: 'br-front' }, tunnelTypes: ['vxlan'], tunnelIp: '192.0.2.1', storage: DISK }
const ganesha = (host = 'old') => ({ driver: 'ganesha', host })

async function hostedSite(config = { alpha: flatBackend(ganesha()) }) {
  const site = await createSite(config)
  const { admin } = site.world
  await reportHost(admin, 'old', REPORT)
  async function claim(host = 'old') {
    await settle(site.world)
    const [claimed] = await claimHostTasks(admin, host)
    return claimed && { host, id: claimed.task.id, token: claimed.task.token }
  }
  async function serve(result: unknown = { refusal: null }) {
    for (let lease = await claim(); lease; lease = await claim()) await completeHostTask(admin, lease, result)
  }
  async function served(network, input = {}) {
    const share = await site.share(network, input)
    await serve()
    return site.shareNow(share)
  }
  return { ...site, admin, claim, serve, served }
}

test("a pool shows what its host's disk has, and a share that does not fit is told so", async () => {
  const site = await hostedSite()
  const pool = async () => (await listPools(site.admin))[0].capabilities
  expect(await pool()).toMatchObject({ total_capacity_gb: 100, free_capacity_gb: 10, revert_to_snapshot_support: true })
  const [message] = await site.messages(await site.share(await site.network(), { size: 11 }))
  expect(message.text).toContain('the disk of the storage host is full')
  await reportHost(site.admin, 'old', { storage: { ...DISK, snapshots: false } })
  expect(await pool()).toMatchObject({
    size_enforcement: true,
    snapshot_support: false,
    create_share_from_snapshot_support: false,
  })
})

test.each([
  ['refuses', { refusal: 'It holds 2 GiB.' }, 'It holds 2 GiB.'],
  ['is of release 0.1.0', null, 'must upgrade it'],
])('a share stays as it was if its agent %s', async (_, result, reason) => {
  const site = await hostedSite()
  const share = await site.served(await site.network(), { size: 3 })
  for (const begin of [() => shrinkShare(site.as(), share.id, 1), () => convertShare(site.admin, share.id)]) {
    await begin()
    await site.serve(result)
    expect(await site.shareNow(share)).toMatchObject({ status: 'available', size: 3 })
  }
  expect((await site.messages(share)).map(({ text }) => text)).toEqual(Array(2).fill(expect.stringContaining(reason)))
  expect((await site.used()).gigabytes).toBe(3)
})

test('an agent may work for as long as it keeps its lease', async () => {
  const site = await hostedSite()
  const share = await site.served(await site.network())
  await extendShare(site.as(), share.id, 2)
  const lease = await site.claim()
  for (let waited = 0; waited < 2 * HOST_WAIT_MS; waited += 20_000) {
    site.world.advance(20_000)
    await renewHostTask(site.admin, lease)
    await settle(site.world)
  }
  expect((await site.shareNow(share)).status).toBe('extending')
  await completeHostTask(site.admin, lease, { refusal: null })
  await settle(site.world)
  expect(await site.shareNow(share)).toMatchObject({ status: 'available', size: 2 })
})

test("single_svm is served on the host's addresses, alike by a full read and by differences", async () => {
  const alpha = { ...ganesha(), mode: 'single_svm', export_addresses: '192.0.2.5, 2001:DB8::5', root_squash: true }
  await expect(createSite({ alpha: { ...alpha, export_addresses: undefined } })).rejects.toThrow(
    'With export_addresses',
  )
  const site = await hostedSite({ alpha })
  const api = openApi(site.world)
  const host = follow(api, 'old')
  await host.sync()
  const share = await site.served(undefined)
  expect(share.exportLocations.map(({ path }) => path)).toEqual(
    ['192.0.2.5', '[2001:db8::5]'].map((at) => `${at}:/shares/${share.id}`),
  )
  await host.sync()
  const { storage } = await fullRead(await api.client(), 'old')
  expect(storage.servers).toMatchObject([
    { host_addresses: ['192.0.2.5', '2001:db8::5'], exports: [{ root_squash: true }] },
  ])
  expect(host.desired().storage).toEqual(storage)
  await expect(site.apply({ alpha: { ...alpha, export_addresses: '192.0.2.6' } })).rejects.toThrow('must stay')
})

describe('a back end with shares', () => {
  const on = (host: string) => ({ alpha: managedBackend(ganesha(host)), front: SERVICE })

  test('moves only from a host that is down, to one that reaches its networks, with its ports and forwarders', async () => {
    const site = await hostedSite(on('old'))
    await createServicePools(site.admin)
    const share = await site.served(await site.network(idsOf((await plainNetwork(site.as(), '10.1.0.0/24')).subnet)))
    const before = await storageOf(site.admin, 'old')
    await expect(site.apply(on('new'))).rejects.toThrow('that host is alive')
    for (let round = 0; round < 10; round++) {
      site.world.advance(15_000)
      await reportHost(site.admin, 'new', {})
    }
    await expect(site.apply(on('other'))).rejects.toThrow('other has no live agent')
    await expect(site.apply(on('new'))).rejects.toThrow('new does not reach tunnel:vxlan')
    await reportHost(site.admin, 'new', REPORT)
    await site.apply(on('new'))
    await settle(site.world)

    expect([await storageOf(site.admin, 'new'), await storageOf(site.admin, 'old')]).toEqual([
      before,
      { servers: [], forwarders: [] },
    ])
    expect(await site.shareNow(share)).toMatchObject({
      host: 'new@alpha#alpha',
      exportLocations: share.exportLocations,
    })
    expect([(await site.serverOf(share)).host, ...(await site.ports()).map(({ host }) => host)]).toEqual([
      'new@alpha',
      'new',
      'new',
      'new',
    ])
    expect(check(await site.world.rows())).toEqual([])
  })
})
