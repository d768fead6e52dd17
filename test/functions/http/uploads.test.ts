import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { openApi } from '../../support/api.ts'
import { createWorld, member } from '../../support/world.ts'

const KIB = 1024
const LOGIN = '/identity/v3/auth/tokens'
const NETWORKS = '/network/v2.0/networks'

/** Sends `bytes` of a body when asked for them, and then nothing until `finish`. */
function upload(api, path: string, bytes: number, { headers = {}, env = {}, method = 'POST' } = {}) {
  const state = { asked: false, status: 0, finish: (_rest: string) => {} }
  const pull = (controller) => {
    if (state.asked) return
    state.asked = true
    controller.enqueue(Buffer.alloc(bytes, ' '))
    state.finish = (rest) => {
      controller.enqueue(Buffer.from(rest))
      controller.close()
    }
  }
  const body = new ReadableStream({ pull }, { highWaterMark: 0 })
  const answer = api.app.request(path, { method, body, headers, duplex: 'half' }, env).then((response) => {
    state.status = response.status
    return response
  })
  return Object.assign(state, { answer })
}

const soon = (answer) => Promise.race([answer, setTimeout(3000, { status: 'no answer' })])

test.each([NETWORKS, '/share/v2/shares', '/services/v1/vlan/networks', '/v1/config', '/identity/v3/users'])(
  'no body is read for %s before the token is checked',
  async (path) => {
    const api = openApi(await createWorld())
    const sent = upload(api, path, KIB, { headers: { 'X-Auth-Token': 'wrong', 'Idempotency-Key': 'k' } })
    expect([(await sent.answer).status, sent.asked]).toEqual([401, false])
  },
)

test.each([LOGIN, '/identity/v3/users/u/password'])('%s needs no token, and takes only 64 KiB', async (path) => {
  const api = openApi(await createWorld())
  const declared = upload(api, path, KIB, { headers: { 'Content-Length': String(64 * KIB + 1) } })
  expect([(await soon(declared.answer)).status, declared.asked]).toEqual([413, false])
  expect(await (await upload(api, path, 64 * KIB + 1).answer).text()).toContain('larger than 64 KiB')
  expect((await api.anonymous.post(path, '{}'.padEnd(64 * KIB))).status).toBe(400)
})

test('an upload that stalls is ended at the deadline, with its connection', async () => {
  const env = { lambdaContext: { getRemainingTimeInMillis: () => 3050 } }
  const answer = await soon(upload(openApi(await createWorld()), LOGIN, KIB, { env }).answer)
  expect([answer.status, answer.headers?.get('Connection')]).toEqual([400, 'close'])
})

test('stalled uploads hold at most 32 MiB, and whoever holds the most gives way', async () => {
  const api = openApi(await createWorld())
  const as = async (project: string) => ({ headers: { 'X-Auth-Token': await api.token(member(project)) } })
  const [slow, greedy] = [await as('p1'), await as('p2')]
  const patient = upload(api, NETWORKS, 1024 * KIB, slow)
  await expect.poll(() => patient.asked).toBe(true)
  const flood = Array.from({ length: 20 }, () => upload(api, NETWORKS, 3072 * KIB, greedy))
  await expect.poll(() => flood.filter(({ status }) => status === 503).length, { timeout: 3000 }).toBe(10)
  expect((await api.anonymous.post(LOGIN, {})).status).toBe(400)
  for (const sent of [patient, ...flood]) sent.finish('{"network": {}}')
  expect((await patient.answer).status).toBe(201)
  await Promise.all(flood.map(({ answer }) => answer))
})
