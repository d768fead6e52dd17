import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const LONGEST_LIFE_MS = 30 * 60_000

const TARGETS = {
  dynamodb: 'DynamoDB_20120810',
  streams: 'DynamoDBStreams_20120810',
  events: 'AWSEvents',
  sqs: 'AmazonSQS',
}

const IN_TRANSACTION = {
  Put: 'PutItem',
  Update: 'UpdateItem',
  Delete: 'DeleteItem',
  ConditionCheck: 'ConditionCheckItem',
}

export type Moto = Awaited<ReturnType<typeof startMoto>>

/** A server on a free port of loopback. */
export async function listen(listener: RequestListener) {
  const server = createServer({ keepAliveTimeout: 120_000 }, listener)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { host: `127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}

/** The IAM actions that a request needs. A transaction needs those of its parts. */
function actionsOf(target: string, body: string) {
  const [service, operation] = target.split('.')
  if (service === TARGETS.events) return [`events:${operation}`]
  if (operation !== 'TransactWriteItems')
    return [`dynamodb:${operation === 'TransactGetItems' ? 'GetItem' : operation}`]
  return JSON.parse(body).TransactItems.map((item) => `dynamodb:${IN_TRANSACTION[Object.keys(item)[0]]}`)
}

/** moto's server. It loses updates under concurrency, so requests reach it one at a time. */
export async function startMoto() {
  const env = { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: 'true' }
  const child = spawn(tool('python3'), [fileURLToPath(new URL('moto_server.py', import.meta.url))], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: LONGEST_LIFE_MS,
  })
  const url = await new Promise<string>((resolve, reject) => {
    child.on('error', (cause) => reject(new Error('Python is missing. See docs/internals/testing.md.', { cause })))
    child.on('exit', (code) =>
      reject(new Error(`moto ended with ${code}. Is it installed? See docs/internals/testing.md.`)),
    )
    createInterface(child.stderr).on('line', (line) => {
      const [, announced] = /Running on (http:\/\/127\.0\.0\.1:\d+)/.exec(line) ?? []
      if (announced) resolve(announced)
    })
  })

  let last: Promise<unknown> = Promise.resolve()
  function send(headers: Record<string, string>, body: string, abandoned = () => false) {
    const answer = last.then(async () => {
      if (abandoned()) throw new Error('The caller has given up.')
      const response = await fetch(url, { method: 'POST', headers, body })
      return { status: response.status, text: await response.text() }
    })
    last = answer.catch(() => {})
    return answer
  }

  /** The actions that each access key has asked for. */
  const used = new Map<string, Set<string>>()
  const front = await listen(async (request, response) => {
    const body = await text(request)
    const { authorization, 'x-amz-target': target, 'content-type': type } = request.headers
    const [, key] = /Credential=([^/]+)/.exec(authorization)
    used.set(key, new Set([...(used.get(key) ?? []), ...actionsOf(target, body)]))
    const answer = await send(
      { authorization, 'x-amz-target': target, 'content-type': type },
      body,
      () => response.closed,
    ).catch(() => {})
    response.writeHead(answer?.status ?? 502, { 'content-type': type }).end(answer?.text)
  })

  return {
    url: `http://${front.host}`,
    used,
    /** An operator's call, in AWS's JSON protocol. */
    async call(service: keyof typeof TARGETS, operation: string, input: object) {
      const scope = `operator/20260101/us-east-1/${service === 'streams' ? 'dynamodb' : service}/aws4_request`
      const headers = {
        authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`,
        'x-amz-target': `${TARGETS[service]}.${operation}`,
        'content-type': `application/x-amz-json-${service === 'events' ? '1.1' : '1.0'}`,
      }
      const answer = await send(headers, JSON.stringify(input))
      if (answer.status !== 200) throw new Error(`${operation}: ${answer.text}`)
      return JSON.parse(answer.text || '{}')
    },
    stop() {
      front.close()
      child.kill()
    },
  }
}

/** A program in the folder that BERTH_TEST_TOOLS names, or else on the PATH. */
export function tool(name: string) {
  return process.env.BERTH_TEST_TOOLS ? `${process.env.BERTH_TEST_TOOLS}/${name}` : name
}
