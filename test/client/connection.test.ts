import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ApiError, BerthClient, Connection, path } from '../../client/client.ts'
import { parseJson, toJson } from '../../contract/json.ts'
import { createKeystone } from '../functions/keystone/keystone.ts'
import { API_URL } from '../support/api.ts'

const ADMIN_LOGIN = { user: { name: 'admin' }, password: 'admin-password', project: { name: 'admin' } }
const reset = () => new TypeError('fetch failed', { cause: Object.assign(new Error('reset'), { code: 'ECONNRESET' }) })

/** A connection to a server that gives these answers in turn. */
function scripted(answers: (Response | Error)[], options = {}) {
  const urls: string[] = []
  const fetch = async (url: string) => {
    const answer = answers[urls.push(url) - 1]
    if (answer instanceof Error) throw answer
    return answer
  }
  return { urls, connection: new Connection({ url: API_URL, credentials: { token: 't' }, fetch, ...options }) }
}

test('it logs in once, and once more when the token has expired', async () => {
  const { world, api } = await createKeystone()
  const { identity } = new BerthClient({ url: `${API_URL}/identity/v3/`, credentials: ADMIN_LOGIN, fetch: api.fetch })
  world.logged.length = 0
  await Promise.all([identity.listHostCredentials(), identity.listHostCredentials()])
  world.advance(3600_000)
  await Promise.all([identity.listHostCredentials(), identity.listHostCredentials()])
  expect(world.logged.filter(({ fields }) => fields.method === 'POST')).toHaveLength(2)
  world.advance(3600_000)
  expect((await identity.whoami()).user.name).toBe('admin')
})

test('a refusal is an ApiError, in every dialect', async () => {
  const { api } = await createKeystone()
  const client = (password: string) =>
    new BerthClient({ url: API_URL, credentials: { ...ADMIN_LOGIN, password }, fetch: api.fetch })
  await expect(client('wrong').identity.whoami()).rejects.toMatchObject({
    status: 401,
    message: expect.stringContaining('password is wrong'),
  })
  await expect(client('admin-password').identity.deleteHostCredential('h1', 'x')).rejects.toMatchObject({
    status: 404,
    code: 'application_credential_not_found',
    requestId: expect.stringMatching(/^req-/),
  })
  const neutron = Response.json(
    { NeutronError: { type: 'PortNotFound', message: 'No port.', detail: '' } },
    { status: 404 },
  )
  await expect(scripted([neutron]).connection.request('GET', '/')).rejects.toMatchObject({
    code: 'PortNotFound',
    message: 'No port.',
  })
  const proxy = new Response('<html>', { status: 500 })
  await expect(scripted([proxy]).connection.request('GET', '/')).rejects.toThrow(ApiError)
})

test('it waits out a busy server, but not a long lock-out', async () => {
  const busy = (status: number, wait = '0') => new Response(null, { status, headers: { 'Retry-After': wait } })
  expect(await scripted([busy(503), busy(429), Response.json(1)]).connection.request('GET', '/')).toBe(1)
  await expect(scripted([busy(429, '300')]).connection.request('GET', '/')).rejects.toMatchObject({ status: 429 })
  await expect(scripted([busy(503), busy(503)], { retries: 1 }).connection.request('GET', '/')).rejects.toMatchObject({
    status: 503,
  })
})

test('a POST that may have been done is sent again only with an idempotency key', async () => {
  for (const doubt of [reset, () => new Response(null, { status: 504 })]) {
    const plain = scripted([doubt(), Response.json(1)])
    await expect(plain.connection.request('POST', '/')).rejects.toThrow()
    expect(plain.urls).toHaveLength(1)
    const headers = { 'Idempotency-Key': 'k' }
    expect(await scripted([doubt(), Response.json(1)]).connection.request('POST', '/', { headers })).toBe(1)
  }
})

test('a silent server times out, and a signal ends the wait', async () => {
  const fetch = (_, { signal }) =>
    new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
  await expect(scripted([], { fetch, timeoutMs: 10 }).connection.request('GET', '/')).rejects.toThrow(
    'no answer within',
  )
  const signal = AbortSignal.timeout(10)
  await expect(scripted([], { fetch }).connection.request('GET', '/', { signal })).rejects.toMatchObject({
    name: 'TimeoutError',
  })
})

test('values stay values in paths and queries', async () => {
  const { urls, connection } = scripted([new Response(null, { status: 204 })])
  await connection.request('GET', path`/v1/hosts/${'a/b?c'}`, { query: { id: ['1', '&'], gone: undefined } })
  expect(urls).toEqual([`${API_URL}/v1/hosts/a%2Fb%3Fc?id=1&id=%26`])
  expect(() => path`/v1/hosts/h1/credentials/${'..'}`).toThrow('cannot be a name')
})

test('JSON keeps every digit of a large count, and leaves text alone', () => {
  const document = fc.record({
    count: fc.bigInt({ min: 2n ** 53n, max: 2n ** 128n }),
    small: fc.integer(),
    text: fc.oneof(fc.string(), fc.constant('\\": 18446744073709551616')),
  })
  fc.assert(
    fc.property(document, (value) => void expect(parseJson(toJson(value))).toEqual(value)),
    { seed: 1 },
  )
  expect(toJson({ total: 2n ** 64n })).toBe('{"total":18446744073709551616}')
})
