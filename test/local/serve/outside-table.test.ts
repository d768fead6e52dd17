import { expect, onTestFinished, test, vi } from 'vitest'
import { BerthClient } from '../../../client/client.ts'
import { openEngine } from '../../../local/engine/engine.ts'
import { berth, createServer, scratchFolder } from '../../support/server.ts'
import { standInStreams } from '../stream/stand-in-streams.ts'

async function table() {
  const engine = await openEngine()
  onTestFinished(() => engine.close())
  return engine
}

function serveAt({ url }, ...more) {
  const args = ['--dynamodb-endpoint', url, '--table', 'shared', ...more]
  return createServer({ args, env: { BERTH_TOKEN_KEY: 'k'.repeat(32) } })
}

test('two servers share a table, and each change becomes one event whichever of them is up', async () => {
  const streams = await standInStreams(await table())
  const [one, two] = [await serveAt(streams), await serveAt(streams)]
  const other = new BerthClient({ url: two.url, credentials: { token: await one.client.connection.token() } })
  const reported = async () => {
    for await (const { events } of other.events.follow({})) {
      return events.filter(({ type }) => type === 'host.created').map(({ after }) => after.name)
    }
  }
  const eventually = (names) =>
    vi.waitFor(async () => expect((await reported()).sort()).toEqual(names), { timeout: 12_000, interval: 100 })

  await other.hosts.report('h1', {})
  await eventually(['h1'])
  await one.stop()
  await other.hosts.report('h2', {})
  await eventually(['h1', 'h2'])
})

test('an endpoint without streams is served, with a warning', async () => {
  const server = await serveAt(await (await table()).listen())
  await expect.poll(() => server.output()).toContain('no events are made')
  expect(await server.client.identity.listHostCredentials()).toEqual([])
})

test('a stream that is denied stops the start, unless it is left to another reader', async () => {
  const streams = await standInStreams(await table())
  streams.denied = true
  await expect(serveAt(streams)).rejects.toThrow(/stream cannot be read \(AccessDeniedException\).*--no-events/)
  streams.calls = 0
  const server = await serveAt(streams, '--no-events')
  await server.stop()
  expect([streams.calls, server.output()]).toEqual([0, expect.not.stringContaining('no events')])
})

test('the embedded table cannot go without events', async () => {
  const { code, stderr } = await berth(['serve', '--port', '0', '--data', scratchFolder(), '--no-events'])
  expect([code, stderr]).toEqual([1, expect.stringContaining('--no-events needs --dynamodb-endpoint')])
})
