import { BerthClient } from '../../client/client.ts'
import { assignDhcp } from '../../core/dhcp/pinning.ts'
import { reportHost } from '../../core/hosts/reports.ts'
import { ensureFirstAdmin } from '../../core/identity/admins.ts'
import { grantRole } from '../../core/identity/assignments.ts'
import { createProject } from '../../core/identity/projects.ts'
import { createUser } from '../../core/identity/users.ts'
import { createNetwork } from '../../core/network/networks.ts'
import { createSubnetPool } from '../../core/network/pools/pools.ts'
import { createAddressScope } from '../../core/network/pools/scopes.ts'
import { createPort, createPorts, deletePort } from '../../core/network/ports/ports.ts'
import { createSegmentRange } from '../../core/network/segments/ranges/ranges.ts'
import { createSubnet } from '../../core/network/subnets/subnets.ts'
import { applyConfigFile } from '../../core/platform/config/apply.ts'
import type { Runtime } from '../../core/platform/context.ts'
import { setQuotas } from '../../core/platform/quota/quotas.ts'
import { createPolicy } from '../../core/platform/rbac/policies.ts'
import { createAddressGroup } from '../../core/security/address-groups.ts'
import { listServices, setServiceEnabled } from '../../core/share/backends/pools.ts'
import { createShareNetwork } from '../../core/share/networks/networks.ts'
import { createSecurityService } from '../../core/share/networks/security-services.ts'
import { allowAccess } from '../../core/share/shares/rules/rules.ts'
import { createShare } from '../../core/share/shares/shares.ts'
import { createSnapshot } from '../../core/share/shares/snapshots.ts'
import { createGroupType } from '../../core/share/types/group-types.ts'
import { createShareType } from '../../core/share/types/types.ts'
import l2Only from '../../examples/l2-only/index.mjs'
import { createApp } from '../../functions/app.ts'
import { API_URL, TOKEN_KEY } from '../support/api.ts'
import { addSubnet, plainNetwork, routedNetwork } from '../support/network.ts'
import { createServicePools, idsOf, iniOf, managedBackend, SERVICE } from '../support/shares.ts'
import { settle } from '../support/worker.ts'
import { member, type World } from '../support/world.ts'

export const MODULES = [l2Only]
export const PASSWORDS = { admin: 'the-admin-password', alice: 'the-password-of-alice' }

/** A client of one instance that logs in as a real user would. `tap` stands between the two. */
export function logIn(runtime: Runtime, user = 'admin', password = PASSWORDS[user], tap = (send) => send) {
  const app = createApp(runtime, { tokenKey: TOKEN_KEY })
  const credentials = { user: { name: user }, password, project: { name: user === 'admin' ? 'admin' : 'research' } }
  return new BerthClient({
    url: API_URL,
    credentials,
    retries: 0,
    fetch: tap(async (url, init) => app.request(url, init)),
  })
}

/** Fills a world that has {@link MODULES} with a little of everything that Berth stores. */
export async function populate(world: World) {
  await ensureFirstAdmin(world.admin, PASSWORDS.admin)
  const admin = logIn(world.runtime)
  const { id: projectId } = await createProject(world.admin, { name: 'research' })
  const alice = await createUser(world.admin, { name: 'alice', password: PASSWORDS.alice })
  await grantRole(world.admin, alice.id, { projectId, role: 'member' })
  await admin.identity.createHostCredential('h1')
  const tenant = () => world.as(member(projectId))

  await setQuotas(world.admin, projectId, { network: 20 })
  await createSegmentRange(world.admin, { type: 'vlan', physicalNetwork: 'rack9', first: 10, last: 20, projectId })
  const routed = await routedNetwork(world.admin, ['10.1.0.0/24', '10.2.0.0/24'])
  const bound = await createPort(world.admin, { networkId: routed.networkId, host: 'h1', deviceId: 'vm', name: 'Zoë' })
  await createPort(tenant(), { networkId: routed.networkId })
  const bridgeMappings = { rack1: 'br-ex', physnet1: 'br0', public: 'br-pub' }
  await reportHost(world.admin, 'h1', { bridgeMappings, tunnelTypes: ['vxlan'], dhcp: true })

  const { networkId, subnet } = await plainNetwork(tenant(), '10.8.0.0/19', { dhcp: true }, { name: 'lab' })
  await addSubnet(tenant(), networkId, '2001:db8::/64', { dhcp: true, ipv6RaMode: 'slaac', ipv6AddressMode: 'slaac' })
  await reportHost(world.admin, 'h2', { tunnelTypes: ['vxlan'], dhcp: true })
  await reportHost(world.admin, 'h3', { tunnelTypes: ['vxlan'], dhcp: true })
  await assignDhcp(world.admin, 'h3', networkId)
  const pool = await createSubnetPool(tenant(), { name: 'own', prefixes: ['172.16.0.0/16'], defaultLength: 24 })
  const pooled = (await createNetwork(tenant(), {})).network
  await createSubnet(tenant(), { networkId: pooled.id, family: 4, subnetPoolId: pool.id, dhcp: false })
  // Every other address of one lane, which outgrows its head.
  const scattered = Array.from({ length: 36 }, (_, n) => ({ address: `10.8.${n >> 1}.${9 + 128 * (n & 1)}` }))
  const inputs = [0, 12, 24].map((from) => ({ networkId, fixedIps: scattered.slice(from, from + 12) }))
  await createPorts(tenant(), inputs)
  await deletePort(tenant(), (await createPort(tenant(), { networkId })).id)

  await createAddressScope(tenant(), { name: 'campus', family: 4 })
  const offices = await createAddressGroup(tenant(), { addresses: ['192.0.2.0/24'] })
  const granted = { objectType: 'address_group', objectId: offices.id, action: 'access_as_shared' } as const
  await createPolicy(tenant(), { ...granted, target: 'guests' })

  await admin.webhooks.create({ url: 'http://127.0.0.1:9/', enabled: false })
  await admin.services.enable('flat\nflat_dhcp\nvlan\nl2_only')
  await admin.services.associate(projectId, 'flat_dhcp')
  const flat = admin.services.of('flat_dhcp')
  const { id: network_id } = await flat.networks.create({ cidr: '10.9.0.0/24', vlan: 19, gateway_host: 'h1' })
  await flat.floatingPools.create({ cidr: '203.0.113.0/28', physical_network: 'public' })
  const vnic = await flat.vnics.create({ network_id, project_id: projectId })
  await flat.floatingIps.create({ vnic_id: vnic.id, project_id: projectId })
  await admin.services.createInstance({ name: 'web', vnic_ids: [vnic.id], project_id: projectId })
  await admin.services.associate((await admin.identity.whoami()).project.id, 'l2_only')
  await admin.connection.request('POST', '/services/v1/l2_only/wires', { body: { wire: { name: 'patch' } } })

  await createServicePools(world.admin)
  await applyConfigFile(world.admin, iniOf({ alpha: managedBackend(), beta: managedBackend(), front: SERVICE }))
  const beta = (await listServices(world.admin)).find(({ host }) => host.endsWith('@beta'))
  await setServiceEnabled(world.admin, beta?.host ?? '', false)
  const extraSpecs = { driver_handles_share_servers: 'True', snapshot_support: 'True' }
  const type = await createShareType(world.admin, { name: 'default', extraSpecs })
  await createGroupType(world.admin, { name: 'together', isPublic: true, specs: {}, types: [type.id] })
  await createSecurityService(tenant(), { type: 'ldap', name: 'directory', password: 'a secret of the directory' })
  const shareNetwork = await createShareNetwork(tenant(), idsOf(subnet))
  const share = await createShare(tenant(), { protocol: 'nfs', size: 2, shareNetworkId: shareNetwork.id })
  await settle(world)
  await allowAccess(tenant(), { shareId: share.id }, { type: 'ip', to: '10.8.0.0/19' })
  await createSnapshot(tenant(), { shareId: share.id })
  // No back end is of this type, which leaves a message.
  const unmet = await createShareType(world.admin, { name: 'tape', extraSpecs: { ...extraSpecs, medium: 'tape' } })
  await createShare(tenant(), { protocol: 'nfs', size: 1, type: unmet.id, shareNetworkId: shareNetwork.id })
  await settle(world)
  return { projectId, networkId, subnet, routed, bound, pool, share, vnic }
}
