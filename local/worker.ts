import { setTimeout } from 'node:timers/promises'
import type { DynamoDBRecord } from 'aws-lambda'
import { createContext, type Runtime, SYSTEM } from '../core/platform/context.ts'
import { PAUSED_CACHE_MS } from '../core/platform/store/mode.ts'
import { isPaused, Paused } from '../core/platform/store/write-gate.ts'
import { endLeases, runSweeps } from '../core/platform/tasks/sweeper.ts'
import { createWorker, tasksIn, type WorkerOptions } from '../functions/events/worker.ts'
import type { Engine } from './engine/engine.ts'
import type { Stream } from './stream/shards.ts'
import { TaskRunner } from './worker-tasks.ts'

export interface LocalWorker {
  /** Finishes the batch and the tasks under way, and starts no more. Call it before closing the engine. */
  stop(): Promise<void>
}

export interface LocalWorkerOptions extends WorkerOptions {
  readonly sweepEveryMs?: number
  /** Takes the place of the engine's change log. */
  readonly stream?: Stream
}

/** As many as the stream function gets at once. */
const BATCH = 500
/** The wait after a batch that was not full, in which the next one gathers. */
const GATHER_MS = 100
const CONSUMER_WAIT_MS = 500
const SWEEP_EVERY_MS = 15_000
const AFTER_FAILURE_MS = 1000
/** The change log announces new tasks. An outside stream does so only to its reader, so there they are looked for. */
const LOOK_EVERY_MS = { announced: 15_000, unannounced: 500 }

/**
 * Does in this process what the stream and sweep functions do on AWS. With neither an engine nor a stream, tasks and
 * sweeps still run, and events are left to whatever else reads the table's stream.
 */
export function startWorker(
  runtime: Runtime,
  engine: Engine | undefined,
  options: LocalWorkerOptions = {},
): LocalWorker {
  const worker = createWorker(runtime, { patienceMs: CONSUMER_WAIT_MS, ...options })
  const stopping = new AbortController()
  const { signal } = stopping
  const tasks = new TaskRunner(runtime, worker.domains, LOOK_EVERY_MS[engine ? 'announced' : 'unannounced'])

  /** Repeats a step until the worker stops. The step says how long to wait before the next. */
  async function repeat(name: string, step: () => Promise<number>): Promise<void> {
    while (!signal.aborted) {
      const wait = await unlessPaused(step).catch((error: unknown) => {
        if (error instanceof Paused) return PAUSED_CACHE_MS
        runtime.log.error({ err: error }, `${name} failed, and will be tried again`)
        return AFTER_FAILURE_MS
      })
      await setTimeout(wait, undefined, { signal }).catch(() => {})
    }
  }

  async function unlessPaused(step: () => Promise<number>): Promise<number> {
    return (await isPaused(createContext(runtime, SYSTEM))) ? PAUSED_CACHE_MS : step()
  }

  async function handle(records: DynamoDBRecord[]): Promise<void> {
    tasks.announce(tasksIn(records))
    await worker.handle(records)
  }

  async function follow(stream: Stream): Promise<void> {
    // Loaded late, so that a server with an embedded table starts without the streams SDK.
    const { StreamReader } = await import('./stream/reader.ts')
    const reader = new StreamReader(runtime, stream, BATCH, handle)
    await repeat('reading the stream', () => reader.round())
    await reader.resign().catch((err: unknown) => runtime.log.warn({ err }, 'the lease on the stream must run out'))
  }

  let inherited = engine !== undefined
  const loops = [
    repeat('running tasks', async () => {
      if (inherited) await endLeases(runtime)
      inherited = false
      await tasks.turn(signal)
      return 0
    }),
    repeat('sweeping', async () => {
      await runSweeps(runtime, worker.domains)
      await engine?.expire()
      return options.sweepEveryMs ?? SWEEP_EVERY_MS
    }),
  ]
  if (engine) loops.push(repeat('reading the change log', () => nextBatch(engine, handle, signal)))
  else if (options.stream) loops.push(follow(options.stream))

  return {
    async stop() {
      stopping.abort()
      await Promise.all(loops)
      await tasks.finished()
    },
  }
}

/** The checkpoint moves only after the batch is handled, so a crash repeats changes and never loses one. */
async function nextBatch(
  { changes }: Engine,
  handle: (records: DynamoDBRecord[]) => Promise<void>,
  signal: AbortSignal,
): Promise<number> {
  await changes.wait(changes.checkpoint(), signal)
  const batch = await changes.read(changes.checkpoint(), BATCH)
  const last = batch.at(-1)
  if (!last) return 0
  await handle(batch.map(({ record }) => record))
  await changes.advance(last.sequence)
  return batch.length < BATCH ? GATHER_MS : 0
}
