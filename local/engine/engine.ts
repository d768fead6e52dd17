/// <reference path="./dynalite.d.ts" />
import { setImmediate } from 'node:timers/promises'
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb'
import type { Changes } from './changes.ts'
import { type Call, type Database, openDatabase } from './database.ts'
import { directClient, type Reply } from './direct-client.ts'
import { isRefusal, serverError } from './errors.ts'
import { expire } from './expiry.ts'
import { type Faults, inject } from './faults.ts'
import { Meter, type ObservedCall } from './meter.ts'
import { perform } from './operations.ts'
import { parseBody, structure } from './requests.ts'
import { type Answer, inProcessClient, type Listener, listen } from './transport.ts'

export type { Change, Changes } from './changes.ts'
export { DataFolderLockedError } from './errors.ts'
export { type Fault, type Faults, randomFaults } from './faults.ts'
export type { ObservedCall } from './meter.ts'

export interface EngineOptions {
  /** The data folder, made if it is missing. Without one, everything is in memory. */
  path?: string
  /** Milliseconds since the epoch, for TTL, request tokens and stream records. */
  now?: () => number
  faults?: Faults
  /** Lets other work run. In memory the engine waits for nothing else. By default, one turn of the event loop. */
  pause?: () => Promise<void>
  /** The wait before the last item of a torn commit. By default, a pause. */
  straggle?: () => Promise<void>
  /** Keeps only the changes whose new image this accepts, as a filter on a Lambda trigger would. */
  streamed?: Database['streamed']
}

/** DynamoDB inside this process, as strict as the service. */
export interface Engine {
  /** The real SDK client, wired to this engine. It does not retry. */
  client(): DynamoDBClient
  /** The same calls and errors without the SDK's middleware, for items of strings and numbers. */
  directClient(): Pick<DynamoDBClient, 'send'>
  /** Answers one call of DynamoDB's JSON protocol. It rejects, with `ECONNRESET`, only when a fault loses the answer. */
  handle(operation: string, body: string): Promise<Answer>
  /** Serves the protocol over HTTP on loopback, by default on a free port. */
  listen(port?: number): Promise<Listener>
  readonly changes: Changes
  /** Deletes the items whose time to live has passed, and counts them. Also forgets old request tokens. */
  expire(): Promise<number>
  /** Reports every finished call until the returned function is called. */
  observe(listener: (call: ObservedCall) => void): () => void
  faults: Faults | undefined
  /** Stops listening, finishes the commits under way and frees the data folder. */
  close(): Promise<void>
}

/** Opens an engine. Throws `DataFolderLockedError` if another has the folder open. */
export async function openEngine(options: EngineOptions = {}): Promise<Engine> {
  const { path, now = Date.now, pause = () => setImmediate(), straggle = pause, streamed = () => true } = options
  const database = await openDatabase(path, { now, pause, straggle, streamed })
  const observers = new Set<(call: ObservedCall) => void>()
  const listeners: Listener[] = []
  let closing: Promise<void> | undefined

  async function reply(operation: string, body: string | object): Promise<Reply> {
    // Without this, a caller that retries at once would keep the write that it waits for from ever finishing.
    await database.pause()
    await database.journal.recover()
    const call: Call = { request: {}, meter: observers.size > 0 ? new Meter() : undefined }
    const { outcome, ...answer } = await replyOf(() => {
      if (closing) throw new Error('The engine is closed')
      call.request = typeof body === 'string' ? parseBody(body) : structure(body, 'The request')
      const fault = engine.faults?.({ operation, request: call.request })
      call.fault = fault && inject(fault)
      return perform(database, operation, call)
    })
    const lost = call.fault?.kind === 'lostAnswer'
    if (call.meter) {
      const { itemsRead, readUnits, writeUnits, partitionKeys } = call.meter
      const cost = { itemsRead, readUnits, writeUnits, partitionKeys: [...partitionKeys] }
      const observed = { operation, request: call.request, ...cost, outcome: lost ? 'lostAnswer' : outcome }
      for (const observer of observers) observer(observed)
    }
    if (lost) throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' })
    return answer
  }

  async function handle(operation: string, request: string): Promise<Answer> {
    const { status, body } = await reply(operation, request)
    return { status, body: JSON.stringify(body) }
  }

  const engine: Engine = {
    client: () => inProcessClient(handle),
    directClient: () => directClient(reply),
    handle,
    async listen(port = 0) {
      const listener = await listen(handle, port)
      listeners.push(listener)
      return listener
    },
    changes: database.changes,
    expire: () => expire(database),
    observe(listener) {
      observers.add(listener)
      return () => void observers.delete(listener)
    },
    faults: options.faults,
    close() {
      closing ??= shutDown(database, listeners)
      return closing
    },
  }
  return engine
}

async function replyOf(work: () => Promise<object>): Promise<Reply & { outcome: string }> {
  try {
    return { status: 200, body: await work(), outcome: 'ok' }
  } catch (error) {
    const { statusCode, body } = isRefusal(error)
      ? error
      : serverError(error instanceof Error ? error.message : `${error}`)
    return { status: statusCode, body, outcome: body.__type.replace(/.*#/, '') }
  }
}

async function shutDown({ journal, changes, storage }: Database, listeners: Listener[]): Promise<void> {
  await journal.close()
  await Promise.all(listeners.map((listener) => listener.close()))
  changes.close()
  await storage.close()
}
