import { buffer } from 'node:stream/consumers'
import { gatewayEvent } from '../functions/lambda/gateway.ts'
import type { synthesize } from '../infra/synthesize.ts'
import { createFunction } from './lambda.ts'
import { listen, type Moto } from './moto.ts'
import { openMapping } from './stream.ts'

type Stack = Awaited<ReturnType<typeof synthesize>>

export type Stage = Awaited<ReturnType<typeof startStage>>

/** A part of each function's name in the stack. */
export const FUNCTIONS = { api: 'ApiRoute', events: 'SubscriberEvents', tasks: 'SubscriberTasks', sweep: 'Sweep' }

export const named = (stack: Stack, type: string, part: string) =>
  stack.all(type).find(({ name }) => name.includes(part))

/** Makes the stack's table and bus, and answers the table's name and a queue that gets all of the bus's events. */
export async function provision(moto: Moto, stack: Stack) {
  const { name, attributes, hashKey, rangeKey, billingMode, streamViewType } = stack.all('Table')[0].inputs
  await moto.call('dynamodb', 'CreateTable', {
    TableName: name,
    AttributeDefinitions: attributes.map((each) => ({ AttributeName: each.name, AttributeType: each.type })),
    KeySchema: [
      { AttributeName: hashKey, KeyType: 'HASH' },
      { AttributeName: rangeKey, KeyType: 'RANGE' },
    ],
    BillingMode: billingMode,
    StreamSpecification: { StreamEnabled: true, StreamViewType: streamViewType },
  })
  const EventBusName = stack.all('EventBus')[0].inputs.name
  await moto.call('events', 'CreateEventBus', { Name: EventBusName })
  const { QueueUrl } = await moto.call('sqs', 'CreateQueue', { QueueName: 'listener' })
  await moto.call('events', 'PutRule', { Name: 'all', EventBusName, EventPattern: '{"source": ["berth"]}' })
  const Targets = [{ Id: 'listener', Arn: 'arn:aws:sqs:us-east-1:123456789012:listener' }]
  await moto.call('events', 'PutTargets', { Rule: 'all', EventBusName, Targets })
  // moto loads the code for a delivery on first use, which takes longer than a function waits.
  await moto.call('events', 'PutEvents', {
    Entries: [{ EventBusName, Source: 'berth', DetailType: 'start', Detail: '{}' }],
  })
  return { table: name, queue: QueueUrl }
}

/** The stack's four functions on a table, behind a gateway that maps the API below `/berth`. */
export async function startStage(moto: Moto, stack: Stack, table: string, output: string[]) {
  const gateway = await listen(async (request, response) => {
    if (!/^\/berth\//.test(request.url)) return response.writeHead(404).end('{"message":"Not Found"}')
    const { method, headers } = request
    const event = gatewayEvent({
      method,
      headers,
      target: request.url.slice('/berth'.length),
      body: await buffer(request),
    })
    const answer = await functions.api
      .invoke(event)
      .catch((error) => ({ statusCode: 500, body: JSON.stringify({ message: String(error) }) }))
    response.writeHead(answer.statusCode, answer.headers)
    response.end(Buffer.from(answer.body, answer.isBase64Encoded ? 'base64' : 'utf8'))
  })

  function deploy(key: string, part: string) {
    const { handler, timeout, environment } = named(stack, 'Function', part).inputs
    const env = {
      ...environment.variables,
      BERTH_TABLE: table,
      AWS_ENDPOINT_URL: moto.url,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: key,
      AWS_SECRET_ACCESS_KEY: 'none',
      AWS_EC2_METADATA_DISABLED: 'true',
    }
    const folder = stack.builds.find(({ functionID }) => functionID.includes(part)).out
    return createFunction({ folder, handler, timeoutMs: timeout * 1000, env }, output)
  }
  const functions = Object.fromEntries(Object.entries(FUNCTIONS).map(([key, part]) => [key, deploy(key, part)]))

  const { Table } = await moto.call('dynamodb', 'DescribeTable', { TableName: table })
  const mapping = (key: string) =>
    openMapping(
      moto,
      Table.LatestStreamArn,
      named(stack, 'EventSourceMapping', FUNCTIONS[key]).inputs,
      functions[key].invoke,
    )
  const [events, tasks] = [await mapping('events'), await mapping('tasks')]

  return {
    url: `http://${gateway.host}/berth`,
    sweep: () => functions.sweep.invoke({}),
    /** Delivers the stream until it is quiet. */
    async drain({ loseTasks = false } = {}) {
      let read: number
      do read = (await events.poll()) + (await tasks.poll({ lose: loseTasks }))
      while (read > 0)
    },
    stop() {
      gateway.close()
      for (const each of Object.values(functions)) each.stop()
    },
  }
}
