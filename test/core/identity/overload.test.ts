import { scrypt } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { FAILURES_PER_SOURCE } from '../../../core/identity/attempts.ts'
import { provePassword } from '../../../core/identity/login.ts'
import { credentials } from '../../../core/identity/model.ts'
import { hashPassword } from '../../../core/identity/password.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { byCredential, byPassword, createKeystone, TOKENS, V3 } from '../../functions/keystone/keystone.ts'
import { openApi } from '../../support/api.ts'
import { ADMIN, member } from '../../support/world.ts'

// The real function at its lowest cost. Tests count its calls, and hold them up.
const gate = vi.hoisted(() => ({ open: Promise.resolve() }))
vi.mock('node:crypto', async (original) => {
  const real = await original<typeof import('node:crypto')>()
  const cheap = (text, salt, length, _, done) => gate.open.then(() => real.scrypt(text, salt, length, { N: 2 }, done))
  return { ...real, scrypt: vi.fn(cheap) }
})

/** No hash ends until the returned function is called. */
function holdHashes() {
  let release = () => {}
  gate.open = new Promise((resolve) => {
    release = resolve
  })
  onTestFinished(release)
  vi.mocked(scrypt).mockClear()
  return release
}

const hashed = () => vi.mocked(scrypt).mock.calls.map(([text]) => text)
const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n))
const outcome = (work: Promise<unknown>) =>
  work.then(
    () => 'in',
    (error) => error.code,
  )

/** `restart` gives an instance that remembers no password. */
async function given() {
  const keystone = await createKeystone()
  const { world, admin } = keystone
  const restart = () => {
    const { anonymous } = openApi(world, world.instance())
    return async (request: object) => (await anonymous.post(TOKENS, request)).status
  }
  const enrolHost = async (name: string) => {
    const { id, secret } = (await admin.post(`/v1/hosts/${name}/credentials`)).body.credential
    return { id, secret }
  }
  const prove = (password: string, { on = world.runtime, within = 20_000, name = 'admin' } = {}) => {
    const ctx = { ...world.as(ADMIN, on), deadline: on.clock.now() + within }
    return outcome(provePassword(ctx, { name }, password, '192.0.2.1'))
  }
  return { ...keystone, restart, enrolHost, prove }
}

test('300 agents that log in at once all get in, without a slow hash', async () => {
  const { restart, enrolHost } = await given()
  const agents = []
  for (let n = 0; n < 300; n++) agents.push(await enrolHost(`h${n}`))
  const logIn = restart()
  vi.mocked(scrypt).mockClear()
  const keepTrying = async (agent) => {
    const status = await logIn(byCredential(agent))
    return status === 503 ? setTimeout(1000, agent).then(keepTrying) : status
  }
  expect(new Set(await Promise.all(agents.map(keepTrying)))).toEqual(new Set([201]))
  expect(hashed()).toEqual([])
})

test('a chosen secret gets the slow hash, and a wrong secret costs one whether its credential exists or not', async () => {
  const { admin, restart, enrolHost } = await given()
  const { id } = await enrolHost('h1')
  vi.mocked(scrypt).mockClear()
  const chosen = { application_credential: { name: 'ci', secret: 'chosen' } }
  await admin.post(`${V3}/users/${admin.userId}/application_credentials`, chosen)
  expect(await restart()(byCredential({ id, secret: 'wrong' }))).toBe(401)
  expect(await restart()(byCredential({ id: 'none', secret: 'unknown' }))).toBe(401)
  expect(hashed()).toEqual(['chosen', 'wrong', 'unknown'])
})

test("a host's secret that is stored as a slow hash verifies, and needs that hash only once", async () => {
  const { world, restart, enrolHost } = await given()
  const { id, secret } = await enrolHost('h1')
  const secrets = { secretHash: await hashPassword(world.admin, secret) }
  await transact(world.admin, async (tx) => {
    const row = await credentials.require(tx.ctx, id)
    credentials.update(tx, row, { ...row.data, secrets })
  })
  vi.mocked(scrypt).mockClear()
  for (const _ of [1, 2]) expect(await restart()(byCredential({ id, secret }))).toBe(201)
  expect(hashed()).toEqual([secret])
  expect(await restart()(byCredential({ id, secret: 'wrong' }))).toBe(401)
})

test("one user's hashes do not keep another's login waiting", async () => {
  const { world, prove } = await given()
  const on = world.instance()
  const release = holdHashes()
  const flood = times(150, () => outcome(hashPassword(world.as(member('p1'), on), 'flood')))
  const login = prove('admin-password', { on })
  await setTimeout(200)
  release()
  expect(await login).toBe('in')
  await Promise.all(flood)
  expect(hashed().indexOf('admin-password')).toBeLessThan(3)
})

test('logins under made-up names do not keep a user waiting at their usual address', async () => {
  const { world, prove } = await given()
  await prove('admin-password')
  const on = world.instance()
  const release = holdHashes()
  const flood = times(120, (n) => prove('flood', { on, name: `nobody${n}` }))
  await Promise.race(flood)
  const login = prove('admin-password', { on })
  await setTimeout(200)
  release()
  expect(await login).toBe('in')
  await Promise.all(flood)
  expect(hashed().indexOf('admin-password')).toBeLessThan(3)
})

test('a login that cannot be checked by its deadline is turned away, right or wrong, and is no failure', async () => {
  const { world, prove } = await given()
  const release = holdHashes()
  const slow = hashPassword(world.as(member('p1')), 'slow')
  const answers = ['wrong', 'admin-password'].flatMap((password) =>
    times(FAILURES_PER_SOURCE, () => prove(password, { within: 50 })),
  )
  expect(new Set(await Promise.race([Promise.all(answers), setTimeout(3000, ['late'])]))).toEqual(
    new Set(['logins_waiting']),
  )
  release()
  await slow
  expect(await prove('admin-password')).toBe('in')
  expect(hashed()).toEqual(['slow'])
})

test('the right password of a disabled user is refused, and is no failure', async () => {
  const { admin, enrol, logIn } = await given()
  const path = `${V3}/users/${(await enrol('ann')).userId}`
  const status = async () => (await logIn(byPassword('ann', 'ann-password'))).status
  await admin.patch(path, { user: { enabled: false } })
  for (let n = 0; n < FAILURES_PER_SOURCE; n++) expect(await status()).toBe(401)
  await admin.patch(path, { user: { enabled: true } })
  expect(await status()).toBe(201)
})

test('guessing stays limited while the table takes no writes', async () => {
  const { world, prove } = await given()
  const { client, name } = world.runtime.table
  const full = Object.assign(new Error('The disk is full'), { code: 'ENOSPC' })
  const send = (command, ...rest) =>
    /Get|Query/.test(command.constructor.name) ? client.send(command, ...rest) : Promise.reject(full)
  const on = { ...world.instance(), table: { name, client: { send } } }
  expect(await prove('admin-password', { on, within: 20 })).toBe('in')
  for (let n = 0; n < FAILURES_PER_SOURCE; n++) await prove('wrong', { on, within: 20 })
  expect(await prove('admin-password', { on, within: 20 })).toBe('rate_limited')
})
