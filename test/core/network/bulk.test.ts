import { describe, expect, test } from 'vitest'
import { DOMAINS } from '../../../core/domains.ts'
import { inventories } from '../../../core/network/allocation/inventory.ts'
import {
  createNetwork,
  createNetworks,
  deleteNetwork,
  listNetworks,
  updateNetwork,
} from '../../../core/network/networks.ts'
import { listPorts } from '../../../core/network/ports/lists.ts'
import { createPort, createPorts, deletePort, getPort } from '../../../core/network/ports/ports.ts'
import { createSubnets, listSubnets, updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import { readFeed } from '../../../core/platform/events/feed.ts'
import { getQuotas } from '../../../core/platform/quota/quotas.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { runDue } from '../../../core/platform/tasks/sweeper.ts'
import { LEASE_MS } from '../../../core/platform/tasks/task.ts'
import { dyingAfter } from '../../support/crash.ts'
import { addSubnet, outcome, plainNetwork } from '../../support/network.ts'
import { settle, sweep } from '../../support/worker.ts'
import { ADMIN, createWorld, type World } from '../../support/world.ts'

const keyed = (world: World, key: string, fingerprint = 'body') => ({
  ...world.admin,
  idempotency: { key, fingerprint },
})
const inventory = async (world, networkId) =>
  [...(await inventories(world.admin, await getTopology(world.admin, networkId))).values()][0]
const used = async (world, resource) => (await getQuotas(world.admin, ADMIN.projectId))[resource].used

async function recover(world: World) {
  world.advance(LEASE_MS + 1)
  await sweep(world)
  await settle(world, { retries: true })
  expect(
    (await world.rows()).filter((row) => row.kind !== 'tombstone' && (row.bulkId || /^(bulk|task)#/.test(row.pk))),
  ).toEqual([])
}

describe('a bulk request', () => {
  test.each([1, 25])(
    'with a bad port after %d good ones leaves no port, and the free count unchanged',
    async (good) => {
      const world = await createWorld()
      const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
      const inputs = [...Array(good).fill({ networkId }), { networkId, fixedIps: [{ address: '192.0.2.1' }] }]
      expect(await outcome(createPorts(world.admin, inputs))).toBe('address_not_on_network')
      expect(await inventory(world, networkId)).toMatchObject({ used: 0n, free: 253n, resting: 0n })
      expect((await world.rows()).filter(({ pk }) => /^(port|address|mac|tombstone#port|bulk)/.test(pk))).toEqual([])
    },
  )

  test('refuses two ports with one address or one MAC', async () => {
    const world = await createWorld()
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
    const twice = (fields) => outcome(createPorts(world.admin, Array(2).fill({ networkId, ...fields })))
    expect(await twice({ fixedIps: [{ address: '10.0.0.9' }] })).toBe('address_taken')
    expect(await twice({ mac: 'fa:16:3e:00:00:01' })).toBe('mac_taken')
  })

  const kinds = {
    port: {
      count: 25,
      create: (ctx, networkId) => createPorts(ctx, Array(25).fill({ networkId, name: 'bulk' })),
      list: listPorts,
    },
    network: { count: 3, create: (ctx) => createNetworks(ctx, Array(3).fill({ name: 'bulk' })), list: listNetworks },
    subnet: {
      count: 3,
      create: (ctx, networkId) =>
        createSubnets(
          ctx,
          [1, 2, 3].map((n) => ({ networkId, family: 4, cidr: `10.${n}.0.0/24`, name: 'bulk' })),
        ),
      list: listSubnets,
    },
  }

  test.each(Object.keys(kinds))('of %ss is all or nothing, whichever write its instance dies after', async (kind) => {
    const { count, create, list } = kinds[kind]
    const endings = new Set()
    for (let writes = 1, finished = false; !finished; writes++) {
      const world = await createWorld()
      const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
      await createPort(world.admin, { networkId })
      finished = await dyingAfter(world, writes, (ctx) => create(ctx, networkId))
      const seen = async () => (await collect(list(world.admin, { name: ['bulk'] }))).length
      const atOnce = await seen()
      expect([0, count]).toContain(atOnce)
      await recover(world)
      expect([await seen(), await used(world, kind)]).toEqual([atOnce, atOnce + 1])
      expect((await inventory(world, networkId)).used).toBe(BigInt(await used(world, 'port')))
      await createPort(world.admin, { networkId })
      endings.add(atOnce)
    }
    expect([...endings]).toEqual([0, count])
  })

  test('that has committed is completed even if its resources are changed before they are revealed', async () => {
    const world = await createWorld()
    // The record, two networks, the commit.
    await dyingAfter(world, 4, (ctx) => createNetworks(ctx, [{}, {}]))
    const [{ network }] = await collect(listNetworks(world.admin))
    await updateNetwork(world.admin, network.id, { name: 'early' })
    const slaac = [1, 2].map((n) => ({
      networkId: network.id,
      family: 6,
      cidr: `2001:db8:${n}::/64`,
      ipv6AddressMode: 'slaac',
    }))
    const port = await createPort(world.admin, { networkId: network.id })
    // Each subnet also takes a lock, and the raising of the guard.
    await dyingAfter(world, 8, (ctx) => createSubnets(ctx, slaac))
    expect((await world.rows()).filter(({ kind, bulkId }) => kind === 'subnet' && bulkId)).toHaveLength(2)
    for (const { id } of await collect(listSubnets(world.admin))) await updateSubnet(world.admin, id, { name: 'early' })
    await recover(world)
    expect((await getPort(world.admin, port.id)).fixedIps).toHaveLength(2)
  })

  test('that has committed is in the feed even if its network is deleted before it is revealed', async () => {
    const world = await createWorld()
    const { network } = await createNetwork(world.admin, {})
    const subnets = [1, 2].map((n) => ({ networkId: network.id, family: 4, cidr: `10.0.${n}.0/24` }))
    await dyingAfter(world, 4, (ctx) => createSubnets(ctx, subnets))
    await dyingAfter(world, 1, (ctx) => deleteNetwork(ctx, network.id))
    world.advance(LEASE_MS)
    const bulk = (await ownTasks(world.admin)).filter(({ type }) => type === 'subnet.bulk')
    expect(await runDue(world.runtime, DOMAINS, bulk)).toBe(1)
    await recover(world)
    const { events } = await readFeed(world.admin, { limit: 100, matches: (event) => event.resource_type === 'subnet' })
    const types = events.map(({ type }) => type).sort()
    expect(types).toEqual(['subnet.created', 'subnet.created', 'subnet.deleted', 'subnet.deleted'])
  })
})

test('deleting a network is finished by the sweeper, whichever write its instance dies after', async () => {
  for (let writes = 1, finished = false; !finished; writes++) {
    const world = await createWorld()
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
    await addSubnet(world.admin, networkId, '2001:db8::/64', { dhcp: true, ipv6AddressMode: 'slaac' })
    await createPort(world.admin, { networkId, deviceOwner: 'network:dhcp' })
    finished = await dyingAfter(world, writes, (ctx) => deleteNetwork(ctx, networkId))
    const accepted = (await outcome(getTopology(world.admin, networkId))) !== 'ok'
    if (accepted)
      expect([await collect(listSubnets(world.admin)), await collect(listPorts(world.admin))]).toEqual([[], []])
    await recover(world)
    // A lock that its holder left behind holds up neither a port nor the next delete.
    if (!accepted) await deletePort(world.admin, (await createPort(world.admin, { networkId })).id)
    if (!accepted) await deleteNetwork(world.admin, networkId)
    const left = (await world.rows()).filter(({ pk }) =>
      /^(network|subnet|segment|port|slot|page|address|mac|topology)/.test(pk),
    )
    expect([left, await used(world, 'network'), await used(world, 'subnet')]).toEqual([[], 0, 0])
  }
})

describe('an idempotency key', () => {
  test('gives the first answer again, even when the port has changed or the subnet is full', async () => {
    const world = await createWorld()
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/30')
    const first = await createPort(keyed(world, 'k'), { networkId })
    expect(await createPort(keyed(world, 'k'), { networkId })).toEqual(first)
    await deletePort(world.admin, first.id)
    expect(await createPort(keyed(world, 'k'), { networkId })).toEqual(first)
    expect(await collect(listPorts(world.admin))).toEqual([])
  })

  test('refuses another body', async () => {
    const world = await createWorld()
    await createNetwork(keyed(world, 'k'), {})
    expect(await outcome(createNetwork(keyed(world, 'k', 'other'), { name: 'x' }))).toBe('idempotency_key_reused')
  })

  test.each([1, 40])('makes %d port(s) once when the repeats race', async (count) => {
    const world = await createWorld()
    const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
    const answers = await Promise.all(
      [1, 2, 3].map(() => createPorts(keyed(world, 'k'), Array(count).fill({ networkId }))),
    )
    expect(answers).toEqual([answers[0], answers[0], answers[0]])
    expect((await inventory(world, networkId)).used).toBe(BigInt(count))
  })
})
