import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { scratchFolder } from '../../support/server.ts'
import { createWorld } from '../../support/world.ts'
import { addPort, at, documented, standInBus, takeRecords } from './fixtures.ts'

test('the deployed handlers put a change on the bus, in the form that the documented trigger takes', async () => {
  const [world, bus] = [await createWorld(), await standInBus()]
  const posted = []
  const webhook = createServer(async (request, response) => response.end(void posted.push(await json(request))))
  await new Promise((resolve) => webhook.listen(0, '127.0.0.1', resolve))
  const environment = {
    AWS_REGION: 'us-east-1',
    AWS_PROFILE: undefined,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL_DYNAMODB: (await world.engine.listen()).url,
    AWS_ENDPOINT_URL_EVENTBRIDGE: bus.url,
    BERTH_TABLE: 'berth',
    BERTH_EVENT_BUS: 'the-bus',
    WEBHOOK_URL: `http://127.0.0.1:${webhook.address().port}`,
  }
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value)
  const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true)
  onTestFinished(() => {
    stdout.mockRestore()
    vi.unstubAllEnvs()
    webhook.close()
  })

  await addPort(world.admin, { name: 'web-1', ...at('192.0.2.10') })
  const invocation = { awsRequestId: 'invocation-1' }
  await (await import('../../../functions/stream.ts')).handler({ Records: await takeRecords(world) }, invocation)
  await (await import('../../../functions/sweep.ts')).handler({}, invocation)
  const metrics = stdout.mock.calls.map(([line]) => JSON.parse(line)).filter((line) => line._aws)
  expect(metrics).toMatchObject([{ Events: 1, DeferredEvents: 0 }, { DeadLetters: 0 }, { FailedSweeps: 0 }])

  const [{ Source, DetailType, Detail, EventBusName }] = bus.entries
  expect(EventBusName).toBe('the-bus')
  expect(documented('sst.aws.Bus.subscribe')).toContain(`{ source: ['${Source}'], detailType: ['${DetailType}'] }`)
  const file = join(scratchFolder(), 'webhook.mjs')
  writeFileSync(file, documented('// webhook.mjs'))
  await (await import(file)).handler({ source: Source, 'detail-type': DetailType, detail: JSON.parse(Detail) })
  expect(posted).toEqual([{ name: 'web-1', addresses: ['192.0.2.10'] }])
}, 30_000)
