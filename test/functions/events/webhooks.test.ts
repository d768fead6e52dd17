import { createHmac } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { createNetwork, updateNetwork } from '../../../core/network/networks.ts'
import { LATER_MS } from '../../../core/platform/tasks/task.ts'
import { openApi } from '../../support/api.ts'
import { settle, sweep } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'

async function open(types = ['network.*']) {
  const world = await createWorld()
  const client = await openApi(world).client()
  const receiver = { status: 204, takesMs: 0, requests: [] }
  const server = createServer(async (request, response) => {
    receiver.requests.push({ headers: request.headers, body: await text(request), status: receiver.status })
    world.advance(receiver.takesMs)
    response.writeHead(receiver.status).end()
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const hook = await client.webhooks.create({
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    types,
  })
  const taken = () =>
    receiver.requests.flatMap(({ body, status }) =>
      status < 300 ? JSON.parse(body).events.map(({ after }) => after.name) : [],
    )
  async function network(name: string) {
    const made = await createNetwork(world.admin, { name })
    await settle(world)
    return made.network
  }
  return { world, client, receiver, hook, taken, network }
}

test('a webhook gets the types that it wants, signed with a secret that is shown once', async () => {
  const { world, client, receiver, hook, taken, network } = await open(['network.updated'])
  await updateNetwork(world.admin, (await network('made')).id, { name: 'renamed' })
  await settle(world)
  expect(taken()).toEqual(['renamed'])
  const [{ headers, body }] = receiver.requests
  const key = Buffer.from(hook.secret.replace('whsec_', ''), 'base64')
  const signed = createHmac('sha256', key).update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`)
  expect(headers['webhook-signature']).toBe(`v1,${signed.digest('base64')}`)
  expect(JSON.stringify([await client.webhooks.list(), await client.events.page()])).not.toContain(hook.secret.slice(6))
})

test('events wait through an outage and while it is off, and then come in order', async () => {
  const { world, client, receiver, hook, taken, network } = await open()
  receiver.status = 503
  for (const name of ['one', 'two']) await network(name)
  expect((await client.status.get()).concerns).toMatchObject([
    { kind: 'webhook', message: 'The receiver answered 503.' },
  ])
  receiver.status = 200
  await client.webhooks.update(hook.id, { enabled: false })
  await network('three')
  await settle(world, { retries: true })
  expect(taken()).toEqual([])
  await client.webhooks.update(hook.id, { enabled: true })
  await settle(world)
  expect(taken()).toEqual(['one', 'two', 'three'])
  expect(await client.webhooks.get(hook.id)).toMatchObject({ last_error: null, delivered_at: expect.any(String) })
})

test('events that keep failing become a dead letter, which can be replayed', async () => {
  const { world, client, receiver, taken, network } = await open()
  receiver.status = 400
  await network('refused')
  await settle(world, { retries: true })
  expect(receiver.requests).toHaveLength(8)
  const [letter] = await client.events.deadLetters()
  expect((await client.events.deadLetter(letter.id)).events).toMatchObject([{ type: 'network.created' }])
  receiver.status = 200
  await network('later')
  await client.events.replay(letter.id)
  await settle(world)
  expect([taken(), await client.events.deadLetters()]).toEqual([['later', 'refused'], []])
})

test('a slow receiver keeps one task, which is never due at once, until it is quick again', async () => {
  const { world, client, receiver, taken, network } = await open()
  receiver.takesMs = 3000
  for (const name of ['one', 'two', 'three']) await network(name)
  expect(taken()).toEqual(['one'])
  expect((await client.events.page({ type: 'network.created' })).events).toHaveLength(3)
  expect(await client.tasks.list()).toMatchObject([{ type: 'webhook.send', state: 'waiting' }])
  receiver.takesMs = 0
  world.advance(LATER_MS)
  await settle(world)
  expect([taken(), await client.tasks.list()]).toEqual([['one', 'two', 'three'], []])
})

test('a deleted webhook leaves nothing', async () => {
  const { world, client, hook, network } = await open()
  await network('one')
  await client.webhooks.delete(hook.id)
  await sweep(world)
  expect((await world.rows()).filter(({ pk }) => pk.startsWith('webhook'))).toEqual([])
})

test.each(['ftp://example.org', 'https://user:secret@example.org', 'http://169.254.0.1/', 'example.org'])(
  '%s is no receiver',
  async (url) => {
    const client = await openApi(await createWorld()).client()
    await expect(client.webhooks.create({ url, enabled: false })).rejects.toThrow('must be an http or https URL')
  },
)
