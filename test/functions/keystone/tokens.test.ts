import { describe, expect, test } from 'vitest'
import { SESSION_CACHE_MS } from '../../../core/identity/settings.ts'
import { readToken, signToken } from '../../../core/identity/token.ts'
import { openApi, TOKEN_KEY } from '../../support/api.ts'
import { byCredential, byPassword, byToken, createKeystone, grant, TOKENS, V3 } from './keystone.ts'

test('discovery needs no token, and everything else does', async () => {
  const { api } = await createKeystone()
  const root = await api.anonymous.get('/identity/')
  expect(root.status).toBe(300)
  expect(root.body.versions.values).toEqual([(await api.anonymous.get(`${V3}/`)).body.version])
  for (const path of ['projects', 'users', 'roles', 'domains', 'endpoints', 'auth/catalog', 'auth/tokens']) {
    expect((await api.anonymous.get(`${V3}/${path}`)).body.error).toMatchObject({ code: 401, title: 'Unauthorized' })
  }
})

test('a login answers the roles and the catalog', async () => {
  const { admin } = await createKeystone()
  const { token } = admin.body
  expect(admin.status).toBe(201)
  expect(token.roles.map((role) => role.name)).toEqual(['admin', 'member', 'reader'])
  expect(Date.parse(token.expires_at) - Date.parse(token.issued_at)).toBe(3600_000)
  expect(Object.fromEntries(token.catalog.map(({ type, endpoints }) => [type, endpoints[0].url]))).toEqual({
    identity: 'http://berth.test/identity/v3',
    network: 'http://berth.test/network',
    sharev2: 'http://berth.test/share/v2',
    'shared-file-system': 'http://berth.test/share/v2',
  })
  expect((await admin.get(TOKENS, { 'X-Subject-Token': admin.token })).body).toEqual(admin.body)
})

test('a token that is altered, or signed with another key, is refused', async () => {
  const { admin, enrol, works } = await createKeystone()
  const { token } = await enrol('ann')
  const [prefix, header, claims, signature] = token.split('.')
  const headed = (fields) => Buffer.from(JSON.stringify(fields)).toString('base64url')
  const forged = [
    [prefix, header, admin.token.split('.')[2], signature].join('.'),
    [prefix, headed({ alg: 'none' }), claims, ''].join('.'),
    [prefix, headed({ alg: 'RS256' }), claims, signature].join('.'),
    [prefix, headed({ alg: 'HS256', crit: ['b64'], b64: false }), claims, signature].join('.'),
    [prefix, headed({ alg: 'HS256', crit: 7 }), claims, signature].join('.'),
    [prefix, headed(null), claims, signature].join('.'),
    [prefix, header, 'é', signature].join('.'),
    [prefix, header, claims, 'é'].join('.'),
    [header, claims, signature].join('.'),
    await signToken('another key', await readToken(TOKEN_KEY, token)),
    token.slice(0, -1),
    token.slice(0, token.lastIndexOf('.') + 1),
    'berth1.é',
  ]
  for (const one of forged) expect(await works(one)).toBe(false)
  expect(await works(token)).toBe(true)
})

test('a token expires, and one made from it lasts no longer', async () => {
  const { world, logIn, works } = await createKeystone()
  await world.configure({ identity: { token_lifetime_seconds: '600' } })
  const first = await logIn(byPassword('admin', 'admin-password', 'admin'))
  world.advance(590_000)
  const second = await logIn(byToken(first.token, 'admin'))
  expect(second.body.token.expires_at).toBe(first.body.token.expires_at)
  expect(await works(second.token)).toBe(true)
  world.advance(10_000)
  expect([await works(first.token), await works(second.token)]).toEqual([false, false])
  expect((await logIn(byToken(first.token, 'admin'))).status).toBe(401)
})

test('an unscoped token finds its projects and is exchanged, but does nothing else', async () => {
  const { enrol, logIn, works } = await createKeystone()
  await enrol('ann')
  const unscoped = await logIn(byPassword('ANN', 'ann-password'))
  expect(unscoped.body.token).not.toHaveProperty('catalog')
  expect(await works(unscoped.token)).toBe(false)
  expect((await unscoped.get(`${V3}/auth/projects`)).body.projects).toMatchObject([{ name: 'ann' }])
  expect((await logIn(byToken(unscoped.token, 'admin'))).status).toBe(401)
  const scoped = await logIn(byToken(unscoped.token, 'ann'))
  expect(await works(scoped.token)).toBe(true)
  await unscoped.delete(TOKENS, { 'X-Subject-Token': unscoped.token })
  expect(await works(scoped.token)).toBe(false)
})

test("a login with no scope is for the user's default project", async () => {
  const { admin, logIn } = await createKeystone()
  expect((await logIn(byPassword('admin', 'admin-password'))).projectId).toBe(admin.projectId)
})

test("only an admin checks or revokes another user's token", async () => {
  const { admin, enrol } = await createKeystone()
  const ann = await enrol('ann')
  expect((await ann.delete(TOKENS, { 'X-Subject-Token': admin.token })).status).toBe(403)
  expect((await ann.get(TOKENS, { 'X-Subject-Token': admin.token })).status).toBe(403)
  expect((await admin.delete(TOKENS, { 'X-Subject-Token': ann.token })).status).toBe(204)
  expect((await admin.get(TOKENS, { 'X-Subject-Token': ann.token })).status).toBe(404)
})

test('a token costs one call to the table, however many requests carry it', async () => {
  const { world, admin, works } = await createKeystone()
  const calls: string[] = []
  world.engine.observe(({ operation }) => calls.push(operation))
  await Promise.all(Array.from({ length: 20 }, () => works(admin.token)))
  await works(admin.token)
  await works('berth1.not.signed')
  expect(calls).toEqual(['BatchGetItem'])
})

describe('a token stops working, here at once and elsewhere within a minute, when', () => {
  const losses = {
    'its user is deleted': (admin, ann) => admin.delete(`${V3}/users/${ann.userId}`),
    'its user is disabled, even if enabled again': async (admin, ann) => {
      await admin.patch(`${V3}/users/${ann.userId}`, { user: { enabled: false } })
      await admin.patch(`${V3}/users/${ann.userId}`, { user: { enabled: true } })
    },
    'the password is changed': (admin, ann) => admin.patch(`${V3}/users/${ann.userId}`, { user: { password: 'new' } }),
    'its project is deleted': (admin, ann) => admin.delete(`${V3}/projects/${ann.projectId}`),
    'its project is disabled': (admin, ann) =>
      admin.patch(`${V3}/projects/${ann.projectId}`, { project: { enabled: false } }),
    'its role is removed': (admin, ann) => admin.delete(grant(ann.projectId, ann.userId, 'member')),
    'its credential is deleted': (_, ann, id) => ann.delete(`${V3}/users/${ann.userId}/application_credentials/${id}`),
    'it is revoked': (admin, _ann, _id, token) => admin.delete(TOKENS, { 'X-Subject-Token': token }),
  }
  test.each(Object.entries(losses))('%s', async (_, lose) => {
    const { world, admin, enrol, logIn, works } = await createKeystone()
    const ann = await enrol('ann')
    const made = await ann.post(`${V3}/users/${ann.userId}/application_credentials`, {
      application_credential: { name: 'ci' },
    })
    const { id, secret } = made.body.application_credential
    const { token } = await logIn(byCredential({ id, secret }))
    const elsewhere = openApi(world, world.instance())
    expect([await works(token), await works(token, elsewhere)]).toEqual([true, true])
    await lose(admin, ann, id, token)
    expect(await works(token)).toBe(false)
    world.advance(SESSION_CACHE_MS)
    expect(await works(token, elsewhere)).toBe(false)
    expect(SESSION_CACHE_MS).toBeLessThan(60_000)
  })
})

test.each([
  [{}, 400, 'Missing field auth.'],
  [{ auth: { identity: { methods: ['password'] } } }, 400, 'Missing field auth.identity.password.'],
  [{ auth: { identity: { methods: ['totp'] } } }, 400, 'auth.identity.methods.0'],
  [{ auth: { identity: { methods: ['password'], password: { user: { password: 'x' } } } } }, 400, 'id or a name'],
  [
    { auth: { ...byPassword('admin', 'admin-password').auth, scope: { system: { all: true } } } },
    401,
    'Log in to a project',
  ],
  [byPassword('admin', 'admin-password', 'nowhere'), 401, 'no role in project nowhere'],
])('a login of %j is refused with %i', async (request, code, message) => {
  const { logIn } = await createKeystone()
  expect((await logIn(request)).body.error).toMatchObject({ code, message: expect.stringContaining(message) })
})
