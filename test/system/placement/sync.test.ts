import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { deleteHost, updateHost } from '../../../core/hosts/reports.ts'
import { deleteNetwork } from '../../../core/network/networks.ts'
import { createPort, deletePort } from '../../../core/network/ports/ports.ts'
import { deleteSubnet, updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { setDrained } from '../../../core/placement/drain.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { host, racks, routed } from '../../core/hosts/site.ts'
import { settle, sweep } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { startNova } from './nova.ts'

const folder = mkdtempSync(join(tmpdir(), 'berth-placement-'))
let placement: Awaited<ReturnType<typeof startPlacement>>

async function startPlacement(port = 0) {
  const script = fileURLToPath(new URL('serve.py', import.meta.url))
  const child = spawn('/usr/bin/python3', [script, join(folder, 'placement.db'), String(port)])
  let errors = ''
  child.stderr.on('data', (text) => {
    errors += text
  })
  const exited = once(child, 'exit')
  const [line] = await Promise.race([once(child.stdout, 'data'), exited.then(() => [''])])
  if (!Number(line)) throw new Error(`Placement did not start. Is python3-placement installed?\n${errors}`)
  const stop = () => {
    child.stdin.end()
    return exited
  }
  return { port: Number(line), url: `http://127.0.0.1:${Number(line)}`, stop }
}

beforeAll(async () => {
  placement = await startPlacement()
})

afterAll(async () => {
  await placement?.stop()
  rmSync(folder, { recursive: true })
})

async function ask(path: string, method = 'GET') {
  const headers = { 'X-Auth-Token': 'admin', 'OpenStack-API-Version': 'placement 1.26', Accept: 'application/json' }
  const response = await fetch(`${placement.url}/resource_providers/${path}`, { method, headers })
  return response.status === 200 ? await response.json() : undefined
}

async function inventory(segmentId: string) {
  return (await ask(`${segmentId}/inventories`))?.inventories.IPV4_ADDRESS
}

async function cloud() {
  const world = await createWorld({ seed: seeds++ })
  const nova = await startNova(placement.url, ['h1', 'h2', 'h3'])
  const login = { auth_url: `${nova.url}/identity`, username: 'berth', password: 'right', project_name: 'service' }
  const settings = { placement: { ...login, region_name: 'here' } }
  await world.configure(settings)
  const aggregate = (segmentId: string) =>
    nova.aggregates.find(({ name }) => name === `Neutron segment id ${segmentId}`)
  return { world, nova, settings, aggregate }
}

/** Worlds share one Placement, so each needs ids of its own. */
let seeds = 1

test('each routed segment becomes a provider, an inventory and an aggregate of its hosts', async () => {
  const { world, nova, aggregate } = await cloud()
  await host(world, 'h1', ['rack1'])
  await host(world, 'not-a-hypervisor', ['rack1'])
  const network = await routed(world, 2)
  const [first, second] = network.segmentIds
  await network.subnet('2001:db8::/64', { segmentId: first })
  await settle(world)

  expect((await ask(first)).name).toBe(`Neutron segment id ${first}`)
  expect(await inventory(first)).toEqual({
    total: 254,
    reserved: 2,
    min_unit: 1,
    max_unit: 1,
    step_size: 1,
    allocation_ratio: 1,
  })
  expect((await ask(`${first}/aggregates`)).aggregates).toEqual([aggregate(first).uuid])
  expect([aggregate(first).hosts, aggregate(second).hosts]).toEqual([['h1'], []])

  await host(world, 'h1', ['rack2'])
  await host(world, 'h2', ['rack2'])
  await host(world, 'h3', ['rack2'])
  await settle(world)
  expect([aggregate(first).hosts, aggregate(second).hosts]).toEqual([[], ['h1', 'h2', 'h3']])

  await updateHost(world.admin, 'h2', { enabled: false })
  await deleteHost(world.admin, 'h3')
  await settle(world)
  expect(aggregate(second).hosts).toEqual(['h1'])
  expect(nova.logins).toBeLessThanOrEqual(2)

  await deleteSubnet(world.admin, network.subnetIds[1])
  await settle(world)
  expect([await ask(second), aggregate(second)]).toEqual([undefined, undefined])

  await deleteNetwork(world.admin, network.id)
  await settle(world)
  expect([await ask(first), nova.aggregates]).toEqual([undefined, []])
  expect((await world.rows()).filter(({ pk }) => pk.startsWith('placement_sync'))).toEqual([])
})

test("ports are reserved, but for instances' own", async () => {
  const { world } = await cloud()
  await host(world, 'h1', ['rack1'])
  const network = await routed(world, 1, { dhcp: false, gateway: null })
  const plain = await createPort(world.admin, { networkId: network.id, host: 'h1' })
  await createPort(world.admin, { networkId: network.id, host: 'h1', deviceOwner: 'compute:nova' })
  await settle(world)
  expect(await inventory(network.segmentIds[0])).toMatchObject({ total: 254, reserved: 1 })

  await deletePort(world.admin, plain.id)
  await network.subnet('10.9.0.0/28', { segmentId: network.segmentIds[0] })
  await settle(world)
  expect(await inventory(network.segmentIds[0])).toMatchObject({ total: 268, reserved: 2 })
})

test('every segment with a subnet has a provider and an aggregate, whatever it can give', async () => {
  const { world, aggregate } = await cloud()
  for (const n of [1, 2, 3]) await host(world, `h${n}`, [`rack${n}`])
  const network = await racks(world, 3)
  const [v6, emptied, drained] = network.segmentIds
  await network.subnet('2001:db8::/64', { segmentId: v6 })
  const { id } = await network.subnet('10.2.0.0/24', { segmentId: emptied })
  await network.subnet('10.3.0.0/24', { segmentId: drained })
  await settle(world)
  await updateSubnet(world.admin, id, { pools: [] })
  await setDrained(world.admin, 'segment', drained, true)
  await settle(world)

  for (const [n, segmentId] of network.segmentIds.entries()) {
    expect((await ask(`${segmentId}/aggregates`)).aggregates).toEqual([aggregate(segmentId).uuid])
    expect(aggregate(segmentId).hosts).toEqual([`h${n + 1}`])
  }
  expect([await inventory(v6), await inventory(emptied)]).toEqual([undefined, undefined])
  expect(await inventory(drained)).toMatchObject({ total: 254, reserved: 254 })

  await setDrained(world.admin, 'segment', drained, false)
  await settle(world)
  expect(await inventory(drained)).toMatchObject({ total: 254, reserved: 2 })
})

test('one task a segment waits out any outage of Placement, and then catches up', async () => {
  const { world, aggregate } = await cloud()
  await host(world, 'h1', ['rack1'])
  const network = await routed(world, 1)
  await settle(world)

  await placement.stop()
  for (let day = 0; day < 20; day++) {
    await createPort(world.admin, { networkId: network.id, host: 'h1' })
    world.advance(24 * 3600_000)
    await settle(world)
  }
  await host(world, 'h2', ['rack1'])
  await settle(world)
  const waiting = await ownTasks(world.admin)
  placement = await startPlacement(placement.port)
  expect(waiting).toMatchObject([{ state: 'waiting', lastError: expect.stringContaining('got no answer') }])

  await settle(world, { retries: true })
  expect(await inventory(network.segmentIds[0])).toMatchObject({ total: 254, reserved: 22 })
  expect(aggregate(network.segmentIds[0]).hosts).toEqual(['h1', 'h2'])
  expect(await ownTasks(world.admin)).toEqual([])
})

test('while Nova is down the inventory is kept, and its aggregates catch up afterwards', async () => {
  const { world, nova, aggregate } = await cloud()
  await host(world, 'h1', ['rack1', 'rack2'])
  const network = await racks(world, 2)
  const [kept, emptied] = network.segmentIds
  const doomed = await network.subnet('10.2.0.0/24', { segmentId: emptied })
  await settle(world)

  nova.down = true
  await network.subnet('10.1.0.0/24', { segmentId: kept })
  await deleteSubnet(world.admin, doomed.id)
  await settle(world)
  expect([(await inventory(kept)).total, await ask(emptied)]).toEqual([254, undefined])

  nova.down = false
  await settle(world, { retries: true })
  expect(nova.aggregates).toEqual([{ ...aggregate(kept), hosts: ['h1'] }])
  expect((await ask(`${kept}/aggregates`)).aggregates).toEqual([aggregate(kept).uuid])
})

test('turning the sync on covers what happened while it was off, and each hour repairs what drifted', async () => {
  const { world, nova, settings, aggregate } = await cloud()
  const gone = await routed(world, 1)
  await sweep(world, { retries: true })
  await world.configure({})
  await sweep(world, { retries: true })
  await deleteNetwork(world.admin, gone.id)
  await host(world, 'h4', ['rack1'])
  const [segmentId] = (await routed(world, 1)).segmentIds
  await sweep(world, { retries: true })
  expect([Boolean(await ask(gone.segmentIds[0])), Boolean(await ask(segmentId))]).toEqual([true, false])

  await world.configure(settings)
  await sweep(world, { retries: true })
  expect([Boolean(await ask(gone.segmentIds[0])), Boolean(await ask(segmentId))]).toEqual([false, true])

  await ask(segmentId, 'DELETE')
  nova.computeHosts.push('h4')
  world.advance(3600_000)
  await sweep(world, { retries: true })
  expect([(await inventory(segmentId)).total, aggregate(segmentId).hosts]).toEqual([254, ['h4']])
})

test('Placement alone needs no Keystone, and a wrong password is named in the task', async () => {
  const { world, settings } = await cloud()
  await world.configure({ placement: { ...settings.placement, password: 'wrong' } })
  const [segmentId] = (await routed(world, 1)).segmentIds
  await settle(world)
  expect((await ownTasks(world.admin))[0].lastError).toMatch(/answered 401. Check the credentials/)

  await world.configure({ placement: { placement_url: placement.url, token: 'admin' } })
  await settle(world, { retries: true })
  expect((await ask(`${segmentId}/aggregates`)).aggregates).toEqual([segmentId])
})
