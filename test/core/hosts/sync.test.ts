import { describe, expect, test } from 'vitest'
import { dhcpAgentId } from '../../../core/hosts/model.ts'
import { deleteHost, reportHost, showHost } from '../../../core/hosts/reports.ts'
import { createPort, createPorts, updatePort } from '../../../core/network/ports/ports.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { agent, openApi } from '../../support/api.ts'
import { follow } from '../../support/follow.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { callsOf, dhcpHost, PROJECT, routed } from './site.ts'

const HOUR = 3600_000

async function twoRacks() {
  const world = await createWorld()
  const api = openApi(world)
  await dhcpHost(world, 'h1', ['rack1'])
  await dhcpHost(world, 'h2', ['rack2'])
  const network = await routed(world, 2)
  await settle(world)
  const host = follow(api, 'h1')
  await host.sync()
  async function port(on = 'h1') {
    const made = await createPort(world.admin, { networkId: network.id, projectId: PROJECT, host: on })
    await settle(world)
    return made
  }
  const leased = () => host.values('leases', network.subnetIds[0]).map(({ port_id }) => port_id)
  const ask = (body, name = 'h1') => api.as(agent(name)).post(`/v1/hosts/${name}/sync`, body)
  return { world, api, network, host, port, leased, ask }
}

async function unitsOf(world, work) {
  const calls = await callsOf(world, work)
  const sum = (field) => calls.reduce((total, call) => total + call[field], 0)
  return { read: sum('readUnits'), write: sum('writeUnits') }
}

const entriesIn = (updates) => updates.flatMap(({ entries = [] }) => entries.map(({ id }) => id))

describe('a quiet host', () => {
  test('makes one request that names no topic, for at most 6 read and 2 write units', async () => {
    const { world, host } = await twoRacks()
    world.advance(20_000)
    // One report of the fleet in 15 s also records that Berth is up.
    await dhcpHost(world, 'h2', ['rack2'])
    host.exchanges.length = 0
    const units = await unitsOf(world, () => host.sync())
    expect(host.exchanges).toMatchObject([{ request: { topics: [] }, answer: { topics: [], tasks: false } }])
    expect(units.read).toBeLessThanOrEqual(6)
    expect(units.write).toBeLessThanOrEqual(2)
    expect((await showHost(world.admin, 'h1')).reportedAt).toBeGreaterThan(world.runtime.clock.now() - 10_000)
  })

  test('writes no heartbeat so soon after the last, however often it asks', async () => {
    const { world, host } = await twoRacks()
    expect((await unitsOf(world, () => host.sync())).write).toBe(0)
  })

  test("hears nothing of a description, or of another rack's port", async () => {
    const { world, host, port } = await twoRacks()
    const { id } = await port()
    await host.sync()
    await updatePort(world.admin, id, { description: 'new' })
    await port('h2')
    expect(await host.sync()).toEqual([])
  })

  test('reads everything again within two days, in case the stream lost a change', async () => {
    const { world, host, network, leased } = await twoRacks()
    const { id } = await createPort(world.admin, { networkId: network.id, projectId: PROJECT, host: 'h1' })
    await host.sync()
    expect(leased()).not.toContain(id)
    world.advance(48 * HOUR)
    await host.sync()
    expect(leased()).toContain(id)
  })
})

describe('differences', () => {
  test('a new port is sent alone, and costs the same among 5 leases as among 60', async () => {
    const { world, host, port, network } = await twoRacks()
    const costs = []
    for (const count of [5, 55]) {
      await createPorts(world.admin, Array(count).fill({ networkId: network.id, projectId: PROJECT, host: 'h1' }))
      await settle(world)
      await host.sync()
      const { id } = await port()
      costs.push(await unitsOf(world, async () => expect(entriesIn(await host.sync())).toEqual([id])))
    }
    // The cache of the caller's grants may run out during either.
    expect(Math.abs(costs[1].read - costs[0].read)).toBeLessThanOrEqual(4)
  })

  test('an answer that is lost is sent again', async () => {
    const { host, port, leased } = await twoRacks()
    for (const lostAt of [0, 1]) {
      const { id } = await port()
      let sent = 0
      host.link.deliver = (_, send) =>
        send().then((answer) => (sent++ === lostAt ? Promise.reject(new Error('lost')) : answer))
      await expect(host.sync()).rejects.toThrow('lost')
      const later = await port()
      await host.sync()
      expect(leased()).toEqual(expect.arrayContaining([id, later.id]))
    }
  })

  test.each([
    ['records', (row) => row.pk.startsWith('topic#') && row.sk !== 'head'],
    ['whole log', (row) => row.pk.startsWith('topic#')],
  ])('a host reads the topic again when its %s expired', async (_, expired) => {
    const { world, host, port, leased } = await twoRacks()
    const { id } = await port()
    for (const row of (await world.rows()).filter(expired)) await transact(world.admin, (tx) => tx.discard(row))
    expect(await host.sync()).toContainEqual(expect.objectContaining({ reset: true }))
    expect(leased()).toContain(id)
  })

  test('an agent that starts again takes over the watches, and clears the wake-ups of the last', async () => {
    const { world, api, port } = await twoRacks()
    await port()
    const next = follow(api, 'h1', ['plumbing/h1'])
    await next.sync()
    expect(await next.sync()).toEqual([])
    expect((await world.rows()).filter(({ pk }) => pk.startsWith('topic_wake#'))).toEqual([])
  })

  test('a subnet that no host follows has no log', async () => {
    const { world, network, port } = await twoRacks()
    await port('h2')
    expect((await world.rows()).filter(({ pk }) => /^topic/.test(pk) && pk.includes(network.subnetIds[1]))).toEqual([])
  })

  test('notices are no events', async () => {
    const { api } = await twoRacks()
    expect((await api.admin.get('/v1/events?limit=1000')).text).not.toContain('notice')
  })
})

describe('the report', () => {
  test('is stored again after an admin has changed or deleted the host', async () => {
    const { world, api, ask } = await twoRacks()
    const body = { host: { bridge_mappings: { rack1: 'br-rack1' }, dhcp: true } }
    for (const undo of [
      () => api.admin.delete(`/network/v2.0/agents/${dhcpAgentId('h1')}`),
      () => reportHost(world.admin, 'h1', { dhcp: false }),
      () => deleteHost(world.admin, 'h1'),
    ]) {
      await ask(body)
      await undo()
      await ask(body)
      expect(await showHost(world.admin, 'h1')).toMatchObject({ dhcp: true })
    }
  })
})

describe('questions', () => {
  test("a host is given nothing of another's topics", async () => {
    const { network, ask } = await twoRacks()
    const names = ['dhcp', 'metadata', 'plumbing', 'storage'].map((type) => `${type}/h2`)
    names.push(`leases/${network.subnetIds[1]}`, `floating/${network.id}`, 'exports/none', 'peers/vxlan')
    const { body } = await ask({ topics: names.map((name) => ({ name })) })
    expect(body.topics).toEqual(names.map((name) => ({ name, from: null, state: 'gone' })))
  })

  test('a bad one fails alone, and says why', async () => {
    const { ask } = await twoRacks()
    const { body } = await ask({
      topics: [{ name: 'lease' }, { name: 'storage/h1', cursor: '?' }, { name: 'dhcp/h1' }],
    })
    expect(body.topics).toMatchObject([
      { state: 'failed', reason: expect.stringContaining('"lease" is no topic. Write TYPE/KEY') },
      { state: 'failed', reason: expect.stringContaining('"?" is not the cursor') },
      { state: 'read', entries: [{}] },
    ])
  })

  test('too many are refused', async () => {
    const { ask } = await twoRacks()
    const refused = await ask({ topics: Array(201).fill({ name: 'dhcp/h1' }) })
    expect(refused).toMatchObject({ status: 400, text: expect.stringContaining('at most 200') })
  })

  test('a host that has never reported is told so', async () => {
    const { ask } = await twoRacks()
    expect((await ask({ topics: [{ name: 'dhcp/h9' }] }, 'h9')).status).toBe(404)
  })
})
