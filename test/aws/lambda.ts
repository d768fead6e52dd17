import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { LONGEST_LIFE_MS, listen, tool } from './moto.ts'

const RUNTIME = fileURLToPath(new URL('../../.sst/platform/dist/nodejs-runtime/index.js', import.meta.url))

/** SST's runtime ends when it has waited a minute for an event. */
const LONGEST_IDLE_MS = 45_000

interface Deployed {
  folder: string
  handler: string
  timeoutMs: number
  env: Record<string, string>
}

/** One process of SST's Node runtime, with its own server of Lambda's runtime API. */
async function startSandbox({ folder, handler, timeoutMs, env }: Deployed, output: string[]) {
  const expecting = () => {
    const slot = {}
    return Object.assign(slot, { promise: new Promise((resolve) => Object.assign(slot, { resolve })) })
  }
  let [asking, outcome] = [expecting(), expecting()]
  const api = await listen(async (request, response) => {
    if (request.url.endsWith('/next')) return asking.resolve(response)
    const body = await json(request).catch(() => null)
    outcome.resolve(request.url.endsWith('/error') ? new Error(JSON.stringify(body)) : body)
    response.writeHead(202).end()
  })
  const child = spawn(tool('node'), [RUNTIME, join(folder, handler)], {
    cwd: folder,
    env: { ...env, PATH: process.env.PATH, AWS_LAMBDA_RUNTIME_API: api.host },
    timeout: LONGEST_LIFE_MS,
  })
  for (const stream of [child.stdout, child.stderr]) createInterface(stream).on('line', (line) => output.push(line))
  const ended = once(child, 'close').then(() => new Error(`${handler} ended or timed out: ${output.slice(-5)}`))
  ended.finally(api.close)

  async function orFail(promise: Promise<unknown>) {
    const result = await Promise.race([promise, outcome.promise, ended])
    if (result instanceof Error) throw result
    return result
  }

  return {
    stop: () => child.kill(),
    async invoke(event: object) {
      const next = await orFail(asking.promise)
      asking = expecting()
      const timer = setTimeout(() => child.kill(), timeoutMs)
      next.setHeader('lambda-runtime-aws-request-id', randomUUID())
      next.setHeader('lambda-runtime-deadline-ms', Date.now() + timeoutMs)
      next.end(JSON.stringify(event))
      try {
        return await orFail(outcome.promise)
      } finally {
        clearTimeout(timer)
        outcome = expecting()
      }
    },
  }
}

/** A function. As on Lambda, a sandbox takes one event at a time, and another starts when all are busy. */
export function createFunction(deployed: Deployed, output: string[]) {
  const [all, idle] = [[], []]
  return {
    async invoke(event: object) {
      const warm = idle.pop()
      const usable = warm && Date.now() - warm.since < LONGEST_IDLE_MS
      const sandbox = usable ? warm.sandbox : await startSandbox(deployed, output)
      if (!usable) all.push(sandbox)
      const answer = await sandbox.invoke(event)
      idle.push({ sandbox, since: Date.now() })
      return answer
    },
    stop() {
      for (const sandbox of all) sandbox.stop()
    },
  }
}
