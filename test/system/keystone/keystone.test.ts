import { afterAll, beforeAll, expect, test } from 'vitest'
import { type Server, startServer } from '../../support/server.ts'
import { type KeystonePeer, startKeystone } from './peer.ts'

let keystone: KeystonePeer
let server: Server

beforeAll(async () => {
  keystone = await startKeystone()
  server = await startServer({ config: keystone.section() })
  await keystone.endpoint('network', `${server.url}/network`)
})

afterAll(() => Promise.all([server?.stop(), keystone?.stop()]))

test("a member's token makes a network in Keystone's project", async () => {
  const ann = await keystone.user('ann', 'web', ['member'])
  const headers = { 'X-Auth-Token': await ann.token() }
  const made = await fetch(`${server.url}/network/v2.0/networks`, { method: 'POST', headers, body: '{"network":{}}' })
  expect(await made.json()).toMatchObject({ network: { project_id: ann.projectId } })
})
