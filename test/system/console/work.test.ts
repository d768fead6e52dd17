import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Site } from '../../../cli/demo/site.ts'
import { type Server, startServer } from '../../support/server.ts'
import { flatBackend, iniOf } from '../../support/shares.ts'
import { arrive, asAdmin, fillIn, follow, inspect, launch, refusal, search, section, shows, submit } from './browser.ts'

let server: Server
let browser: Browser

beforeAll(async () => {
  ;[server, browser] = await Promise.all([startServer(), launch()])
})

afterAll(() => Promise.all([browser?.close(), server?.stop()]))

async function plain(name: string, cidr: string) {
  const { id: network_id } = await server.client.networks.create({ name })
  return { network_id, subnet: await server.client.subnets.create({ network_id, ip_version: 4, cidr }) }
}

test('a routed network is made, given racks, renamed and drained', async () => {
  const { client } = server
  const page = await asAdmin(browser, server, 'networks')
  await submit(page, 'New network', { Name: 'hall', 'Physical network': 'rack1', 'VLAN id': '10' })
  await arrive(page, 'hall')
  await submit(page, 'Add a rack', { 'Physical network': 'rack1', 'VLAN id': '10', 'IPv4 subnet': '10.1.0.0/24' })
  await shows(page, 'Routed between segments')
  await submit(page, 'Add a rack', {
    'Physical network': 'rack2',
    'IPv4 subnet': '10.1.0.0/25',
    'IPv6 subnet': 'fd00:2::/64',
  })
  expect(await refusal(page)).toMatch(/overlaps with another subnet of network hall/)
  await inspect(page, 'add-rack')
  const [{ id: network_id }] = await client.networks.list({ name: 'hall' })
  expect(await client.segments.list({ network_id })).toHaveLength(1)
  await fillIn(page, { 'IPv4 subnet': '10.2.0.0/24' })
  await shows(page.getByRole('article', { name: 'Segment rack2' }), /10\.2\.0\.0\/24\s+fd00:2::\/64/)

  await submit(page, 'Drain rack2')
  await shows(page.getByRole('article', { name: 'Segment rack2' }), 'drained')
  await submit(page, 'Rename', { Name: 'hall-a', Description: 'First floor' })
  await shows(page, 'First floor')
  await follow(page, '10.2.0.0/24')
  await shows(page, /rack drained.*Rack\s+rack2/s)
  await submit(page, 'Edit pools', { Pools: '10.2.0.10 - nine' })
  expect(await refusal(page)).toContain('"10.2.0.10 - nine" is not an address')
  await fillIn(page, { Pools: '10.2.0.10 - 10.2.0.19\n\n10.2.0.30' })
  await shows(page, /10\.2\.0\.10 – 10\.2\.0\.19\s+10\.2\.0\.30 – 10\.2\.0\.30/)
  await follow(page, 'hall-a')
  await submit(page, 'Undo drain rack2')
  await page.getByRole('button', { name: 'Drain rack2' }).waitFor()
})

test('the first page says what needs attention, and leads to the host, the share and their repair', async () => {
  const { client } = server
  const site = new Site(client)
  const { network_id } = await plain('tiny', '10.9.0.0/30')
  await client.ports.create({ network_id })
  await client.hosts.sync('h1', {
    host: { bridge_mappings: { rack1: 'br-ex' } },
    problems: [{ unit: 'bridge-rack1', reason: 'br-ex is missing' }],
  })
  await client.config.apply(iniOf({ alpha: flatBackend({ fail_setup: true }) }))
  const { id: share_network_id } = await site.post('/share/v2/share-networks', 'share_network', {})
  await site.post('/share/v2/shares', 'share', { name: 'reports', share_proto: 'NFS', size: 1, share_network_id })

  const page = await asAdmin(browser, server)
  await shows(section(page, 'Silent or failing hosts'), 'br-ex is missing')
  await shows(section(page, 'Networks nearly full'), /tiny\s+100% full/)
  await shows(section(page, 'Shares in error'), /reports.*could not be set up/s)
  await inspect(page, 'overview')
  await follow(page, 'reports')
  await shows(section(page, 'Messages'), 'could not be set up')
  await follow(page, 'Overview')
  await client.config.apply(iniOf({ alpha: flatBackend() }))
  await submit(page, await section(page, 'Share servers in error').getByRole('button').getAttribute('aria-label'))
  await section(page, 'Shares in error').waitFor({ state: 'detached' })

  await follow(page, 'Hosts')
  await shows(page, /h1\s+failing/)
  await inspect(page, 'hosts')
  await follow(page, 'h1')
  await submit(page, 'Disable')
  await page.getByRole('button', { name: 'Enable' }).waitFor()
  expect((await client.hosts.get('h1')).enabled).toBe(false)
  await inspect(page, 'host')
})

test('a failed task is retried, and a dead letter replayed', async () => {
  const page = await asAdmin(browser, server)
  // Real ones take minutes of failures to come about, so the two lists are made up. The API's own tests cover the calls.
  const task = {
    id: 't1',
    type: 'dhcp.reschedule',
    subject: 'h1',
    host: null,
    state: 'failed',
    attempts: 8,
    last_error: 'It broke.',
  }
  const letter = { id: 'd1', consumer: 'bus', error: 'No bus.', created_at: '2026-01-01T00:00:00Z' }
  const posted = []
  await page.route(/\/v1\/(tasks|dead-letters)/, (route) => {
    if (route.request().method() === 'POST') posted.push(new URL(route.request().url()).pathname)
    return route.fulfill({ json: { task, tasks: [task], dead_letters: [letter], next: null } })
  })
  await follow(page, 'Tasks')
  await shows(page, /It broke.*No bus/s)
  await inspect(page, 'tasks')
  await submit(page, 'Retry dhcp.reschedule')
  await submit(page, 'Replay bus')
  await expect.poll(() => posted).toEqual(['/v1/tasks/t1/retry', '/v1/dead-letters/d1/replay'])
})

test('search takes what people type, and a port shows its status, names and groups', async () => {
  const { client } = server
  const { network_id } = await plain('found', '10.5.0.0/24')
  const port = await client.ports.create({
    network_id,
    name: 'web-01',
    dns_name: 'web1',
    fixed_ips: [{ ip_address: '10.5.0.7' }],
  })
  const gone = await client.ports.create({ network_id, name: 'retired' })
  await client.ports.delete(gone.id)
  await expect.poll(async () => (await client.search.find(gone.mac_address)).past_holders).toHaveLength(1)
  const page = await asAdmin(browser, server)
  const bare = (mac: string) => mac.replaceAll(':', '').toUpperCase()
  for (const text of [
    'web',
    'WEB-01',
    port.id.slice(0, 8),
    bare(port.mac_address),
    '10.5.0.7/24',
    '[10.5.0.7]',
    '10.5. 0.7',
  ]) {
    await search(page, text)
    await shows(page, 'web-01')
  }
  await follow(page, 'web-01')
  await shows(page, /DOWN.*DNS name\s+web1.*default\s+IPv[46] all from group default/s)
  await search(page, bare(gone.mac_address))
  await shows(section(page, 'Past holders'), /retired\s+found/)
  await inspect(page, 'past-holders')
  const short = (await client.segments.list({ network_id }))[0].id.slice(0, 8)
  await search(page, short)
  await follow(page, short, 'found')
})

test('events are filtered on the server, and show what changed', async () => {
  const { client } = server
  const { network_id } = await plain('busy', '10.6.0.0/23')
  const { id } = await client.ports.create({ network_id, name: 'db-1' })
  await client.ports.update(id, { name: 'db-2' })
  await client.ports.createMany(Array(250).fill({ network_id }))
  const page = await asAdmin(browser, server, 'events')
  await page.getByLabel('Resource').fill('db')
  await page.keyboard.press('Enter')
  await shows(page, 'name: db-1 → db-2')
  expect(await page.locator('tbody tr').count()).toBe(2)
  await page.getByLabel('Type').selectOption('port.created')
  await page.getByLabel('Actor').selectOption({ label: 'admin' })
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1)
  await inspect(page, 'events')
})

test('a table of ports counts, sorts and filters, and keeps its place', async () => {
  const { network_id } = await plain('listed', '10.7.0.0/24')
  await server.client.ports.createMany(Array.from({ length: 60 }, (_, n) => ({ network_id, name: `node-${100 + n}` })))
  const page = await asAdmin(browser, server, `networks/${network_id}`)
  const ports = section(page, 'Ports')
  await shows(ports, '1–25 of 60')
  const next = page.getByRole('button', { name: 'Next' })
  const held = []
  await page.route(/sort_key=name/, (route) => void held.push(route), { times: 1 })
  await page.getByLabel('Sort ports').selectOption('-name')
  await expect.poll(() => held).toHaveLength(1)
  expect(await next.isDisabled()).toBe(true)
  await held[0].continue()
  await shows(ports, /node-159.*node-158.*node-157.*node-135.*1–25 of 60/s)
  await next.click()
  await shows(ports, '26–50 of 60')
  await follow(page, 'node-134')
  await page.goBack()
  await shows(ports, /node-134.*26–50 of 60/s)
  expect(await page.evaluate('scrollY')).toBeGreaterThan(0)
  await page.getByLabel('Filter ports').fill('10')
  await page.keyboard.press('Enter')
  await shows(ports, /node-109.*node-100.*10 ports/s)
})
