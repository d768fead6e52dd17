import { createContext, SYSTEM } from '../../core/platform/context.ts'
import { migrationTask } from '../../core/platform/tasks/migrations.ts'
import { ownTasks } from '../../core/platform/tasks/queue.ts'
import { runDue, runSweeps } from '../../core/platform/tasks/sweeper.ts'
import { createWorker, type WorkerOptions } from '../../functions/events/worker.ts'
import type { World } from './world.ts'

const BATCH = 1000
const MOST_ROUNDS = 500

export interface SettleOptions extends WorkerOptions {
  /** Also puts the clock forward through delays, back-offs and leases, until every task is done or has failed. */
  retries?: boolean
}

/** Drives the stream handler from the engine's change log, and runs due tasks, until neither has anything left. */
export async function settle(world: World, options: SettleOptions = {}) {
  const { runtime, engine } = world
  const worker = createWorker(runtime, options)
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const batch = await engine.changes.read(engine.changes.checkpoint(), BATCH)
    const last = batch.at(-1)
    if (last) {
      await worker.handle(batch.map(({ record }) => record))
      await engine.changes.advance(last.sequence)
      continue
    }
    const tasks = (await ownTasks(createContext(runtime, SYSTEM))).filter((task) => task.state !== 'failed')
    if ((await runDue(runtime, worker.domains, tasks)) > 0) continue
    if (!options.retries || tasks.length === 0) return
    world.advance(Math.max(0, Math.min(...tasks.map((task) => task.dueAt)) - runtime.clock.now()))
  }
  throw new Error(`The world is still changing after ${MOST_ROUNDS} rounds: a task or a reaction keeps itself going.`)
}

/** Runs every domain's sweeps once, as the scheduler does each minute, and settles. */
export async function sweep(world: World, options: SettleOptions = {}) {
  const failed = await runSweeps(world.runtime, createWorker(world.runtime, options).domains)
  if (failed > 0) {
    throw new Error('A sweep failed.', { cause: world.logged.findLast(({ message }) => message === 'sweep failed') })
  }
  await settle(world, options)
}

/** Runs every migration, as the sweeper does some minutes after a deployment's start. */
export async function migrate(world: World) {
  const ctx = world.admin
  for (const migration of ctx.domains.flatMap(({ migrations = [] }) => migrations))
    await migrationTask(migration).run(ctx)
}
