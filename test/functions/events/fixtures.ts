import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { EventBridgeClient } from '@aws-sdk/client-eventbridge'
import { onTestFinished } from 'vitest'
import { type Port, ports } from '../../../core/network/model.ts'
import type { Context } from '../../../core/platform/context.ts'
import { newResource } from '../../../core/platform/store/resource.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { eventBridge } from '../../../functions/events/bus.ts'
import { openApi } from '../../support/api.ts'
import { ADMIN, type World } from '../../support/world.ts'

export const at = (...addresses: string[]) => ({ fixedIps: addresses.map((address) => ({ subnetId: 's1', address })) })

/** Stores a port alone: the stream needs no network behind it. */
export async function addPort(ctx: Context, fields: Partial<Port> = {}) {
  const port = {
    ...newResource(ctx, ctx.random.uuid()),
    ...{ projectId: ctx.caller.projectId, name: '', description: '', tags: [], networkId: 'n1' },
    ...{ mac: 'fa:16:3e:00:00:01', fixedIps: [], allocation: 'immediate', adminStateUp: true },
    ...{ deviceId: '', deviceOwner: '', host: '', boundSegmentId: null, vnicType: 'normal', profile: {} },
    ...{ vifType: 'ovs', plugged: false, downReason: null, inactiveBindings: [] },
    ...{ dhcpOptions: [], addressPairs: [] },
    ...fields,
  } as Port
  return (await transact(ctx, (tx) => ports.insert(tx, port))).data
}

export function editPort(ctx: Context, id: string, fields: Partial<Port>) {
  return transact(ctx, async (tx) => {
    const row = await ports.require(ctx, id)
    return ports.update(tx, row, { ...row.data, ...fields }).data
  })
}

export function dropPort(ctx: Context, id: string) {
  return transact(ctx, async (tx) => ports.remove(tx, await ports.require(ctx, id)))
}

/** The records that the stream has not yet been asked for. */
export async function takeRecords({ engine: { changes } }: World) {
  const batch = await changes.read(changes.checkpoint(), 1e6)
  await changes.advance(batch.at(-1)?.sequence ?? 0)
  return batch.map(({ record }) => record)
}

/** The rest of a caller's feed, through the API. */
export async function feedOf(world: World, caller = ADMIN, query = {}) {
  const client = await openApi(world).client(caller)
  const events = []
  for await (const page of client.events.follow(query)) {
    events.push(...page.events)
    if (!page.more) return { events, next: page.next }
  }
}

/** EventBridge's PutEvents on loopback, behind the real client. `refuses` fails single entries; `down`, whole calls. */
export async function standInBus() {
  const bus = { entries: [], calls: 0, down: false, refuses: (_event) => false }
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray())
    const { Entries } = JSON.parse(body.toString())
    const answer = (status, value) =>
      response.writeHead(status, { 'Content-Type': 'application/x-amz-json-1.1' }).end(JSON.stringify(value))
    bus.calls++
    if (bus.down) return answer(500, { __type: 'InternalException', message: 'down' })
    const bytes = Entries.reduce((sum, entry) => sum + Buffer.byteLength(entry.Detail + entry.DetailType) + 20, 0)
    if (request.headers['x-amz-target'] !== 'AWSEvents.PutEvents' || Entries.length > 10 || bytes > 256 * 1024) {
      return answer(400, { __type: 'ValidationException', message: 'over the limits' })
    }
    const results = Entries.map((entry) => {
      if (bus.refuses(JSON.parse(entry.Detail))) return { ErrorCode: 'InternalFailure', ErrorMessage: 'Try again.' }
      return { EventId: `bus-${bus.entries.push(entry)}` }
    })
    answer(200, { Entries: results, FailedEntryCount: results.filter((result) => result.ErrorCode).length })
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const url = `http://127.0.0.1:${server.address().port}`
  const client = new EventBridgeClient({
    endpoint: url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
    maxAttempts: 1,
  })
  onTestFinished(() => {
    client.destroy()
    server.close()
  })
  const events = () => bus.entries.map((entry) => JSON.parse(entry.Detail))
  return Object.assign(bus, { url, consumer: eventBridge(client, 'berth-bus'), events })
}

/** The example in docs/how-to/react-to-events.md that begins so. */
export function documented(beginning: string) {
  const page = readFileSync(new URL('../../../docs/how-to/react-to-events.md', import.meta.url), 'utf8')
  return page.split(/^```\w*\n/m).find((block) => block.startsWith(beginning))
}
