import { describe, expect, test } from 'vitest'
import { deleteHost, reportHost } from '../../../core/hosts/reports.ts'
import { claimHostTasks, completeHostTask, failHostTask } from '../../../core/platform/tasks/host-tasks.ts'
import { listBackends } from '../../../core/share/backends/backends.ts'
import {
  type DriverPlugin,
  exportsOf,
  type ServerInfo,
  type ShareDriver,
} from '../../../core/share/backends/drivers/driver.ts'
import { listPools } from '../../../core/share/backends/pools.ts'
import { HOST_WAIT_MS } from '../../../core/share/jobs/host-work.ts'
import { addSecurityService } from '../../../core/share/networks/networks.ts'
import { createSecurityService } from '../../../core/share/networks/security-services.ts'
import { deleteShareServer, retryShareServer } from '../../../core/share/servers/servers.ts'
import { manageShare, unmanageShare } from '../../../core/share/shares/manage.ts'
import { extendShare, shrinkShare } from '../../../core/share/shares/resize.ts'
import { revertShare } from '../../../core/share/shares/revert.ts'
import { allowAccess, denyAccess, getAccessRule, listAccessRules } from '../../../core/share/shares/rules/rules.ts'
import { deleteShare, getShare } from '../../../core/share/shares/shares.ts'
import { createSnapshot, deleteSnapshot, getSnapshot } from '../../../core/share/shares/snapshots.ts'
import { SNAPSHOT_FLAGS } from '../../../core/share/specs/model.ts'
import { losePort } from '../../support/lost-port.ts'
import { plainNetwork } from '../../support/network.ts'
import { createSite, flatBackend, idsOf, managedBackend, type Site, TENANTS } from '../../support/shares.ts'
import { storageOf } from '../../support/storage.ts'
import { settle } from '../../support/worker.ts'

const HOST = 'storage1'
const REPORT = { bridgeMappings: { front: 'br-front' }, tunnelTypes: ['vxlan' as const] }

/** A third party's driver, which is not quick and so runs only in a worker. */
function acme(overrides: Partial<ShareDriver> = {}): DriverPlugin {
  const nothing = async () => {}
  const exportsIn = (server: ServerInfo | null, id: string) => ({
    exportLocations: server ? exportsOf(server, ({ address }) => `${address}:/vol/${id}`) : [],
  })
  const driver: ShareDriver = {
    abilities: {
      vendor: 'Acme',
      modes: ['flat_multi_svm'],
      protocols: ['NFS'],
      allocations: 2,
      allocationUpdate: true,
      snapshots: true,
    },
    setupServer: async () => ({ vserver: 'one', password: 'vserver-secret' }),
    update: async ({ server }, { shares }) => ({
      shares: Object.fromEntries(shares.map(({ id }) => [id, exportsIn(server, id)])),
    }),
    createShare: async ({ server }, { id }) => exportsIn(server, id),
    createSnapshot: async () => ({ providerLocation: 'before' }),
    deleteShare: nothing,
    allowAccess: nothing,
    denyAccess: nothing,
    ...overrides,
  }
  return { plugin: 'share-driver', name: 'acme', open: () => driver }
}

async function siteWith(driver: string, overrides?: Partial<ShareDriver>) {
  const site = await createSite({ alpha: flatBackend({ driver, host: HOST }) }, [acme(overrides)])
  await reportHost(site.world.admin, HOST, REPORT)
  return site
}

/** Answers the host's tasks as its agent would, until all work is done. Returns what the agent was asked. */
async function serve({ world }: Site, failure?: string) {
  const asked = []
  for (;;) {
    await settle(world)
    const [claimed] = await claimHostTasks(world.admin, HOST)
    if (!claimed) return asked
    asked.push(claimed.payload)
    const lease = { host: HOST, id: claimed.task.id, token: claimed.task.token ?? '' }
    if (failure) await failHostTask(world.admin, lease, { reason: failure, final: true })
    else await completeHostTask(world.admin, lease, { refusal: null })
  }
}

async function servedShare(site: Site, input = {}) {
  const network = await site.network()
  const accepted = await site.share(network, input)
  await serve(site)
  return { network, share: await site.shareNow(accepted), serverId: accepted.serverId ?? '' }
}

describe.each(['simulated', 'ganesha', 'acme'])('the driver contract: %s', (driver) => {
  test('exports a share on every address through its whole life, and leaves nothing behind', async () => {
    const site = await siteWith(driver)
    const { network, share, serverId } = await servedShare(site)
    const expectExported = async () => {
      const [now, { allocations }] = [await site.shareNow(share), await site.serverOf(share)]
      expect(now.status).toBe('available')
      expect(now.exportLocations.map(({ path }) => path.split(':')[0])).toEqual(
        allocations.map(({ address }) => address),
      )
      expect(now.exportLocations.filter(({ preferred }) => preferred)).toHaveLength(1)
    }
    await expectExported()

    const target = { shareId: share.id }
    const kept = await allowAccess(site.as(), target, { type: 'ip', to: '10.0.0.0/8' })
    await denyAccess(site.as(), target, (await allowAccess(site.as(), target, { type: 'ip', to: '10.9.9.9' })).id)
    await serve(site)
    expect(await listAccessRules(site.as(), target)).toMatchObject([{ id: kept.id, state: 'active' }])

    await site.addSubnet(network)
    await serve(site)
    await expectExported()
    expect((await site.shareNow(share)).exportLocations).toHaveLength(2 * share.exportLocations.length)

    await deleteShare(site.as(), share.id)
    await serve(site)
    await deleteShareServer(site.world.admin, serverId)
    await serve(site)
    await site.expectSettled()
    const left = (await site.world.rows())
      .map(({ pk }) => pk)
      .filter((pk) => pk.includes(share.id) || pk.includes(serverId))
    expect([await site.ports(), left.filter((pk) => !/^(tombstone|history|event)/.test(pk))]).toEqual([[], []])
  })

  /** An available share of 2 GiB, of a type that asks for all that the back end offers. */
  async function offered() {
    const site = await siteWith(driver)
    const [{ capabilities }] = await listPools(site.world.admin)
    const flags = SNAPSHOT_FLAGS.filter((flag) => capabilities[flag])
    const type = await site.type(Object.fromEntries(flags.map((flag) => [flag, 'True'])))
    const { share } = await servedShare(site, { type, size: 2 })
    const [{ driver: calls }] = await listBackends(site.world.admin)
    /** Makes a request, and returns a share as it is once the work is done. */
    const after = async (request: Promise<{ id: string } | undefined>) => {
      const subject = (await request) ?? share
      await serve(site)
      return site.shareNow(subject)
    }
    return { site, share, type, calls, capabilities, after }
  }

  test('resizes a share, or refuses at once', async () => {
    const { site, share, calls, after } = await offered()
    for (const [resize, call, size] of [
      [extendShare, calls.extendShare, 3],
      [shrinkShare, calls.shrinkShare, 1],
    ] as const) {
      const request = resize(site.as(), share.id, size)
      if (!call) await expect(request).rejects.toMatchObject({ code: 'driver_unsupported' })
      else
        expect(await after(request)).toMatchObject({
          status: 'available',
          size,
          exportLocations: share.exportLocations,
        })
    }
  })

  test('clones and reverts to a snapshot if its pool says so, and otherwise refuses at once', async () => {
    const { site, share, capabilities, after } = await offered()
    const taking = createSnapshot(site.as(), { shareId: share.id })
    if (!capabilities.snapshot_support) return expect(taking).rejects.toMatchObject({ code: 'snapshots_unsupported' })
    const { id: snapshotId } = await taking
    await serve(site)
    const cloning = site.share(undefined, { snapshotId, size: 3 })
    if (!capabilities.create_share_from_snapshot_support) await expect(cloning).rejects.toThrow('is of a type without')
    else {
      const clone = await after(cloning)
      expect(clone).toMatchObject({ status: 'available', size: 3, serverId: share.serverId })
      expect(clone.exportLocations[0].path).not.toBe(share.exportLocations[0].path)
    }
    const reverting = revertShare(site.as(), share.id, snapshotId)
    if (!capabilities.revert_to_snapshot_support) await expect(reverting).rejects.toThrow('is of a type without')
    else expect(await after(reverting)).toMatchObject({ status: 'available', exportLocations: share.exportLocations })
  })

  test('manages what it has unmanaged, at the same size and paths, or refuses both at once', async () => {
    const { site, share, type, calls, after } = await offered()
    const { admin } = site.world
    const [{ path }] = share.exportLocations
    const manage = () => manageShare(admin, { host: share.host, serverId: share.serverId, path, protocol: 'nfs', type })
    if (!calls.manageShare) {
      await expect(unmanageShare(admin, share.id)).rejects.toMatchObject({ code: 'driver_unsupported' })
      return expect(manage()).rejects.toMatchObject({ code: 'driver_unsupported' })
    }
    await unmanageShare(admin, share.id)
    await serve(site)
    expect(await after(manage())).toMatchObject({ status: 'available', size: 2, exportLocations: [{ path }] })
  })
})

describe('what a driver is given, and what is kept of its answer', () => {
  test('one entry for each subnet, with the security services, details, shares and snapshots', async () => {
    const seen: Parameters<NonNullable<ShareDriver['update']>>[] = []
    const site = await siteWith('acme', {
      async update(call, contents, added) {
        seen.push([call, contents, added])
        const [shareId = '', snapshotId = ''] = [contents.shares[0]?.id, contents.snapshots[0]?.id]
        return {
          shares: { [shareId]: { poolName: 'poolA', exportLocations: [{ path: 'new:/a', adminOnly: true }] } },
          snapshots: { [snapshotId]: { providerLocation: 'after', exportLocations: [{ path: 'new:/s' }] } },
          details: { lif: 'two' },
        }
      },
    })
    const network = await site.network()
    const service = await createSecurityService(site.as(), { type: 'ldap', password: 'ldap-secret' })
    await addSecurityService(site.as(), network.id, service.id)
    const share = await site.share(network, { type: await site.type({ snapshot_support: 'True' }) })
    expect(share.status).toBe('creating')
    await serve(site)
    const snapshot = await createSnapshot(site.as(), { shareId: share.id })
    await serve(site)
    const subnet = await site.addSubnet(network)
    expect([(await site.networkNow(network)).status, (await site.serverOf(share)).status]).toEqual([
      'network_change',
      'network_change',
    ])
    await expect(site.share(network)).rejects.toMatchObject({ code: 'share_network_not_active' })
    await expect(site.addSubnet(network)).rejects.toMatchObject({ code: 'share_network_not_active' })
    await expect(allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '::1' })).rejects.toMatchObject({
      kind: 'invalid',
    })
    await serve(site)

    const entry = {
      network: '192.0.2.0',
      netmask: '255.255.255.0',
      broadcast: '192.0.2.255',
      gateway: '192.0.2.1',
      allocations: [{}, {}],
    }
    expect(seen).toMatchObject([
      [
        {
          server: {
            networks: [entry, entry],
            details: { vserver: 'one' },
            securityServices: [{ secrets: { password: 'ldap-secret' } }],
          },
        },
        { shares: [{ id: share.id }], snapshots: [{ id: snapshot.id }] },
        [{ ...entry, shareSubnetId: subnet.id }],
      ],
    ])
    expect(await site.shareNow(share)).toMatchObject({
      host: `${HOST}@alpha#poolA`,
      exportLocations: [{ path: 'new:/a', adminOnly: true }],
    })
    expect(await getSnapshot(site.as(), snapshot.id)).toMatchObject({
      providerLocation: 'after',
      exportLocations: [{ path: 'new:/s' }],
    })
    expect((await site.serverOf(share)).secrets.details).toMatchObject({ vserver: 'one', lif: 'two' })
    const events = await site.events()
    expect(events).toContain('share_server.updated')
    expect(events + JSON.stringify(site.world.logged)).not.toMatch(/vserver-secret|ldap-secret/)
  })

  test('a failed deletion says why and keeps what it had, until it is forced or retried', async () => {
    let broken = true
    const refuse = async () => {
      if (broken) throw new Error('The array is offline.')
    }
    const site = await siteWith('acme', { deleteShare: refuse, deleteSnapshot: refuse, teardownServer: refuse })
    const { share, serverId } = await servedShare(site, { type: await site.type({ snapshot_support: 'True' }) })
    const snapshot = await createSnapshot(site.as(), { shareId: share.id })
    for (const [remove, read, id] of [
      [deleteSnapshot, getSnapshot, snapshot.id],
      [deleteShare, getShare, share.id],
    ] as const) {
      await serve(site)
      await remove(site.as(), id)
      await serve(site)
      expect((await read(site.as(), id)).status).toBe('error_deleting')
      expect((await site.messages({ id }))[0]?.text).toContain('The array is offline.')
      await expect(remove(site.as(), id, { force: true })).rejects.toMatchObject({ kind: 'forbidden' })
      await remove(site.world.admin, id, { force: true })
    }
    await serve(site)
    await deleteShareServer(site.world.admin, serverId)
    await serve(site)
    expect(await site.servers()).toMatchObject([
      { status: 'error', failure: { during: 'delete' }, allocations: [{}, {}] },
    ])
    broken = false
    await retryShareServer(site.world.admin, serverId)
    await serve(site)
    expect([await site.servers(), await site.ports()]).toEqual([[], []])
  })
})

describe('ganesha', () => {
  const hosted = async (site: Site) => (await storageOf(site.world.admin, HOST)).servers

  test('reports only what it has, and is chosen only while its agent is alive', async () => {
    const site = await siteWith('ganesha')
    expect((await listPools(site.world.admin))[0]?.capabilities).toMatchObject({
      storage_protocol: 'NFS',
      snapshot_support: false,
    })
    const network = await site.network()
    expect((await site.messages(await site.share(network, { protocol: 'CIFS' })))[0]?.text).toContain(
      'CIFS is not offered',
    )
    site.world.advance(80_000)
    expect((await site.messages(await site.share(network)))[0]?.text).toContain('is down')
  })

  test('lists for its host the interfaces, exports and clients, narrowest first', async () => {
    const site = await siteWith('ganesha')
    const { share, serverId } = await servedShare(site)
    const grant = (to: string, level: 'ro' | 'rw', type: 'ip' | 'user' = 'ip') =>
      allowAccess(site.as(), { shareId: share.id }, { type, to, level })
    await grant('10.0.0.0/8', 'rw')
    await grant('10.1.1.1', 'ro')
    const unenforceable = [await grant('alice', 'rw', 'user'), await grant('fd00::/112', 'rw')]
    await serve(site)
    for (const { id } of unenforceable) expect((await getAccessRule(site.as(), id)).state).toBe('error')
    const clients = [
      { cidr: '10.1.1.1/32', level: 'ro' },
      { cidr: '10.0.0.0/8', level: 'rw' },
    ]
    expect(await hosted(site)).toMatchObject([
      {
        id: serverId,
        allocations: [{ physicalNetwork: 'front' }],
        exports: [{ path: `/shares/${share.id}`, clients }],
      },
    ])
    expect((await storageOf(site.world.admin, 'other')).servers).toEqual([])
    const stranger = site.world.as({ userId: 'agent', projectId: '', roles: ['agent'], host: 'other' })
    await expect(storageOf(stranger, HOST)).rejects.toMatchObject({ kind: 'forbidden' })

    await deleteShare(site.as(), share.id)
    expect((await hosted(site))[0]?.exports).toEqual([])
    expect(await serve(site)).toEqual([{ server_id: serverId, delete_share_id: share.id }])
  })

  test('a failed update leaves the old address and the clients served', async () => {
    const site = await siteWith('ganesha')
    const { network, share } = await servedShare(site)
    await allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.0/8' })
    await serve(site)
    const before = await hosted(site)
    await site.addSubnet(network)
    expect((await hosted(site))[0]?.allocations).toHaveLength(2)
    await serve(site, 'No such bridge.')
    expect(await site.serverOf(share)).toMatchObject({ status: 'error', failure: { reason: 'No such bridge.' } })
    expect(await hosted(site)).toEqual(before)
    await site.expectSettled()
  })

  test('an agent that never answers fails the work in the end, and nothing is left behind', async () => {
    const site = await siteWith('ganesha')
    const { network } = await servedShare(site)
    await site.addSubnet(network)
    const waiting = await site.share(await site.network())
    await expect(deleteShare(site.as(), waiting.id)).rejects.toMatchObject({ code: 'share_busy' })
    site.world.advance(HOST_WAIT_MS)
    await settle(site.world)
    expect((await site.messages(waiting))[0]?.text).toContain('did not answer')
    expect((await site.serverOf(waiting)).allocations).toEqual([])
    await site.expectSettled()
  })

  test('refuses a network that its host cannot reach, and a security service', async () => {
    const site = await siteWith('ganesha')
    const secured = await site.network()
    await addSecurityService(site.as(), secured.id, (await createSecurityService(site.as(), { type: 'kerberos' })).id)
    expect((await site.messages(await site.share(secured)))[0]?.text).toContain('cannot join a security service')
    await reportHost(site.world.admin, HOST, { bridgeMappings: {} })
    expect((await site.messages(await site.share(await site.network())))[0]?.text).toContain(
      'no bridge mapping for front',
    )
    expect(await site.ports()).toEqual([])
  })

  test("is unplugged from a network on which it has lost its port, and a lost host's servers can be deleted", async () => {
    const site = await createSite({ alpha: managedBackend({ driver: 'ganesha', host: HOST }), front: TENANTS })
    await reportHost(site.world.admin, HOST, REPORT)
    const share = await site.share(await site.network(idsOf((await plainNetwork(site.as(), '10.1.0.0/24')).subnet)))
    await serve(site)
    await losePort(site.as(), (await site.ports())[0]?.id ?? '')
    expect((await hosted(site)).flatMap(({ allocations }) => allocations)).toEqual([])
    await deleteShare(site.as(), share.id)
    await serve(site)
    await deleteHost(site.world.admin, HOST)
    await deleteShareServer(site.world.admin, share.serverId ?? '')
    expect(await site.servers()).toEqual([])
  })
})
