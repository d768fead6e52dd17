import { expect, test } from 'vitest'
import { deleteNetwork } from '../../../core/network/networks.ts'
import { createSubnetPool } from '../../../core/network/pools/pools.ts'
import { findTopology } from '../../../core/network/topology/topology.ts'
import { check } from '../../../core/operations/check/check.ts'
import { applyConfigFile } from '../../../core/platform/config/apply.ts'
import { joinServiceNetwork, serviceNetworks } from '../../../core/share/backends/helpers/service-network.ts'
import { dataOf } from '../../../core/share/members.ts'
import { addSecurityService, deleteShareNetwork, removeSecurityService } from '../../../core/share/networks/networks.ts'
import { createSecurityService, deleteSecurityService } from '../../../core/share/networks/security-services.ts'
import { deleteShareServer, retryShareServer } from '../../../core/share/servers/servers.ts'
import { allowAccess } from '../../../core/share/shares/rules/rules.ts'
import { createShare, deleteShare } from '../../../core/share/shares/shares.ts'
import { applyingLate, pausingAt } from '../../support/interleaving.ts'
import { losePort } from '../../support/lost-port.ts'
import { plainNetwork } from '../../support/network.ts'
import { createSite, FRONT, flatBackend, idsOf, iniOf, managedBackend, PROJECT, TENANTS } from '../../support/shares.ts'

test('a share is not put on a back end that lost its last share, and then its section, meanwhile', async () => {
  const site = await createSite({ alpha: { driver: 'simulated', mode: 'single_svm' } })
  const type = await site.type({ driver_handles_share_servers: 'False' })
  const last = await site.share(undefined, { type })
  const ctx = pausingAt(site.world, /^TransactWrite/, async () => {
    await deleteShare(site.as(), last.id)
    await site.apply({})
  })
  const share = await createShare(ctx, { protocol: 'NFS', size: 1, type })
  expect(await site.shareNow(share)).toMatchObject({ status: 'error', backend: null })
})

test('a helper is not replaced under a set-up that was retried while the file was being checked', async () => {
  const site = await createSite({ alpha: flatBackend({ fail_setup: true }) })
  const { serverId } = await site.share(await site.network())
  await site.apply({ alpha: flatBackend() })
  const ctx = pausingAt(site.world, /^TransactWrite/, () => retryShareServer(site.world.admin, serverId))
  const moved = iniOf({ alpha: flatBackend({ network_helper: 'back' }), back: FRONT })
  await expect(applyConfigFile(ctx, moved)).rejects.toThrow('must stay front')
})

test('a grant on a share that goes meanwhile, with its server, is refused for the share', async () => {
  const site = await createSite()
  const share = await site.share(await site.network())
  const ctx = pausingAt(site.world, /share_server#/, async () => {
    await deleteShare(site.as(), share.id)
    await deleteShareServer(site.world.admin, share.serverId)
  })
  const granted = allowAccess(ctx, { shareId: share.id }, { type: 'ip', to: '10.0.0.1' })
  await expect(granted).rejects.toMatchObject({ code: 'share_not_found' })
})

test('a share network is deleted although its security service is removed and deleted meanwhile', async () => {
  const site = await createSite()
  const [network, service] = [await site.network(), await createSecurityService(site.as(), { type: 'ldap' })]
  await addSecurityService(site.as(), network.id, service.id)
  const ctx = pausingAt(site.world, /security_service#/, async () => {
    await removeSecurityService(site.as(), network.id, service.id)
    await deleteSecurityService(site.as(), service.id)
  })
  await deleteShareNetwork(ctx, network.id)
  await expect(site.networkNow(network)).rejects.toMatchObject({ code: 'share_network_not_found' })
})

test('a server is deleted although its port and the network go meanwhile', async () => {
  const site = await createSite({ alpha: managedBackend(), front: TENANTS })
  const { networkId, subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
  const share = await site.share(await site.network(idsOf(subnet)))
  await deleteShare(site.as(), share.id)
  const ctx = pausingAt(site.world, /topology#/, async () => {
    await losePort(site.as(), (await site.ports())[0].id)
    await deleteNetwork(site.as(), networkId)
  })
  await deleteShareServer(ctx, share.serverId)
  expect(await site.servers()).toEqual([])
  expect(check(await site.world.rows())).toEqual([])
})

test.each([
  ['its network', (all) => all.some((pk) => pk.startsWith('network#'))],
  ['its route', (all) => all.some((pk) => pk.startsWith('subnet#')) && !all.some((pk) => pk.startsWith('subnet.'))],
])('a server joins a service network while a rival has half made %s', async (_, isIt) => {
  const { world, as } = await createSite({})
  const pool = await createSubnetPool(world.admin, { name: 'p', prefixes: ['10.254.0.0/16'], defaultLength: 28 })
  const { subnet } = await plainNetwork(as(), '10.1.0.0/24')
  const parties = { projectId: PROJECT, ownerId: PROJECT, shareNetworkId: 'n', host: 'h1', dryRun: false }
  const join = (ctx, serverId) =>
    joinServiceNetwork(ctx, { ...parties, serverId, subnet: { id: 's', ...idsOf(subnet) } }, subnet.id, pool)

  // The rival gets no further than that transaction, whose topology root is late.
  let half = false
  const late = applyingLate(world, (pk, all) => {
    half ||= isIt(all)
    return isIt(all) && pk.startsWith('topology#')
  })
  const { table, ...rest } = world.instance()
  const ctx = world.as(world.admin.caller, world.instance())
  const send = async (command) => {
    if (half) throw new Error('stopped')
    // The other instance has in its cache all that came before.
    for (const { networkId } of await dataOf(serviceNetworks.all(ctx))) await findTopology(ctx, networkId)
    return table.client.send(command)
  }
  const rival = world.as(world.admin.caller, { ...rest, table: { ...table, client: { send } } })
  await expect(join(rival, 'first')).rejects.toThrow('stopped')
  late.stop()

  const { networkId } = await join(ctx, 'second')
  expect((await findTopology(ctx, networkId)).subnets).toMatchObject([{ hostRoutes: [{ destination: '10.1.0.0/24' }] }])
})
