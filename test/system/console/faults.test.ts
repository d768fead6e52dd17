import { setTimeout } from 'node:timers/promises'
import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Site } from '../../../cli/demo/site.ts'
import { type Server, startServer } from '../../support/server.ts'
import { iniOf } from '../../support/shares.ts'
import {
  arrive,
  asAdmin,
  fillIn,
  follow,
  launch,
  logIn,
  NARROW,
  openTab,
  refusal,
  search,
  section,
  shows,
  submit,
} from './browser.ts'

const PASSWORD = 'a long password'

let server: Server
let browser: Browser

beforeAll(async () => {
  ;[server, browser] = await Promise.all([startServer(), launch()])
})

afterAll(() => Promise.all([browser?.close(), server?.stop()]))

/** A new network, and the admin on its subnet's page. */
async function onSubnet(name: string, cidr: string) {
  const { client } = server
  const { id: network_id } = await client.networks.create({ name })
  const { id } = await client.subnets.create({ network_id, ip_version: 4, cidr })
  const page = await asAdmin(browser, server, `subnets/${id}`)
  await arrive(page, cidr)
  const cell = (address: string) => page.getByRole('button', { name: new RegExp(`^${address}:`) })
  const take = (ip_address: string, more = {}) =>
    client.ports.create({ network_id, fixed_ips: [{ ip_address }], ...more })
  return { page, network_id, cell, take, ports: () => client.ports.list({ network_id }) }
}

/** A member of each of these new projects. */
async function addUser(name: string, ...projects: string[]) {
  const site = new Site(server.client)
  const { connection } = server.client
  const user = await site.post('/identity/v3/users', 'user', { name, password: PASSWORD })
  const [role] = (await connection.request('GET', '/identity/v3/roles?name=member')).roles
  for (const project of projects) {
    const { id } = await site.post('/identity/v3/projects', 'project', { name: project })
    await connection.request('PUT', `/identity/v3/projects/${id}/users/${user.id}/roles/${role.id}`)
  }
  const page = await openTab(browser, server.url)
  await logIn(page, name, PASSWORD)
  await arrive(page, 'Networks')
  return page
}

test('the gateway, network and broadcast addresses cannot be reserved', async () => {
  const { page, cell, ports } = await onSubnet('edges', '10.1.0.0/24')
  for (const [last, what] of Object.entries({ 0: 'network address', 1: 'gateway', 255: 'broadcast address' })) {
    await cell(`10.1.0.${last}`).click()
    await shows(section(page, 'Chosen address'), what)
    expect(await page.getByRole('button', { name: 'Reserve it' }).count()).toBe(0)
  }
  await submit(page, 'Reserve an address', { Address: '10.1.0.1' })
  expect([await refusal(page), await ports()]).toEqual(['Address: 10.1.0.1 is the gateway of 10.1.0.0/24.', []])
})

test('a lost reply makes no second port, and a slow save cannot be cancelled', async () => {
  const { page, ports } = await onSubnet('lossy', '10.2.0.0/24')
  const reach = (route) => route.fetch({ url: route.request().url().replace('berth.test', '127.0.0.1') })
  await page.route('**/ports', (route) => reach(route).then(() => route.abort()))
  await submit(page, 'Reserve an address')
  expect(await refusal(page)).toContain('may have been made')
  await page.unroute('**/ports')
  let release: () => void
  const held = new Promise<void>((resolve) => {
    release = resolve
  })
  await page.route('**/ports', (route) => held.then(() => route.continue()))
  await fillIn(page)
  await page.getByRole('button', { name: 'Cancel' }).click({ force: true })
  for (const key of ['Escape', 'Escape']) await page.keyboard.press(key, { delay: 100 })
  await shows(page.getByRole('dialog'), 'Saving…')
  release()
  await page.getByText(/^Reserved 10\.2\.0\./).waitFor()
  expect(await ports()).toHaveLength(1)
})

test("an address on two networks names each, a cell's history is its own, and a rename is no release", async () => {
  const other = await onSubnet('red', '192.168.10.0/24')
  const { page, cell, take } = await onSubnet('blue', '192.168.10.0/24')
  await other.take('192.168.10.5', { name: 'theirs' })
  await server.client.ports.update((await take('192.168.10.5', { name: 'first' })).id, { name: 'ours' })
  await expect.poll(async () => (await server.client.events.history('192.168.10.5')).history).toHaveLength(3)
  await search(page, '192.168.10.5')
  await shows(section(page, 'Held by'), /ours\s+blue.*theirs\s+red/s)
  await shows(section(page, 'History'), /theirs\s+red/)
  await page.goBack()
  await cell('192.168.10.5').click()
  await follow(page, 'History', '192.168.10.5')
  await shows(page.getByRole('row', { name: /^first/ }), 'kept; the port was changed')
  expect(await page.getByRole('main').innerText()).not.toContain('theirs')
})

test('a SLAAC address is announced when it is taken, and is released with its port at the first attempt', async () => {
  const { page, network_id, ports } = await onSubnet('dual', '10.4.0.0/24')
  await server.client.subnets.create({ network_id, ip_version: 6, cidr: 'fd00:4::/64', ipv6_address_mode: 'slaac' })
  for (const family of ['10.', 'fd00:']) {
    await page.getByRole('button', { name: 'Reserve an address' }).click()
    await shows(page.getByRole('dialog'), 'also gets a SLAAC address in fd00:4::/64')
    await fillIn(page, { Name: 'both' })
    await follow(page, 'both')
    const { ip_address } = (await ports())[0].fixed_ips.find((ip) => ip.ip_address.startsWith(family))
    await submit(page, `Release ${ip_address}`)
    await arrive(page, 'dual')
    expect(await ports()).toEqual([])
    await follow(page, '10.4.0.0/24')
  }
})

test('paging survives a delete and keeps the focus, and a repeated search is read again', async () => {
  const { page, network_id, ports } = await onSubnet('paged', '10.6.0.0/24')
  await server.client.ports.createMany(Array(30).fill({ network_id }))
  await page.reload()
  await shows(section(page, 'Ports'), '1–25 of 30')
  const all = await ports()
  await server.client.ports.delete(all[24].id)
  await page.getByRole('button', { name: 'Next' }).click()
  await shows(section(page, 'Ports').locator('tbody tr').first(), all[25].mac_address)
  expect(await page.evaluate('document.activeElement.textContent')).toBe('Next')

  const [first, second] = all.map(({ fixed_ips }) => fixed_ips[0].ip_address)
  await search(page, first)
  await server.client.ports.delete(all[0].id)
  await search(page, first)
  await shows(section(page, 'Held by'), 'No port that you can see')
  await search(page, second)
  await submit(page, `Release ${second}`)
  await shows(section(page, 'Held by'), 'No port that you can see')
  expect(await page.evaluate('document.activeElement.ariaLabel')).toBe('Held by')
})

test('a refusal names the field, the subnet and the holder, and the map then shows that holder', async () => {
  const { page, cell, take } = await onSubnet('raced', '10.9.0.0/24')
  await cell('10.9.0.7').click()
  await take('10.9.0.7', { name: 'quicker' })
  await submit(page, 'Reserve it')
  expect(await refusal(page)).toBe('Address: 10.9.0.7 in 10.9.0.0/24 is held by the port quicker.')
  await fillIn(page, { Address: '10.9.0.8', Name: 'n'.repeat(300) })
  await expect.poll(() => refusal(page)).toMatch(/^Name: /)
  await page.getByRole('button', { name: 'Cancel' }).click()
  await page.getByRole('button', { name: '10.9.0.7: Held, quicker' }).waitFor()
})

test('a share without a share network is listed, also for other projects if it is public, and a new actor has a name', async () => {
  const site = new Site(server.client)
  await server.client.config.apply(iniOf({ alpha: { driver: 'simulated', mode: 'single_svm' } }))
  await site.post('/share/v2/shares', 'share', { name: 'handbook', share_proto: 'NFS', size: 1, is_public: true })
  const admin = await asAdmin(browser, server, 'events')
  await shows(admin, /handbook.*admin/s)
  const page = await addUser('newcomer', 'elsewhere')
  await follow(page, 'Shares')
  await follow(page, 'handbook')
  expect(await page.getByRole('alert').count()).toBe(0)
  await follow(page, 'Networks')
  await submit(page, 'New network', { Name: 'theirs' })
  await shows(admin, /theirs\s+(–\s+)?newcomer/)
})

test('events load from a slow server and outlast a failed poll, and logging out does not wait for it', async () => {
  const page = await addUser('patient', 'one', 'two')
  const first = await page.getByLabel('Project').evaluate((menu) => menu.selectedOptions[0].text)
  const chosen = first === 'one' ? 'two' : 'one'
  await page.getByLabel('Project').selectOption({ label: chosen })
  await expect.poll(() => page.evaluate('JSON.parse(Object.values(sessionStorage)[0]).project.name')).toBe(chosen)
  await submit(page, 'New network', { Name: 'slowly' })
  await arrive(page, 'slowly')
  let asked = 0
  await page.route('**/events/recent*', (route) =>
    asked++ === 0 ? setTimeout(6000).then(() => route.continue()) : route.abort(),
  )
  await page.getByRole('link', { name: 'Events' }).click()
  await shows(page, /Cannot reach Berth.*network\.created\s+slowly/s)

  await page.route('**/auth/tokens*', () => {})
  await page.getByRole('button', { name: 'Log out' }).click()
  await page.getByLabel('Password').waitFor()
  await page.unrouteAll({ behavior: 'ignoreErrors' })
  await logIn(page, 'patient', PASSWORD)
  expect(await page.getByLabel('Project').evaluate((menu) => menu.selectedOptions[0].text)).toBe(chosen)
})

test('on a phone a cell suits a finger, and its panel opens on the screen', async () => {
  const { page, cell } = await onSubnet('pocket', '10.10.0.0/24')
  await page.setViewportSize(NARROW)
  await cell('10.10.0.20').click()
  expect((await cell('10.10.0.20').boundingBox()).width).toBeGreaterThan(36)
  const panel = await section(page, 'Chosen address').boundingBox()
  expect([panel.y > 0, Math.round(panel.y + panel.height)]).toEqual([true, NARROW.height])
  await page.keyboard.press('ArrowDown')
  expect(await page.evaluate('document.activeElement.ariaLabel')).toBe('10.10.0.28: Free')
})
