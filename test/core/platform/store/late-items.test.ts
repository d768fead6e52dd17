import { expect, test } from 'vitest'
import { listDhcpServers, listLeases } from '../../../../core/dhcp/feed.ts'
import { deleteHost } from '../../../../core/hosts/reports.ts'
import { createProject } from '../../../../core/identity/projects.ts'
import { updateNetwork } from '../../../../core/network/networks.ts'
import { createSubnetPool } from '../../../../core/network/pools/pools.ts'
import { reservePrefix } from '../../../../core/network/pools/prefixes.ts'
import { createPort, deletePort } from '../../../../core/network/ports/ports.ts'
import { segmentRanges } from '../../../../core/network/segments/ranges/model.ts'
import { createSegmentRange } from '../../../../core/network/segments/ranges/ranges.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { requestSync, syncStates } from '../../../../core/placement/sync/queue.ts'
import { AS_STORED, createOnce } from '../../../../core/platform/store/idempotency.ts'
import { collect } from '../../../../core/platform/store/read.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { associations, serviceNetworks, vnics } from '../../../../core/services/model.ts'
import { setProjectService } from '../../../../core/services/plugins/association.ts'
import { createBuiltInNetwork, flatDhcp } from '../../../../core/services/plugins/built-in.ts'
import { defaultServiceName, enableServices } from '../../../../core/services/plugins/registry.ts'
import { createLegacyInstances, deleteInstance } from '../../../../core/services/vnics/instances.ts'
import { applyingLate, pausingAt } from '../../../support/interleaving.ts'
import { plainNetwork } from '../../../support/network.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, createWorld } from '../../../support/world.ts'
import { dhcpHost, dhcpPorts, host, routed } from '../../hosts/site.ts'

// In each test, work starts from one item of a transaction while another still reads as it was before.

const isPort = (pk) => pk.startsWith('port#')

test('a change of topology raises a guard that is only just being opened', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  const opening = (pks) => pks.some((pk) => pk.startsWith('topology#'))
  const late = applyingLate(world, (pk, pks) => pk.startsWith('slot#') && opening(pks), { conflicts: 3 })
  const change = () => updateNetwork(world.admin, networkId, { mtu: 1400 })
  await createPort(pausingAt(world, /TransactWrite.*"address#/, change), { networkId })
  late.catchUp()
  expect(check(await world.rows())).toEqual([])
})

test('a DHCP agent that is told of a change finds the new port, and not the deleted one', async () => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const network = await routed(world, 1)
  await settle(world)
  const leased = async () => {
    await settle(world)
    const [{ port }] = await collect(listDhcpServers(world.admin, 'h1'))
    return (await collect(listLeases(world.admin, 'h1', port.id, {}))).map(({ id }) => id)
  }
  let deleting = false
  const late = applyingLate(world, (pk) => pk.startsWith('port.subnet#') || (deleting && isPort(pk)), { reads: 99 })
  const { id } = await createPort(world.admin, { networkId: network.id, host: 'h1' })
  expect(await leased()).toContain(id)
  late.catchUp()
  deleting = true
  await deletePort(world.admin, id)
  expect(await leased()).not.toContain(id)
})

test('a DHCP port that was deleted is made again', async () => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const network = await routed(world, 1)
  await settle(world)
  const [{ id }] = await dhcpPorts(world, network.id)
  const late = applyingLate(world, isPort, { reads: 99, conflicts: 2 })
  await deletePort(world.admin, id)
  late.stop()
  await settle(world)
  late.catchUp()
  expect(await dhcpPorts(world, network.id)).toHaveLength(1)
})

test('a deleted host stops being a gateway', async () => {
  const world = await createWorld()
  await host(world, 'h1', ['rack1'])
  const wanted = { cidr: '10.8.0.0/28', physicalNetwork: 'rack1', vlan: 8, gatewayHost: 'h1' }
  const { served } = await createBuiltInNetwork(world.admin, flatDhcp, ADMIN.projectId, wanted)
  await settle(world)
  applyingLate(world, (pk) => pk.startsWith('host#'), { reads: 99 })
  await deleteHost(world.admin, 'h1')
  await settle(world)
  expect((await serviceNetworks.require(world.admin, served.id)).data.gatewayHost).toBeNull()
})

test('a sync to Placement is not taken for that of another task', async () => {
  const world = await createWorld()
  const late = applyingLate(world, (pk) => pk.startsWith('placement_sync#'))
  await requestSync(world.admin, 'segment')
  late.stop()
  await settle(world)
  late.catchUp()
  expect((await syncStates.require(world.admin, 'segment')).data).toMatchObject({ dirty: false, taskId: null })
})

test('an instance is deleted with the VNIC that was made with it', async () => {
  const world = await createWorld()
  const project = await createProject(world.admin, { name: 'tenant' })
  const late = applyingLate(world, (pk) => pk.startsWith('vnic#'))
  const [{ id }] = await createLegacyInstances(world.admin, { projectId: project.id })
  late.stop()
  await deleteInstance(world.admin, id)
  expect(await collect(vnics.all(world.admin))).toEqual([])
})

test('a repeat gets the whole of a long first answer', async () => {
  const world = await createWorld()
  const once = (answer) =>
    createOnce({ ...world.admin, idempotency: { key: 'k', fingerprint: 'f' } }, AS_STORED, () => answer)
  const late = applyingLate(world, (_pk, _pks, sk) => sk.startsWith('part#'))
  const first = await once('long '.repeat(2000))
  late.stop()
  expect(await once('second')).toBe(first)
})

test.each([
  ['run#', { reads: 1 }, { cidr: '10.0.0.8/29' }],
  ['project#', { reads: 2, quota: 8 }, { code: 'pool_quota_exceeded' }],
])('a subnet pool counts a prefix whose %s row is late', async (lateRow, { reads, quota }, second) => {
  const world = await createWorld()
  const pool = await createSubnetPool(world.admin, { name: 'pool', prefixes: ['10.0.0.0/24'], quota })
  const request = { projectId: 'p', family: 4, subnetId: 's', poolId: pool.id, prefixLength: 29 }
  const reserve = () => transact(world.admin, (tx) => reservePrefix(tx, request))
  applyingLate(world, (_pk, _pks, sk) => sk.startsWith(lateRow), { reads })
  expect(await reserve()).toMatchObject({ cidr: '10.0.0.0/29' })
  expect(await reserve().catch((error) => error)).toMatchObject(second)
})

test.each(['#', '.type#'])('a segment range may not overlap one whose row %s is late', async (suffix) => {
  const world = await createWorld()
  const create = () => createSegmentRange(world.admin, { type: 'vxlan', first: 5000, last: 5010, projectId: null })
  applyingLate(world, (pk) => pk.startsWith(segmentRanges.kind + suffix), { reads: 99 })
  await create()
  await expect(create()).rejects.toMatchObject({ code: 'ranges_overlap' })
})

test('a network service is not disabled under a project that has only just chosen it', async () => {
  const world = await createWorld()
  const project = await createProject(world.admin, { name: 'tenant' })
  applyingLate(world, (pk) => pk.startsWith(`${associations.kind}.service#`), { reads: 99 })
  await setProjectService(world.admin, project.id, flatDhcp.name)
  const onlyDefault = await defaultServiceName(world.admin)
  await expect(enableServices(world.admin, onlyDefault)).rejects.toMatchObject({ code: 'service_in_use' })
})
