import { expect, test } from 'vitest'
import { authenticate } from '../../../core/identity/sessions.ts'
import { TOKEN_KEY } from '../../support/api.ts'
import { byCredential, byToken, createKeystone, grant, V3 } from './keystone.ts'

const pathOf = (user) => `${V3}/users/${user.userId}/application_credentials`
const create = (user, fields: object) => user.post(pathOf(user), { application_credential: { name: 'ci', ...fields } })

test('a credential logs in by id or by name, with only its roles, and shows its secret once', async () => {
  const { world, admin, logIn } = await createKeystone()
  const { id, secret } = (await create(admin, { roles: [{ name: 'member' }] })).body.application_credential
  for (const named of [{ id }, { name: 'ci', user: { name: 'admin' } }]) {
    const { body } = await logIn(byCredential({ ...named, secret }))
    expect(body.token.roles.map((role) => role.name)).toEqual(['member', 'reader'])
  }
  expect((await logIn(byCredential({ id, secret: 'wrong' }))).status).toBe(401)
  const shown = [(await admin.get(pathOf(admin))).body, (await admin.get(`${pathOf(admin)}/${id}`)).body]
  expect(JSON.stringify(shown)).not.toContain('secret')
  expect(JSON.stringify(await world.rows())).not.toContain(secret)
  expect((await create(admin, {})).status).toBe(409)
})

test('a restricted credential cannot make or delete credentials, nor can a token made from it', async () => {
  const { admin, logIn } = await createKeystone()
  const { id, secret } = (await create(admin, {})).body.application_credential
  const direct = await logIn(byCredential({ id, secret }))
  for (const restricted of [direct, await logIn(byToken(direct.token, 'admin'))]) {
    expect((await create(restricted, { name: 'copy' })).status).toBe(403)
    expect((await restricted.delete(`${pathOf(admin)}/${id}`)).status).toBe(403)
    expect((await restricted.post('/v1/hosts/h1/credentials')).body.code).toBe('restricted_credential')
  }
})

test('a credential never leads to another project or a higher role', async () => {
  const { admin, enrol, logIn } = await createKeystone()
  const ann = await enrol('ann')
  await admin.put(grant(admin.projectId, ann.userId, 'admin'))
  const { id, secret } = (await create(ann, { unrestricted: true, roles: [{ name: 'reader' }] })).body
    .application_credential
  const reader = await logIn(byCredential({ id, secret }))
  expect((await logIn(byCredential({ id, secret }, { project: { name: 'admin' } }))).status).toBe(401)
  expect((await logIn(byToken(reader.token, 'admin'))).status).toBe(401)
  expect((await create(reader, { name: 'more', roles: [{ name: 'member' }] })).status).toBe(400)
  expect((await create(reader, { name: 'same' })).body.application_credential.roles).toMatchObject([{ name: 'reader' }])
  expect((await admin.post(pathOf(ann), { application_credential: { name: 'theirs' } })).status).toBe(403)
})

test('a credential and its tokens end at its expiry', async () => {
  const { world, admin, logIn, works } = await createKeystone()
  const expires_at = new Date(Date.now() + 600_000).toISOString().slice(0, 19)
  const { id, secret, ...shown } = (await create(admin, { expires_at })).body.application_credential
  expect(shown.expires_at).toBe(`${expires_at}.000000`)
  const { token } = await logIn(byCredential({ id, secret }))
  expect(await works(token)).toBe(true)
  world.advance(600_000)
  expect(await works(token)).toBe(false)
  expect((await logIn(byCredential({ id, secret }))).status).toBe(401)
})

test('what a credential cannot honour is refused', async () => {
  const { admin } = await createKeystone()
  const unfit = [
    { expires_at: '2001-01-01T00:00:00Z' },
    { expires_at: '2999-02-30' },
    { access_rules: [{ path: '/' }] },
  ]
  for (const fields of unfit) expect((await create(admin, fields)).status).toBe(400)
})

test("a host's credential is that host's agent and no more, and outlasts the admin who made it", async () => {
  const { world, admin, enrol, logIn, works } = await createKeystone()
  const ann = await enrol('ann', 'admin')
  const { id, secret } = (await ann.post('/v1/hosts/h1/credentials')).body.credential
  await admin.delete(`${V3}/users/${ann.userId}`)
  const agent = await logIn(byCredential({ id, secret }))
  const { caller } = await authenticate(world.admin, TOKEN_KEY, { token: agent.token })
  expect(caller).toMatchObject({ roles: ['agent'], host: 'h1', projectId: '' })
  expect((await agent.post('/v1/hosts/h1/credentials')).status).toBe(403)
  expect((await agent.get('/v1/host-credentials')).status).toBe(403)
  expect((await create(agent, {})).status).toBe(403)
  expect((await logIn(byToken(agent.token, 'admin'))).status).toBe(401)
  expect((await admin.get('/v1/host-credentials')).body.credentials).toMatchObject([{ id, host: 'h1' }])
  expect((await admin.delete(`/v1/hosts/h2/credentials/${id}`)).status).toBe(404)
  expect((await admin.delete(`/v1/hosts/h1/credentials/${id}`)).status).toBe(204)
  expect(await works(agent.token)).toBe(false)
})
