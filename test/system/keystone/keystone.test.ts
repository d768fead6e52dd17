import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { BerthClient } from '../../../client/client.ts'
import { ensureFirstAdmin } from '../../../core/identity/admins.ts'
import { projects, SHARED_PROJECT_TAG } from '../../../core/identity/model.ts'
import { SESSION_CACHE_MS } from '../../../core/identity/settings.ts'
import { newResource } from '../../../core/platform/store/resource.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { openApi } from '../../support/api.ts'
import { berth, run, type Server, scratchFolder, startServer } from '../../support/server.ts'
import { createWorld } from '../../support/world.ts'
import { arrive, follow, inspect, launch, logIn, openTab } from '../console/browser.ts'
import { type KeystonePeer, startKeystone } from './peer.ts'

const NETWORKS = '/network/v2.0/networks'

let keystone: KeystonePeer
let server: Server
let ann: Awaited<ReturnType<KeystonePeer['user']>>

beforeAll(async () => {
  keystone = await startKeystone()
  server = await startServer({ config: keystone.section() })
  await keystone.endpoint('network', `${server.url}/network`)
  ann = await keystone.user('ann', 'web', ['member'])
})

afterAll(() => Promise.all([server?.stop(), keystone?.stop()]))

/** Berth in this process, where its clock can be put forward. */
async function joined(more = '') {
  const world = await createWorld()
  const api = openApi(world)
  expect((await api.admin.put('/v1/config', { text: keystone.section() + more })).status).toBe(200)
  return { world, api }
}

async function credentialOf(user: typeof ann, fields: object) {
  const made = await fetch(`${keystone.url}/users/${user.id}/application_credentials`, {
    method: 'POST',
    headers: { 'X-Auth-Token': await user.token(), 'Content-Type': 'application/json' },
    body: JSON.stringify({ application_credential: fields }),
  })
  const { id, secret } = (await made.json()).application_credential
  return (await keystone.session({ applicationCredential: { id }, secret }).login()).token
}

test("a member's token makes a network in Keystone's project", async () => {
  const headers = { 'X-Auth-Token': await ann.token() }
  const made = await fetch(server.url + NETWORKS, { method: 'POST', headers, body: '{"network":{"name":"front"}}' })
  expect(await made.json()).toMatchObject({ network: { project_id: ann.projectId } })
})

test('a token works in every dialect, with the rights of its roles', async () => {
  const { api } = await joined('observer_roles = Inspector')
  const member = api.as(await ann.token())
  for (const path of [NETWORKS, '/share/v2/shares', '/services/v1/vlan/networks', '/v1/events']) {
    expect([path, (await member.get(path)).status]).toEqual([path, 200])
  }
  const statuses = async (token: string) => [
    (await api.as(token).get(NETWORKS)).status,
    (await api.as(token).post(NETWORKS, { network: {} })).status,
    (await api.as(token).get('/v1/hosts')).status,
  ]
  const withRole = async (role: string) => statuses(await (await keystone.user(`a-${role}`, 'web', [role])).token())
  expect(await withRole('admin')).toEqual([200, 201, 200])
  expect(await withRole('member')).toEqual([200, 201, 403])
  expect(await withRole('reader')).toEqual([200, 403, 403])
  expect(await withRole('inspector')).toEqual([200, 403, 200])
  expect(await withRole('agent')).toEqual([403, 403, 403])
  const admin = { user: { name: 'admin' }, password: keystone.password }
  expect(await statuses((await keystone.session({ ...admin, system: true }).login()).token)).toEqual([200, 403, 200])
  expect(await statuses((await keystone.session(admin).login()).token)).toEqual([401, 401, 401])
  const refused = await api.as('gAAAAA-no-such-token').get(NETWORKS)
  expect([refused.status, refused.headers.get('WWW-Authenticate')]).toEqual([401, `Keystone uri="${keystone.url}"`])
})

test("an application credential keeps to its roles and access rules, unless a service's token vouches", async () => {
  const { api } = await joined()
  const reading = api.as(await credentialOf(ann, { name: 'reading', roles: [{ name: 'reader' }] }))
  expect((await reading.get(NETWORKS)).status).toBe(200)
  expect((await reading.post(NETWORKS, { network: {} })).status).toBe(403)

  const access_rules = [{ service: 'network', method: 'GET', path: '/v2.0/networks' }]
  const ruled = api.as(await credentialOf(ann, { name: 'ruled', access_rules }))
  const nova = await keystone.user('nova', 'service', ['service'])
  const ports = async (serviceToken?: string) =>
    (await ruled.get('/network/v2.0/ports', serviceToken ? { 'X-Service-Token': serviceToken } : {})).status
  expect((await ruled.get(NETWORKS)).status).toBe(200)
  expect([await ports(), await ports(await ann.token()), await ports(await nova.token())]).toEqual([401, 401, 200])
})

test("an expired token works only beside a service's token", async () => {
  const { api } = await joined()
  const expiresAt = Date.now() + 5000
  const brief = api.as(await credentialOf(ann, { name: 'brief', expires_at: new Date(expiresAt).toISOString() }))
  const nova = await (await keystone.user('nova', 'service', ['service'])).token()
  await expect.poll(async () => (await brief.get(NETWORKS)).status, { timeout: 20_000, interval: 250 }).toBe(401)
  expect((await brief.get(NETWORKS, { 'X-Service-Token': nova })).status).toBe(200)
  expect((await brief.get(NETWORKS, { 'X-Service-Token': await ann.token() })).status).toBe(401)
  expect((await brief.get(NETWORKS, { 'X-Service-Token': 'revoked' })).status).toBe(401)
})

test('a revoked token stops within a minute', async () => {
  const { world, api } = await joined()
  const token = await ann.token()
  expect((await api.as(token).get(NETWORKS)).status).toBe(200)
  await keystone.admin('DELETE', '/auth/tokens', undefined, { 'X-Subject-Token': token })
  expect((await api.as(token).get(NETWORKS)).status).toBe(200)
  world.advance(60_000)
  expect((await api.as(token).get(NETWORKS)).status).toBe(401)
})

test("an outside name or id does not pass for one of Berth's", async () => {
  const { world, api } = await joined()
  await ensureFirstAdmin(world.admin, 'admin-password')
  const namesake = await keystone.user('ann', 'admin', ['member'])
  const { network } = (await api.admin.post(NETWORKS, { network: {} })).body
  expect((await api.as(await namesake.token()).get(`${NETWORKS}/${network.id}`)).status).toBe(404)

  const own = { ...newResource(world.admin, ann.projectId), name: 'own', description: '', enabled: true, tags: [] }
  await transact(world.admin, (tx) => projects.insert(tx, own))
  const member = api.as(await ann.token())
  expect(await member.get(NETWORKS)).toMatchObject({ status: 401, text: expect.stringContaining(SHARED_PROJECT_TAG) })
  await api.admin.patch(`/identity/v3/projects/${own.id}`, { project: { tags: [SHARED_PROJECT_TAG] } })
  expect((await member.get(NETWORKS)).status).toBe(200)
})

test('logins that Berth passes on are limited like its own', async () => {
  const { api } = await joined()
  const attempt = async (password: string) => {
    const user = { name: 'ann', domain: { name: 'Default' }, password }
    const body = { auth: { identity: { methods: ['password'], password: { user } } } }
    return (await api.anonymous.post('/identity/v3/auth/tokens?outside=true', body)).status
  }
  expect(await attempt(ann.password)).toBe(201)
  for (let n = 0; n < 10; n++) expect(await attempt('wrong')).toBe(401)
  expect(await attempt(ann.password)).toBe(429)
})

test("the command and openstack log in at Keystone, find Berth in its catalog, and find Keystone's projects", async () => {
  const whoami = await berth(['whoami', '--json'], { env: ann.env })
  expect(JSON.parse(whoami.stdout)).toMatchObject({ url: server.url, user: 'ann', project_id: ann.projectId })
  const listed = await run('openstack', ['network', 'list', '-f', 'value', '-c', 'Name'], { env: ann.env })
  expect(listed.stdout).toBe('front\n')
  const byToken = new BerthClient({ url: keystone.url, credentials: { token: await ann.token() } })
  expect(await byToken.identity.whoami()).toMatchObject({ user: { id: ann.id } })

  const asAdmin = (...words: string[]) => berth(words, { env: keystone.env })
  expect((await asAdmin('events', '--project', 'web')).stdout).toContain('network.created')
  expect(await asAdmin('project', 'network-get', 'admin')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('More than one project is called admin'),
  })
  const sheet = join(scratchFolder(), 'prefixes.csv')
  writeFileSync(sheet, 'prefix,tenant\n10.9.0.0/24,web\n')
  expect(await asAdmin('import', sheet)).toMatchObject({ code: 0 })
  expect(await server.client.connection.request('GET', '/network/v2.0/subnets')).toMatchObject({
    subnets: [{ project_id: ann.projectId }],
  })
})

test("the console logs in at Keystone or at Berth, and logging out ends Keystone's token", async () => {
  // With several projects and no default, the one that opens would depend on Keystone's order.
  const { password } = await keystone.user('web-only', 'web', ['member'])
  const browser = await launch()
  onTestFinished(() => browser.close())
  const page = await openTab(browser, server.url)
  await inspect(page, 'login-keystone')
  await logIn(page, 'web-only', 'wrong')
  await page.getByText('Keystone refused this login').waitFor()
  await logIn(page, 'web-only', password)
  await arrive(page, 'Networks')
  await page.getByRole('link', { name: 'front', exact: true }).waitFor()
  const { token } = JSON.parse(await page.evaluate('Object.values(sessionStorage)[0]'))
  await page.getByRole('button', { name: 'Log out' }).click()
  const validation = () => keystone.admin('GET', '/auth/tokens', undefined, { 'X-Subject-Token': token })
  await expect.poll(() => validation().catch(({ status }) => status), { timeout: 20_000 }).toBe(404)

  await page.getByLabel('Account at').selectOption('Berth')
  await logIn(page, 'admin', server.password)
  await follow(page, 'Networks')
  await page.getByRole('cell', { name: 'web', exact: true }).first().waitFor()
})

test("while Keystone is down its tokens get 503 once their verdict has run out, and Berth's own work", async () => {
  const { world, api } = await joined()
  const member = api.as(await ann.token())
  expect((await member.get(NETWORKS)).status).toBe(200)
  await keystone.outage(async () => {
    expect((await member.get(NETWORKS)).status).toBe(200)
    world.advance(SESSION_CACHE_MS)
    for (const caller of [member, api.as('any-token-at-all')]) {
      const { status, headers } = await caller.get(NETWORKS)
      expect([status, headers.get('Retry-After')]).toEqual([503, '1'])
    }
    expect((await api.admin.get(NETWORKS)).status).toBe(200)
  })
  expect((await member.get(NETWORKS)).status).toBe(200)

  await api.admin.put('/v1/config', { text: keystone.section().replace(keystone.password, 'wrong') })
  expect((await member.get(NETWORKS)).status).toBe(503)
})
