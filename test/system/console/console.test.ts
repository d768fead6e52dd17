import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { fillWithDemo } from '../../../cli/demo/demo.ts'
import { Site } from '../../../cli/demo/site.ts'
import { createServer, type Server, startServer } from '../../support/server.ts'
import { arrive, asAdmin, follow, inspect, launch, logIn, openTab, search, section } from './browser.ts'

const SOON = { timeout: 30_000 }
const HOSTILE = `<img src=x onerror=alert(1)>"'&amp;\u202e${'W'.repeat(120)}`

let server: Server
let browser: Browser
let site: Site

beforeAll(async () => {
  ;[server, browser] = await Promise.all([startServer(), launch()])
  site = new Site(server.client)
  await fillWithDemo(server.client, () => {})
}, 240_000)

afterAll(() => Promise.all([browser?.close(), server?.stop()]))

async function atNetworks() {
  const page = await asAdmin(browser, server, 'networks')
  await arrive(page, 'Networks')
  return page
}

async function addUser(name: string, roles: Record<string, string>) {
  const { connection } = server.client
  const idOf = async (kind: string, name: string) =>
    (await connection.request('GET', `/identity/v3/${kind}`, { query: { name } }))[kind][0].id
  const user = await site.post('/identity/v3/users', 'user', { name, password: 'a long password' })
  for (const [project, role] of Object.entries(roles)) {
    const [projectId, roleId] = [await idOf('projects', project), await idOf('roles', role)]
    await connection.request('PUT', `/identity/v3/projects/${projectId}/users/${user.id}/roles/${roleId}`)
  }
}

test('a wrong password is refused, an empty deployment says what to do, and an outage is shown', async () => {
  const empty = await createServer()
  const page = await openTab(browser, empty.url)
  await logIn(page, 'admin', 'not the password')
  expect(await page.getByRole('alert').innerText()).toMatch(/password/)
  await inspect(page, 'login')

  await logIn(page, 'admin', empty.password)
  await arrive(page, 'Overview')
  expect(await page.getByRole('main').innerText()).toContain('Nothing needs attention')
  await follow(page, 'Networks')
  expect(await page.getByRole('main').innerText()).toContain('There are no networks yet')
  await inspect(page, 'empty')
  await follow(page, 'Shares')
  expect(await page.getByRole('main').innerText()).toContain('There are no share networks yet')

  await empty.stop()
  await follow(page, 'Networks')
  expect(await page.getByRole('alert').innerText()).toMatch(/Cannot reach Berth.*Try again/s)
  await inspect(page, 'outage')
})

test('networks show their adjacency, and a routed one its segments, hosts and DHCP agents', async () => {
  const page = await atNetworks()
  expect(await page.getByRole('row', { name: /^campus/ }).innerText()).toMatch(/Routed.*\d+%/s)
  expect(await page.getByRole('row', { name: /^management/ }).innerText()).toContain('L2 adjacent')
  await inspect(page, 'networks')
  await page.getByLabel('Filter networks').fill('10.10.0.')
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1)
  await page.getByLabel('Filter networks').fill('')

  await follow(page, 'campus')
  const [campus] = await server.client.networks.list({ name: 'campus' })
  const segments = await server.client.hosts.aggregates(campus.id)
  expect(await page.getByRole('article').count()).toBe(segments.length)
  for (const { name, hosts, inventory } of segments) {
    const card = await page.getByRole('article', { name: `Segment ${name}` }).innerText()
    for (const host of hosts) expect(card).toContain(host)
    expect(card.match(/DHCP/g)).toHaveLength(2)
    expect(card).toContain(`IPv6 ${Number(inventory.ipv6.used) + Number(inventory.ipv6.reserved)} used`)
  }
  await inspect(page, 'network')

  const firstPort = () => section(page, 'Ports').getByRole('row').nth(1).innerText()
  const before = await firstPort()
  await page.getByRole('button', { name: 'Next' }).click()
  await expect.poll(firstPort, SOON).not.toBe(before)
  await follow(page, '10.20.1.0/26')
  await inspect(page, 'subnet')
})

test('an address is reserved and released by keyboard, and a refusal loses nothing', async () => {
  const page = await atNetworks()
  await follow(page, '10.10.0.0/24')
  await page.getByRole('button', { name: /^10\.10\.0\.0:/ }).focus()
  for (const key of ['End', 'ArrowUp', 'ArrowLeft', 'Enter']) await page.keyboard.press(key, { delay: 50 })
  await section(page, 'Chosen address').getByText('10.10.0.238').waitFor()
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key)
  await page.getByLabel('Name', { exact: true }).fill('printer')
  await page.getByLabel('Address', { exact: true }).fill('10.99.0.1')
  await page.keyboard.press('Enter')
  expect(await page.getByRole('dialog').getByRole('alert').innerText()).toContain('10.99.0.1')
  await inspect(page, 'reserve')
  await page.getByLabel('Address', { exact: true }).fill('10.10.0.238')
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: '10.10.0.238: Held, printer' }).waitFor()
  expect(await server.client.ports.list({ name: 'printer', fixed_ips: 'ip_address=10.10.0.238' })).toHaveLength(1)

  await page.getByRole('button', { name: 'Release 10.10.0.238' }).press('Enter')
  await page.getByRole('dialog').getByRole('button', { name: 'Release' }).press('Enter')
  await page.getByRole('button', { name: '10.10.0.238: Resting' }).waitFor()
  expect(await server.client.ports.list({ name: 'printer' })).toEqual([])
})

test('a /64 opens where its addresses are, and one of two is released without its port', async () => {
  const { id: network_id } = await server.client.networks.create({ name: 'six' })
  await server.client.subnets.create({ network_id, ip_version: 6, cidr: '2001:db8:6::/64', enable_dhcp: false })
  const fixed_ips = ['2001:db8:6::a:1', '2001:db8:6::a:2'].map((ip_address) => ({ ip_address }))
  const port = await server.client.ports.create({ network_id, name: 'twice', fixed_ips })
  const page = await atNetworks()
  await follow(page, '2001:db8:6::/64')
  expect(await section(page, 'Addresses').innerText()).toContain('2 used')
  await page.getByRole('button', { name: '2001:db8:6::a:2: Held, twice' }).waitFor()

  await page.getByRole('link', { name: 'Whole subnet' }).click()
  const block = page.getByRole('button', { name: '2001:db8:6::/72: 2 of 72,057,594,037,927,936 held' })
  await block.hover()
  await inspect(page, 'subnet-64')
  await block.click()
  await page.getByRole('button', { name: '2001:db8:6::a:2: Held, twice' }).click()
  await page.getByRole('button', { name: 'Release 2001:db8:6::a:2' }).waitFor()
  await inspect(page, 'chosen')

  await follow(page, 'twice')
  await page.getByRole('button', { name: 'Release 2001:db8:6::a:2' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Release' }).click()
  await page.getByText('Released 2001:db8:6::a:2.').waitFor()
  expect((await server.client.ports.get(port.id)).fixed_ips).toMatchObject([fixed_ips[0]])
  await page.getByRole('button', { name: 'Delete port' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click()
  await arrive(page, 'six')
  expect(await server.client.ports.list({ network_id })).toEqual([])
})

test('search finds an address with its history, a MAC in any spelling, and a name', async () => {
  await expect.poll(async () => (await server.client.events.history('10.20.4.2')).history, SOON).toHaveLength(3)
  const [holder] = await server.client.ports.list({ fixed_ips: 'ip_address=10.20.4.2' })
  const page = await atNetworks()
  await page.keyboard.press('/')
  await page.keyboard.type('10.20.4.2\n')
  await arrive(page, '10.20.4.2')
  expect(await section(page, 'Held by').innerText()).toContain(holder.name)
  expect(await section(page, 'History').locator('tbody tr').count()).toBe(3)
  expect(await section(page, 'Subnets').innerText()).toContain('campus')
  await inspect(page, 'search')

  await search(page, holder.mac_address.toUpperCase().replaceAll(':', '-'))
  await follow(page, holder.name)
  expect(await section(page, 'History of 10.20.4.2').locator('tbody tr').count()).toBe(3)
  await inspect(page, 'port')
  await search(page, 'CAMP')
  expect(await section(page, 'Networks').innerText()).toContain('campus')
  await search(page, 'no such thing')
  expect(await page.getByRole('main').innerText()).toContain('Nothing was found')
})

test('hostile names stay text on every page, share networks and events among them', async () => {
  const named = { name: HOSTILE, description: HOSTILE }
  const host = '<script>alert(2)</script>'
  await server.client.hosts.report(host, { tunnel_types: ['vxlan'] })
  const { id: network_id } = await server.client.networks.create(named)
  const subnet = await server.client.subnets.create({ ...named, network_id, ip_version: 4, cidr: '10.66.0.0/22' })
  await server.client.ports.create({ ...named, network_id, device_owner: HOSTILE, 'binding:host_id': host })
  const wiring = { neutron_net_id: network_id, neutron_subnet_id: subnet.id }
  const { id: share_network_id } = await site.post('/share/v2/share-networks', 'share_network', { ...named, ...wiring })
  const extra_specs = { driver_handles_share_servers: 'true' }
  const { id: share_type } = await site.post('/share/v2/types', 'share_type', { name: 'hostile', extra_specs })
  const share = await site.post('/share/v2/shares', 'share', {
    ...{ ...named, share_proto: 'NFS', size: 1, share_network_id, share_type },
  })
  const shown = async () => (await server.client.connection.request('GET', `/share/v2/shares/${share.id}`)).share
  await expect.poll(shown, SOON).toMatchObject({ status: 'available' })

  const page = await atNetworks()
  async function expectText(name: string, text = HOSTILE) {
    await expect.poll(() => page.getByRole('main').innerText(), SOON).toContain(text)
    expect(await page.locator('main img, main script').count()).toBe(0)
    await inspect(page, `hostile-${name}`)
  }
  await expectText('networks')
  await follow(page, HOSTILE)
  await expectText('network', host)
  await follow(page, '10.66.0.0/22')
  await expectText('subnet')
  await search(page, HOSTILE)
  await expectText('search')
  await follow(page, HOSTILE)
  await expectText('port')
  await follow(page, 'Shares')
  await expectText('shares')
  await follow(page, HOSTILE)
  await expectText('one-share')
  await follow(page, 'Shares')
  await section(page, 'Share networks').getByRole('link', { name: HOSTILE }).click()
  await section(page, 'Share servers').waitFor()
  expect(await section(page, 'Share servers').innerText()).toMatch(/active.*10\.66\.0\.0\/22/s)
  await expectText('share', (await shown()).export_location)
  await follow(page, 'Events')
  await expectText('events')
  await page.getByLabel('Type').selectOption('share_network.created')
  await expect.poll(() => page.locator('tbody tr').first().innerText()).toContain('share_network.created')

  for (const place of ['#/networks/..', '#/subnets/%E0%A4%A', `#/subnets/${subnet.id}?cidr=%3Cb%3E`]) {
    await page.goto(new URL(place, page.url()).href)
    await page.getByRole('alert').waitFor()
  }
})

test('a user sees what the API lets them, in each of their projects, until the token ends', async () => {
  await addUser('ada', { shop: 'member', admin: 'reader' })
  const page = await openTab(browser, server.url)
  await logIn(page, 'ada', 'a long password')
  await arrive(page, 'Networks')
  const networks = () => page.getByRole('main').innerText()
  for (const project of ['admin', 'shop']) {
    const [seen, hidden] = project === 'shop' ? ['shop-private', 'management'] : ['management', 'shop-private']
    await page.getByLabel('Project').selectOption({ label: project })
    await expect.poll(networks, SOON).toContain(seen)
    expect(await networks()).not.toContain(hidden)
    await follow(page, seen)
    expect(await section(page, 'Segments').count()).toBe(0)
    const cidr = await section(page, 'Subnets').getByRole('link').first().innerText()
    await follow(page, cidr)
    expect(await page.getByRole('button', { name: 'Reserve an address' }).count()).toBe(project === 'shop' ? 1 : 0)
    expect(await page.getByRole('alert').count()).toBe(0)
    await follow(page, 'Networks')
  }

  await page.reload()
  await arrive(page, 'Networks')
  const tokenOf = () => page.evaluate<string>('JSON.parse(Object.values(sessionStorage)[0]).token')
  const onToken = (method: string, token: string) =>
    server.client.connection.request(method, '/identity/v3/auth/tokens', { headers: { 'X-Subject-Token': token } })
  await onToken('DELETE', await tokenOf())
  await page.getByRole('link', { name: 'Events' }).click()
  await page.getByText('Your session has ended').waitFor()
  await logIn(page, 'ada', 'a long password')
  await arrive(page, 'Events')

  const token = await tokenOf()
  await page.getByRole('button', { name: 'Log out' }).click()
  await page.getByLabel('Password').waitFor()
  await expect(onToken('GET', token)).rejects.toMatchObject({ status: 404 })
})
