import type { DynamoDBStreamEvent, Context as Invocation } from 'aws-lambda'
import { createContext, type Runtime, SYSTEM } from '../../core/platform/context.ts'
import { isDeadLetter } from '../../core/platform/events/deliveries.ts'
import { hostTasks, ownTasks } from '../../core/platform/tasks/queue.ts'
import { isOverdue, isStuck } from '../../core/platform/tasks/run.ts'
import { runDue, runSweeps } from '../../core/platform/tasks/sweeper.ts'
import { isDue } from '../../core/platform/tasks/task.ts'
import { emitMetrics } from './metrics.ts'
import { createWorker, tasksIn, type WorkerOptions } from './worker.ts'

type Invoked = Pick<Invocation, 'awsRequestId'>

/** The three things that Lambda calls in the background. */
export interface Handlers {
  events(event: DynamoDBStreamEvent, invocation: Invoked): Promise<void>
  tasks(event: DynamoDBStreamEvent): Promise<void>
  sweep(event: unknown, invocation: Invoked): Promise<void>
}

/** A task that is due this soon, as after its first failures, is waited for. The rest are the sweeper's. */
const SOON_MS = 4000

export function createHandlers(runtime: Runtime, options: WorkerOptions): Handlers {
  const { clock } = runtime
  const worker = createWorker(runtime, options)
  return {
    async events({ Records }, { awsRequestId }) {
      const { changes, deferred } = await worker.handle(Records, awsRequestId)
      const now = clock.now()
      const lags = Records.map(({ dynamodb }) => now - (dynamodb?.ApproximateCreationDateTime ?? now) * 1000)
      const StreamLag = Math.max(0, ...lags)
      emitMetrics(runtime, awsRequestId, { Events: changes, DeferredEvents: deferred, StreamLag })
    },

    async tasks({ Records }) {
      const now = clock.now()
      const waiting = tasksIn(Records).filter((task) => task.state === 'waiting' && isDue(task, now + SOON_MS))
      const soon = waiting.filter((task) => !isDue(task, now))
      const running = runDue(
        runtime,
        worker.domains,
        waiting.filter((task) => isDue(task, now)),
      )
      if (soon.length > 0) {
        // A timer may fire a moment early.
        await clock.sleep(Math.max(...soon.map((task) => task.dueAt)) - now + 5)
        await runDue(runtime, worker.domains, soon)
      }
      await running
    },

    async sweep(_event, { awsRequestId }) {
      const ctx = createContext(runtime, SYSTEM, { requestId: awsRequestId })
      const [own, ofHosts] = await Promise.all([ownTasks(ctx), hostTasks(ctx)])
      const all = [...own, ...ofHosts]
      const DeadLetters = own.filter(isDeadLetter).length
      // Before the work, so that the figures are out even if it hangs.
      emitMetrics(runtime, awsRequestId, {
        DeadLetters,
        FailedTasks: all.filter((task) => task.state === 'failed').length - DeadLetters,
        StuckTasks: all.filter(isStuck).length,
        OverdueTasks: all.filter((task) => isOverdue(task, clock.now())).length,
      })
      const [FailedSweeps] = await Promise.all([
        runSweeps(runtime, worker.domains),
        runDue(runtime, worker.domains, own),
      ])
      emitMetrics(runtime, awsRequestId, { FailedSweeps })
    },
  }
}
