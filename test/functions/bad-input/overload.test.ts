import { afterAll, expect, test } from 'vitest'
import { ADMIN } from '../../support/world.ts'
import { openDeployment } from '../access/deployment.ts'
import { PRIVATE } from '../access/population.ts'
import { ROWS } from '../access/table.ts'
import { messageOf } from './error-forms.ts'

const site = await openDeployment()
afterAll(() => site.world.close())

const DIALECTS = ['/identity/', '/network/', '/share/', '/services/', '/v1/']

/** Every write is refused, in one of the ways in which DynamoDB says that it is busy. */
const WEATHER = ['throttle', 'throttledItem', 'conflict', 'serverError']

async function during(faults, row) {
  await site.reset()
  const request = await site.prepare(row)
  const mark = await site.mark()
  site.world.engine.faults = faults
  try {
    return { ...(await site.send(ADMIN, request)), mark }
  } finally {
    site.world.engine.faults = undefined
  }
}

function expectBusy(path: string, answer, status = 503) {
  expect(answer.status, `${path}: ${answer.text}`).toBe(status)
  expect(Number(answer.headers.get('Retry-After'))).toBeGreaterThan(0)
  expect(messageOf(path, answer)).toMatch(/Try again/)
}

test.each(DIALECTS)('%s answers 503 with Retry-After while the table throttles every call', async (dialect) => {
  const row = ROWS.find(
    ({ path, policy }) => path.startsWith(dialect) && policy.member === 'sees' && policy.admin === 'served',
  )
  expectBusy(row.path, await during(() => 'throttle', row))
})

test.each(DIALECTS)('%s answers 503, and changes nothing, while no write gets through', async (dialect) => {
  const creates = ROWS.filter(({ method, path, body, status, policy }) => {
    const plain = !status && policy.admin === 'served' && !/action|tokens|check/.test(path)
    return method === 'POST' && body && path.startsWith(dialect) && plain
  })
  const oneOfEach = [...new Map(creates.map((row) => [row.path.split('/').at(-1), row])).values()]
  for (const [n, row] of oneOfEach.entries()) {
    const fault = WEATHER[n % WEATHER.length]
    const answer = await during(({ operation }) => (operation === 'TransactWriteItems' ? fault : undefined), row)
    // Some of these have nothing to write.
    if (answer.status >= 300) expectBusy(row.path, answer)
    expect(await site.changed(answer.mark)).toEqual([])
  }
  expect(oneOfEach.length).toBeGreaterThan(2)
})

test('the tenth failed login is answered, and the next must wait, even with the right password', async () => {
  await site.reset()
  const path = '/identity/v3/auth/tokens'
  const logIn = (password) =>
    site.api.anonymous.post(path, {
      auth: { identity: { methods: ['password'], password: { user: { name: PRIVATE, password } } } },
    })
  for (let failure = 1; failure <= 10; failure++) expect((await logIn('wrong')).status).toBe(401)
  expectBusy(path, await logIn(PRIVATE), 429)
})

test.each(DIALECTS)('%s answers a write with 503 and Retry-After while a backup has paused writes', async (dialect) => {
  await site.reset()
  await site.must(ADMIN, 'PUT /v1/pauses/a-pause-of-this-test')
  const row = ROWS.find(({ method, path, body, policy }) => {
    const writes = method === 'POST' && body && !/check|tokens|v1\/snapshots/.test(path)
    return writes && path.startsWith(dialect) && policy.nobody === 401
  })
  const answer = await site.send(ADMIN, await site.prepare(row))
  expect([answer.status, Number(answer.headers.get('Retry-After')) > 0]).toEqual([503, true])
  expect(messageOf(row.path, answer)).toMatch('backup')
})
