import { expect, test } from 'vitest'
import { projects } from '../../../core/identity/model.ts'
import { ports } from '../../../core/network/model.ts'
import { DELIVER } from '../../../core/platform/events/deliveries.ts'
import { quotaId, quotas } from '../../../core/platform/quota/model.ts'
import { chunks } from '../../../core/platform/store/read.ts'
import { newResource } from '../../../core/platform/store/resource.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { taskKey } from '../../../core/platform/tasks/task.ts'
import { vnics } from '../../../core/services/model.ts'
import { AnswerTooLarge } from '../../../functions/http/answer-size.ts'
import { answerList } from '../../../functions/neutron/lists.ts'
import { listRoute } from '../../../functions/services/route.ts'
import { writeXml } from '../../../functions/services/xml.ts'
import { openSite } from '../../core/services/site.ts'
import { openApi } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'

const LAMBDA_ANSWER = 6 * 2 ** 20

/** Each of these takes seven bytes in Lambda's answer. */
const heavy = (length: number) => '\x01'.repeat(length)
const numbered = (count: number) => Array.from({ length: count }, (_, n) => String(n).padStart(4, '0'))

/** Follows a list to its end. No page may be too large, and there must be several. */
async function walk(api, first: string, read) {
  const ids = []
  let pages = 0
  for (let url = first; url; pages++) {
    const { status, text, body } = await api.admin.get(url)
    expect(status).toBe(200)
    expect(Buffer.byteLength(JSON.stringify(text))).toBeLessThan(LAMBDA_ANSWER)
    const [items, next] = read(body)
    ids.push(...items.map(({ id }) => id))
    url = next
  }
  expect(pages).toBeGreaterThan(1)
  return ids
}

async function store(world, ids: string[], write) {
  for (const batch of chunks(ids, 20)) {
    await transact(world.admin, (tx) => {
      for (const id of batch) write(tx, id)
    })
  }
}

test("a list of Keystone's that one answer cannot hold is marked, and links to the rest", async () => {
  const world = await createWorld()
  const ids = numbered(50)
  const fields = { description: heavy(4096), enabled: true, tags: numbered(80).map((n) => n + heavy(251)) }
  await store(world, ids, (tx, id) => projects.insert(tx, { ...newResource(tx.ctx, id), name: id, ...fields }))
  const api = openApi(world)
  const listed = await walk(api, '/identity/v3/projects?enabled=true', ({ projects, links, truncated }) => {
    expect(truncated).toBe(links.next ? true : undefined)
    return [projects, links.next]
  })
  expect(listed.filter((id) => id.length === 4).sort()).toEqual(ids)
  expect((await api.admin.get('/identity/v3/projects?marker=gone')).status).toBe(400)
})

test('tasks and dead letters with long errors come in pages that Lambda can send', async () => {
  const world = await createWorld()
  const ids = numbered(460)
  const task = {
    type: DELIVER,
    subject: 's',
    input: { consumer: 'feed' },
    state: 'failed',
    attempts: 8,
    dueAt: 0,
    createdAt: 0,
  }
  const actor = { userId: 'u', projectId: 'p', requestId: 'r' }
  await store(world, ids, (tx, id) => tx.create(taskKey(id, undefined), { ...task, id, actor, lastError: heavy(2000) }))
  for (const path of ['/v1/tasks', '/v1/dead-letters']) {
    const read = ({ next, ...list }) => [Object.values(list)[0], next && `${path}?after=${next}`]
    expect(await walk(openApi(world), path, read)).toEqual(ids)
  }
})

test("a page of a network service's list fits in an answer, also as XML", async () => {
  const addresses = Array.from({ length: 1024 }, (_, n) => `1.1.${n >> 8}.${n & 255}`)
  async function* listed() {
    for (const id of numbered(500)) yield { id, addresses }
  }
  const page = await listRoute('ports', listed, (items) => items).handle({}, { query: {} })
  expect(page.next).toBe(page.ports.at(-1).id)
  expect(Buffer.byteLength(JSON.stringify(writeXml(page)))).toBeLessThan(LAMBDA_ANSWER)
})

test('quotas that one answer cannot hold link to the rest', async () => {
  const world = await createWorld()
  const ids = numbered(1700).map((n) => n + heavy(251))
  await store(world, ids, (tx, projectId) =>
    quotas.insert(tx, { ...newResource(tx.ctx, quotaId(projectId)), projectId, limits: { port: 1 } }),
  )
  const listed = await walk(openApi(world), '/network/v2.0/quotas', (body) => [
    body.quotas.map(({ project_id }) => ({ id: project_id })),
    body.quotas_links.find(({ rel }) => rel === 'next')?.href,
  ])
  expect(listed.sort()).toEqual(ids)
})

test('VNICs with many address pairs come in pages that Lambda can send', async () => {
  const { world, api, project } = await openSite()
  const own = await project('aa', 'flat')
  const model = await own.vnics.create({ network_id: await own.addNetwork() })
  const [vnic, port] = [await vnics.require(world.admin, model.id), await ports.require(world.admin, model.port_id)]
  const addressPairs = numbered(256).map((n) => ({
    mac: port.data.mac,
    address: `2001:db8:1111:2222:3333:4444:5555:${n}`,
  }))
  const ids = numbered(280)
  await store(world, ids, (tx, id) => {
    tx.create(ports.key(id), { ...port.data, id, addressPairs })
    vnics.insert(tx, { ...vnic.data, id, mac: '', host: 'h1', plug: { ...vnic.data.plug, portId: id } })
  })
  const path = '/v1/hosts/h1/plumbing'
  expect(await walk(api, path, ({ segments, next }) => [segments[0].vnics, next && `${path}?after=${next}`])).toEqual(
    ids,
  )
})

test('any other answer that Lambda could not send is an error that says so, and whether a write was made', async () => {
  const handle = async (_kit, { query }) => ({ text: '"'.repeat(Number(query.quotes)) })
  const routes = ['GET', 'POST'].map((method) => ({ method, path: '/text', role: 'admin', handle }))
  const wordy = {
    plugin: 'network-service',
    name: 'wordy',
    summary: '',
    routes,
    agent: { requiresFileInjection: false },
  }
  const { api, world } = await openSite({ modules: [wordy] })
  const { admin } = api
  const [fits, over] = [1_560_000, 1_580_000].map((quotes) => `/services/v1/wordy/text?quotes=${quotes}`)
  expect((await admin.get(fits)).status).toBe(200)
  const error = (way: string) => ({
    error: {
      status: 500,
      code: 'answer_too_large',
      message: expect.stringMatching(`take 6320.* at most 6280000. ${way}`),
    },
  })
  expect((await admin.get(over)).body).toMatchObject(error('Ask for less'))
  expect((await admin.post(over)).body).toMatchObject(error('The request was carried out'))
  const asXml = await admin.get('/services/v1/wordy/text?quotes=3200000', { Accept: 'application/xml' })
  expect([asXml.status, asXml.text.slice(0, 200)]).toEqual([500, expect.stringContaining('answer_too_large')])
  const fields = { id: { stored: 'id' }, text: { show: () => heavy(900_000) } }
  const call = { ctx: world.admin, url: () => new URL('http://berth.test/things') }
  await expect(answerList(call, { collection: 'things', fields, list: () => [{ id: 'a' }] })).rejects.toThrow(
    AnswerTooLarge,
  )
})
