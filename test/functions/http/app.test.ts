import { expect, test } from 'vitest'
import { nativeRoutes } from '../../../contract/native/routes.ts'
import { parseSignature } from '../../../contract/route.ts'
import { createApp } from '../../../functions/app.ts'
import { DEEPEST_JSON, LARGEST_BODY } from '../../../functions/http/body.ts'
import { agent, openApi, TOKEN_KEY } from '../../support/api.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'

const PROJECTS = '/identity/v3/projects'

test('health needs no token, and every native route does', async () => {
  const api = openApi(await createWorld())
  expect((await api.anonymous.get('/healthz')).status).toBe(200)
  for (const { method, path } of Object.keys(nativeRoutes).map(parseSignature)) {
    const refused = await api.anonymous.request(method, `/v1${path}`)
    expect(refused.body).toMatchObject({ status: 401, code: 'token_missing' })
    expect(refused.headers.get('Content-Type')).toBe('application/problem+json')
    expect(refused.headers.get('WWW-Authenticate')).toBe('Keystone uri="http://berth.test/identity/v3"')
  }
  for (const caller of [api.admin, api.as(member('p1')), api.as(agent('h1'))]) {
    expect((await caller.get('/v1/nothing')).body).toMatchObject({ status: 404, code: 'route_not_found' })
  }
})

test('a request has an id, and one line in the log that holds no query', async () => {
  const world = await createWorld()
  const { headers } = await openApi(world).admin.get(`${PROJECTS}?name=private`)
  const fields = { method: 'GET', path: PROJECTS, status: 200, userId: ADMIN.userId, projectId: ADMIN.projectId }
  const requestId = headers.get('X-OpenStack-Request-ID')
  expect(world.logged).toEqual([
    { level: 'info', message: 'request', fields: { ...fields, requestId, ms: expect.any(Number) } },
  ])
})

test('a fault is logged, and the caller is told only where to look', async () => {
  const world = await createWorld()
  const api = openApi(world, { ...world.runtime, table: { ...world.runtime.table, name: 'missing' } })
  const { body } = await api.admin.get('/v1/nothing')
  expect(body).toMatchObject({ status: 500, code: 'internal', detail: expect.stringContaining(body.request_id) })
  expect(world.logged[0]).toMatchObject({
    level: 'error',
    fields: { requestId: body.request_id, err: { name: 'ResourceNotFoundException' } },
  })
})

test("a busy table is a 503 with Retry-After, within Lambda's remaining time", async () => {
  const world = await createWorld()
  const api = openApi(world)
  const headers = { 'X-Auth-Token': await api.token(ADMIN) }
  world.engine.faults = () => ({ kind: 'throttle' })
  const answer = await api.app.request(
    PROJECTS,
    { headers },
    { lambdaContext: { getRemainingTimeInMillis: () => 3000 } },
  )
  expect([answer.status, answer.headers.get('Retry-After')]).toEqual([503, '1'])
  world.engine.faults = undefined
  expect((await api.admin.get(PROJECTS)).status).toBe(200)
})

test.each([
  ['nothing', '', 400, 'needs a JSON body'],
  ['broken JSON', '{"password": hunter2}', 400, 'not valid JSON'],
  ['a list', '[]', 400, 'Missing field project'],
  ['null', 'null', 400, 'must be Object'],
  ['deep nesting', '['.repeat(100_000), 400, `deeper than ${DEEPEST_JSON}`],
  ['Latin-1', Buffer.from('{"project": {"name": "café"}}', 'latin1'), 400, 'not valid UTF-8'],
  ['too much', ' '.repeat(LARGEST_BODY + 1), 413, 'larger than 4 MiB'],
])('a body of %s is refused', async (_, body, code, cause) => {
  const api = openApi(await createWorld())
  const answer = await api.fetch(PROJECTS, {
    method: 'POST',
    body,
    headers: { 'X-Auth-Token': await api.token(ADMIN) },
  })
  const { error } = await answer.json()
  expect(error).toMatchObject({ code, message: expect.stringContaining(cause) })
  expect(error.message).not.toContain('hunter2')
})

test('brackets in text are not nesting, and a byte order mark is skipped', async () => {
  const name = `\\"${'['.repeat(100)}`
  const { body } = await openApi(await createWorld()).admin.post(
    PROJECTS,
    `\ufeff${JSON.stringify({ project: { name } })}`,
  )
  expect(body.project.name).toBe(name)
})

test('an idempotency key belongs to one project, route and body', async () => {
  const api = openApi(await createWorld())
  const key = { 'Idempotency-Key': 'k' }
  const create = (name: string, caller = ADMIN) => api.as(caller, key).post(PROJECTS, { project: { name } })
  const first = await create('a')
  expect((await create('a')).body).toEqual(first.body)
  expect((await create('b')).body.error.message).toContain('another body')
  expect((await create('b', { ...ADMIN, userId: 'other', projectId: 'other' })).status).toBe(201)
  expect((await api.admin.post('/identity/v3/users', { user: { name: 'a' } }, key)).status).toBe(201)
  expect((await api.admin.post(PROJECTS, {}, { 'Idempotency-Key': 'k'.repeat(256) })).text).toContain('1 to 255')
})

test('links follow the public URL, and a short token key is refused', async () => {
  const { runtime } = await createWorld()
  const app = createApp(runtime, { tokenKey: TOKEN_KEY, publicUrl: 'https://example.com/berth' })
  expect(await (await app.request('/identity/v3')).text()).toContain('"https://example.com/berth/identity/v3/"')
  expect(() => createApp(runtime, { tokenKey: 'short' })).toThrow('at least 32 characters')
})
