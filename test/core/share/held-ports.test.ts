import { describe, expect, test } from 'vitest'
import { ports } from '../../../core/network/model.ts'
import { createNetwork } from '../../../core/network/networks.ts'
import { planDeletePort, planUpdatePort } from '../../../core/network/ports/plans.ts'
import { createPort, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { createSubnet, deleteSubnet, getSubnet } from '../../../core/network/subnets/subnets.ts'
import { check } from '../../../core/operations/check/check.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { shareServers } from '../../../core/share/model.ts'
import { retryShareServer, setUpdateSupport } from '../../../core/share/servers/servers.ts'
import { openApi } from '../../support/api.ts'
import { createServicePools, createSite, idsOf, managedBackend, SERVICE, TENANTS } from '../../support/shares.ts'

const SLAAC = { family: 6, cidr: 'fd00:1::/64', ipv6AddressMode: 'slaac', ipv6RaMode: 'slaac' } as const

async function served(helper = TENANTS, shape = {}) {
  const site = await createSite({ alpha: managedBackend(), front: helper })
  const { admin } = site.world
  await createServicePools(admin)
  const networkId = (await createNetwork(site.as(), {})).network.id
  const subnet = await createSubnet(site.as(), { networkId, family: 4, cidr: '10.0.0.0/24', ...shape })
  const share = await site.share(await site.network(idsOf(subnet)))
  const server = await site.serverOf(share)
  return {
    ...{ site, admin, networkId, subnet, share, server, ...server.allocations[0] },
    findings: async () => check(await site.world.rows()).map(({ message }) => message),
    /** Does to a port what the API refuses: changes it, or without a change deletes it. */
    damage: (id: string, change?) =>
      transact(admin, async (tx) => {
        const row = await ports.require(admin, id)
        await (change ? planUpdatePort(tx, row, change) : planDeletePort(tx, row))
      }),
  }
}

describe('a held port', () => {
  test("of a share server is not deleted, stripped or repurposed through Neutron's API", async () => {
    const { site, server, portId, address, findings } = await served()
    const api = openApi(site.world).admin
    const path = `/network/v2.0/ports/${portId}`
    const changes = [{ fixed_ips: [] }, { device_owner: '' }, { device_id: 'vm' }, { 'binding:host_id': '' }]
    const answers = [await api.delete(path)]
    for (const port of changes) answers.push(await api.put(path, { port }))
    for (const answer of answers) {
      expect(answer).toMatchObject({ status: 409, text: expect.stringContaining(`share server ${server.id}`) })
    }
    const harmless = { name: 'nfs', device_id: server.id, fixed_ips: [{ ip_address: address }] }
    expect((await api.put(path, { port: harmless })).status).toBe(200)
    expect(await findings()).toEqual([])
  })

  test('of a forwarder is kept too', async () => {
    const { site, admin, server } = await served(SERVICE)
    const ends = (await site.ports()).filter(({ deviceOwner }) => deviceOwner === 'network:share_forwarder')
    expect(ends).toHaveLength(2)
    for (const { id } of ends) {
      await expect(deletePort(admin, id)).rejects.toThrow(server.id)
      await expect(updatePort(admin, id, { fixedIps: [] })).rejects.toMatchObject({ code: 'port_held' })
    }
  })

  test('keeps the SLAAC subnet on which its server is reached, and no other', async () => {
    const { admin, networkId, subnet, server } = await served(TENANTS, SLAAC)
    await expect(deleteSubnet(admin, subnet.id)).rejects.toThrow(server.id)
    await deleteSubnet(admin, (await createSubnet(admin, { ...SLAAC, networkId, cidr: 'fd00:2::/64' })).id)
  })

  test('can be deleted once its holder is gone', async () => {
    const { site, admin, server, portId } = await served()
    await transact(admin, async (tx) => shareServers.remove(tx, await shareServers.require(admin, server.id)))
    await deletePort(admin, portId)
    expect(await site.ports()).toEqual([])
  })

  test('is not one that only claims a holder', async () => {
    const { site, admin, networkId, server } = await served()
    const before = await site.ports()
    for (const deviceOwner of ['manila:share', 'network:share_forwarder', 'compute:vnic', 'network:floatingip']) {
      for (const deviceId of [server.id, 'gone', '']) {
        await deletePort(admin, (await createPort(admin, { networkId, deviceOwner, deviceId })).id)
      }
    }
    expect(await site.ports()).toEqual(before)
  })
})

describe('a lost port', () => {
  test.each([
    ['deleted', undefined, {}],
    ['deleted from a SLAAC subnet', undefined, SLAAC],
    ['stripped', { fixedIps: [] }, {}],
    ['repurposed', { deviceOwner: 'compute:nova', deviceId: 'vm' }, {}],
  ])('that was %s is found by the check, and a retry restores it', async (_, change, shape) => {
    const { admin, server, portId, damage, findings } = await served(TENANTS, shape)
    await damage(portId, change)
    expect(await findings()).toEqual([expect.stringContaining(`berth share-server retry ${server.id}`)])
    expect(await retryShareServer(admin, server.id)).toMatchObject({
      status: 'active',
      allocations: server.allocations,
    })
    expect(await findings()).toEqual([])
  })

  test('whose address is taken gets another, which the export locations follow', async () => {
    const { site, admin, networkId, share, server, portId, address, damage, findings } = await served()
    await damage(portId)
    await createPort(admin, { networkId, fixedIps: [{ address }] })
    await setUpdateSupport(admin, [server.id], false)
    await expect(retryShareServer(admin, server.id)).rejects.toThrow(`cannot have ${address} back`)
    await setUpdateSupport(admin, [server.id], true)
    const moved = (await retryShareServer(admin, server.id)).allocations[0].address
    expect(moved).not.toBe(address)
    expect((await site.shareNow(share)).exportLocations.map(({ path }) => path.split(':')[0])).toEqual([moved])
    expect(await site.serverOf(share)).toMatchObject({ status: 'active', failure: null })
    expect(await findings()).toEqual([])
  })

  test.each([false, true])('of a forwarder is restored with one true route (address taken: %s)', async (taken) => {
    const { site, admin, networkId, subnet, server, damage, findings } = await served(SERVICE)
    const end = async () =>
      (await site.ports()).find((port) => port.networkId === networkId && port.deviceOwner.endsWith('forwarder'))
    const { id, fixedIps } = await end()
    await damage(id)
    if (taken) await createPort(admin, { networkId, fixedIps })
    expect(await findings()).toEqual([expect.stringContaining(`retry ${server.id}`)])
    await retryShareServer(admin, server.id)
    const [{ address }] = (await end()).fixedIps
    expect(address === fixedIps[0].address).toBe(!taken)
    expect((await getSubnet(admin, subnet.id)).hostRoutes).toMatchObject([{ nexthop: address }])
    expect(await findings()).toEqual([])
  })
})
