import { expect, test, vi } from 'vitest'
import { reportHost, updateHost } from '../../../core/hosts/reports.ts'
import { ports } from '../../../core/network/model.ts'
import { createPort, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { settle, sweep } from '../../support/worker.ts'
import { createWorld, member } from '../../support/world.ts'
import { dhcpHost, dhcpPorts, PROJECT, racks, routed, servers } from '../hosts/site.ts'

/** Makes scheduling fail for one network, when its survey reads the server's port. */
function breakPort(id, meanwhile = () => {}) {
  const getMany = ports.getMany.bind(ports)
  return vi.spyOn(ports, 'getMany').mockImplementation(async (ctx, ids, options) => {
    if (!ids.includes(id)) return getMany(ctx, ids, options)
    meanwhile()
    throw new Error('unreadable')
  })
}

test.each([0, 6000])('a network that fails after %i ms holds up no other, and is tried again', async (ms) => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const [first, second] = [(await routed(world, 1)).id, (await routed(world, 1)).id].sort()
  await dhcpHost(world, 'h2', ['rack1'])
  await settle(world)
  const broken = breakPort((await dhcpPorts(world, first))[0].id, () => world.advance(ms))
  await updateHost(world.admin, 'h1', { enabled: false })
  await settle(world)
  broken.mockRestore()
  expect([await servers(world, first), await servers(world, second)]).toEqual([['h1'], ['h2']])
  expect(await ownTasks(world.admin)).toMatchObject([{ lastError: 'unreadable' }])
  await settle(world, { retries: true })
  expect(await servers(world, first)).toEqual(['h2'])
})

test('a starved network that fails keeps no other starved', async () => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const made = [await racks(world, 1), await racks(world, 1)]
  const hogs = []
  for (const { id, subnet } of made) {
    await subnet('10.0.0.0/24')
    await updateHost(world.admin, 'h1', { enabled: false })
    const fixedIps = [{ subnetId: (await subnet('10.1.0.0/30')).id }]
    hogs.push(await createPort(world.admin, { networkId: id, projectId: PROJECT, fixedIps }))
    await updateHost(world.admin, 'h1', { enabled: true })
  }
  for (const { id } of hogs) await deletePort(world.admin, id)
  await settle(world)
  const broken = vi.spyOn(ports, 'getMany').mockRejectedValueOnce(new Error('unreadable'))
  await expect(sweep(world)).rejects.toThrow('A sweep failed')
  broken.mockRestore()
  const held = await Promise.all(made.map(async ({ id }) => (await dhcpPorts(world, id))[0].fixedIps.length))
  expect(held.sort()).toEqual([1, 2])
})

test("only an admin changes a DHCP port's owner, device or addresses, and the scheduler restores the owner", async () => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const network = await racks(world, 1)
  await network.subnet('10.0.0.0/24')
  const [{ id, deviceId, deviceOwner, fixedIps }] = await dhcpPorts(world, network.id)
  const owner = world.as(member(PROJECT))
  for (const change of [
    { deviceOwner: 'x' },
    { deviceId: '' },
    { fixedIps: [] },
    { fixedIps: [{ address: '10.0.0.77' }] },
  ]) {
    await expect(updatePort(owner, id, change)).rejects.toMatchObject({ kind: 'forbidden' })
  }
  await updatePort(owner, id, { name: 'mine', deviceId, deviceOwner, fixedIps })

  await updatePort(world.admin, id, { deviceOwner: 'x' })
  await network.subnet('10.1.0.0/24', { serviceTypes: ['compute:nova'] })
  expect(await dhcpPorts(world, network.id)).toMatchObject([{ id, fixedIps: [{}, {}] }])
  await updatePort(world.admin, id, { deviceOwner: 'x' })
  await settle(world)
  expect(await servers(world, network.id)).toEqual(['h1'])
})

test.each([true, false])('a DHCP host replaces all 40 mappings in one report, with dhcp then %s', async (dhcp) => {
  const world = await createWorld()
  const names = (stem) => Array.from({ length: 40 }, (_, n) => `${stem}${n + 1}`)
  const network = await routed(world, 1)
  await dhcpHost(world, 'h1', names('old'), { tunnelTypes: ['gre'] })
  await dhcpHost(world, 'h1', names('rack'), { dhcp, tunnelTypes: ['vxlan', 'gre', 'geneve'] })
  expect(Object.keys((await reportHost(world.admin, 'h1')).bridgeMappings).sort()).toEqual(names('rack').sort())
  expect(await servers(world, network.id)).toEqual(dhcp ? ['h1'] : [])
})
