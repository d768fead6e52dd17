import { once } from 'node:events'
import { request } from 'node:http'
import { serve } from '@hono/node-server'
import { expect, onTestFinished, test } from 'vitest'
import { Connection, path as pathOf } from '../../../client/connection.ts'
import { behindGateway } from '../../../functions/http/gateway.ts'
import { ADMIN } from '../../support/world.ts'
import { ALICE, createCloud, VERSION } from '../manila/cloud.ts'
import { type AtQuestionMark, gatewayEvent } from './gateway.ts'

const AWKWARD = [
  ...['#x', 'ticket#42', '100%', '%23', '%2F', '%252F', 'a b', ' a ', 'a+b', 'zoë', '東京🚢', 'a\tb', 'a;b=c&d:e@f'],
  ...['k8s.io/cluster', '/', '/a', 'a/', 'a//b', 'a/tags/b', '../', '../..', 'a/../b', '%2e%2e', '...'],
  ...['\\', '..\\..', 'a.json', '.json'],
]

async function deployment(atQuestionMark?: AtQuestionMark) {
  const cloud = await createCloud()
  const { api } = cloud
  const headers = {
    'x-auth-token': await api.token({ ...ADMIN, projectId: ALICE }),
    'content-type': 'application/json',
    [VERSION]: '2.72',
  }
  const handler = behindGateway(api.app)
  async function lambda(method: string, target: string, body?: object, extra = {}) {
    const event = gatewayEvent(
      { method, target, headers: { ...headers, ...extra }, body: JSON.stringify(body) },
      atQuestionMark,
    )
    const answer = await handler(event)
    return { status: answer.statusCode, text: answer.body }
  }
  const made = await api.admin.post('/network/v2.0/networks', { network: { name: 'n' } })
  const network = `/network/v2.0/networks/${made.body.network.id}`
  return {
    ...cloud,
    headers,
    handler,
    lambda,
    network,
    setTags: (...tags: string[]) => api.admin.put(`${network}/tags`, { tags }),
    tags: async () => (await api.admin.get(`${network}/tags`)).body.tags?.sort(),
  }
}

/** The paths of a share's metadata, an access rule's, and a type's extra specs, each with the key of its body. */
async function keyedPaths({ share, alice }) {
  const { id, share_type } = await share()
  const rule = await alice.create(`/shares/${id}/action`, 'allow_access', { access_type: 'ip', access_to: '10.0.0.1' })
  return [
    [`/share/v2/shares/${id}/metadata`, 'POST', 'metadata'],
    [`/share/v2/${ALICE}/shares/${id}/metadata`, 'POST', 'metadata'],
    [`/share/v2/share-access-rules/${rule.id}/metadata`, 'PUT', 'metadata'],
    [`/share/v2/types/${share_type}/extra_specs`, 'POST', 'extra_specs'],
  ]
}

test('a tag in a path means behind the gateway what it means locally', async () => {
  const { api, lambda, network, setTags, tags } = await deployment()
  await setTags('kept')
  for (const tag of AWKWARD) {
    const path = `${network}/tags/${encodeURIComponent(tag)}`
    for (const send of [api.admin.request, lambda]) {
      expect((await send('PUT', path)).status, tag).toBe(201)
      expect(await tags()).toEqual([tag, 'kept'].sort())
      expect((await send('GET', path)).status, tag).toBe(204)
      expect((await send('DELETE', path)).status, tag).toBe(204)
      expect(await tags()).toEqual(['kept'])
    }
  }
})

test('so does the key of metadata or of an extra spec', async () => {
  const site = await deployment()
  for (const [path, method, wrapper] of await keyedPaths(site)) {
    const keys = wrapper === 'metadata' ? AWKWARD : ['zoë', 'a:b', 'a.json', '...']
    const set = (values) => site.lambda(method, path, { [wrapper]: values })
    expect((await set({ kept: '1', ...Object.fromEntries(keys.map((key) => [key, '1'])) })).status).toBe(200)
    for (const key of keys) {
      const target = `${path}/${encodeURIComponent(key)}`
      expect((await site.lambda('DELETE', target)).status, target).toBeLessThan(300)
      expect((await site.lambda('DELETE', target)).status, target).toBe(404)
    }
    expect((await site.lambda('DELETE', `${path}/kept`)).status).toBeLessThan(300)
  }
})

test('an id is decoded once in every dialect', async () => {
  const { api, lambda } = await deployment()
  const collections = [
    '/identity/v3/projects',
    '/network/v2.0/ports',
    '/share/v2/shares',
    '/services/v1/flat/networks',
    '/v1/tasks',
  ]
  const withoutRequestId = ({ status, text }) => [status, text.replace(/req-[\w-]+/, '')]
  for (const collection of collections) {
    for (const id of ['#x', 'a#b', '%41', '100%', 'a b', 'zoë', 'a\\b', 'a.json']) {
      const path = `${collection}/${encodeURIComponent(id)}`
      expect(withoutRequestId(await lambda('GET', path))).toEqual(withoutRequestId(await api.admin.get(path)))
    }
  }
})

test.each(['cuts', 'keeps', 'starts the query'] as const)(
  'a gateway that %s at a decoded ? deletes no other tag',
  async (atQuestionMark) => {
    const { lambda, network, setTags, tags } = await deployment(atQuestionMark)
    const all = ['?x', 'a', 'a?b']
    for (const tag of ['?x', 'a?b']) {
      await setTags(...all)
      const { status } = await lambda('DELETE', `${network}/tags/${encodeURIComponent(tag)}`)
      const done = atQuestionMark === 'keeps'
      expect([status, await tags()]).toEqual(done ? [204, all.filter((each) => each !== tag)] : [400, all])
    }
  },
)

test('a name that the gateway may have cut is refused, and gets through in the header', async () => {
  const site = await deployment()
  const { lambda, network, setTags, tags } = site
  const exactly = (method: string, path: string) => lambda(method, path, undefined, { 'x-berth-path': path })
  await setTags('a')
  for (const tag of ['a%3Fb', '%3Fx']) await exactly('PUT', `${network}/tags/${tag}`)
  expect(await tags()).toEqual(['?x', 'a', 'a?b'])
  expect((await lambda('GET', `${network}/tags/a%3Fb`)).text).toContain('X-Berth-Path')
  for (const tag of ['a', '%3Fx']) await exactly('DELETE', `${network}/tags/${tag}`)
  for (const other of [network, `${network}/tags/a%3F/../..`, `${network}/tags/a?b`]) {
    expect((await lambda('DELETE', `${network}/tags/a`, undefined, { 'x-berth-path': other })).status).toBe(400)
  }
  expect(await tags()).toEqual(['a?b'])

  for (const [path, method, wrapper] of (await keyedPaths(site)).slice(0, -1)) {
    await lambda(method, path, { [wrapper]: { a: '1', 'a?b': '2' } })
    if (!path.includes('rules')) expect((await lambda('GET', `${path}/a%3Fb`)).status).toBe(400)
    expect((await lambda('DELETE', `${path}/a%3Fb`)).status).toBe(400)
    expect((await exactly('DELETE', `${path}/a%3Fb`)).status).toBeLessThan(300)
    expect((await lambda('DELETE', `${path}/a`)).status).toBeLessThan(300)
  }
})

test("no name turns one route into another for Berth's own client", async () => {
  const { handler, headers } = await deployment()
  const url = 'https://api.example.com/mapped'
  async function fetch(target: string, { method, body, headers: sent }) {
    const request = { method, body, target: target.slice(url.length), headers: Object.fromEntries(sent) }
    const answer = await handler(gatewayEvent(request))
    return new Response(answer.body || null, { status: answer.statusCode })
  }
  const connection = new Connection({ url, credentials: { token: headers['x-auth-token'] }, fetch })
  const names = ['h1', 'h1?x', 'h1/segments', 'rack/../h1']
  for (const name of names) await connection.request('PUT', pathOf`/v1/hosts/${name}`, { body: { host: {} } })
  for (const name of names) {
    expect(await connection.request('GET', pathOf`/v1/hosts/${name}`)).toMatchObject({ host: { name } })
  }
})

test('a path that would lead to another resource is refused in the words of its dialect', async () => {
  const { lambda, network, setTags, tags } = await deployment()
  await setTags('kept')
  for (const rest of ['/tags/%2E%2E', '/tags/%2E', '/tags/%FF', '%2F', '%2Fx%2F..', '%2F%2Ftags']) {
    const { status, text } = await lambda('DELETE', network + rest)
    expect([status, Object.keys(JSON.parse(text))], rest).toEqual([400, ['NeutronError']])
  }
  expect(await tags()).toEqual(['kept'])
  expect((await lambda('GET', '/network/v2.0/networks/')).status).toBe(200)
})

test('the local server refuses dot segments and bare backslashes too', async () => {
  const { api, headers, network, setTags, tags } = await deployment()
  await setTags('kept')
  const server = serve({ fetch: api.app.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false })
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  for (const tag of ['%2E%2E', '..', '.', '%2e', 'a\\..\\..', '\\']) {
    const options = { port: server.address().port, method: 'DELETE', path: `${network}/tags/${tag}`, headers }
    const [answer] = await once(request({ host: '127.0.0.1', agent: false, ...options }).end(), 'response')
    expect(answer.resume().statusCode, tag).toBe(400)
  }
  expect(await tags()).toEqual(['kept'])
})

test("a function URL's path is still escaped, and is not escaped again", async () => {
  const { handler, headers, network, tags } = await deployment()
  const event = gatewayEvent({ method: 'PUT', target: '/', headers })
  event.requestContext.domainName = 'abc.lambda-url.us-east-1.on.aws'
  await handler({ ...event, rawPath: `${network}/tags/a%3Fb%23` })
  expect(await tags()).toEqual(['a?b#'])
})
