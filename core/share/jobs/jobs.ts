import pMap from 'p-map'
import { configRow } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import { type BerthError, isRefusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { runLeased } from '../../platform/tasks/run.ts'
import { enqueue, type Task, type TaskType, type Work } from '../../platform/tasks/task.ts'
import { backendsIn } from '../backends/backends.ts'
import { endHostWait, type HostWait, isHostAtWork, JobParked } from './host-work.ts'

// All work on shares and servers is a job: a task about one resource, which reads from that resource what is left to
// do. So running a job again, after a crash or after the work is done, is harmless. If the drivers are quick, the
// request that stores a job also runs it at once, and the stored task matters only if that run fails.

export interface JobInput {
  /** Set when the job is resumed after waiting for an agent. */
  readonly wait?: HostWait
}

export type Job<Input = object> = Task<Input & JobInput>
export type JobType<Input = object> = TaskType<Input & JobInput>

export interface JobSteps<Input> {
  run(ctx: Context, job: Job<Input>): Work
  /** Records the failure on the resource, after a permanent error or the last attempt. The project may read `reason`. */
  fail(ctx: Context, job: Job<Input>, reason: string, error?: BerthError): Work
}

const GAVE_UP = 'Berth gave up after repeated errors. An admin can see them with `berth tasks`.'

/** A refusal that trying again would not change. */
export function isPermanent(error: unknown): error is BerthError {
  return isRefusal(error) && error.kind !== 'unavailable' && error.code !== 'lease_lost'
}

export function defineJob<Input = object>(type: string, { run, fail }: JobSteps<Input>): JobType<Input> {
  return {
    type,
    async run(ctx, job) {
      try {
        if (await isHostAtWork(ctx, job)) return 'later'
        await endHostWait(ctx, job)
        return (await run(ctx, job)) ?? undefined
      } catch (error) {
        if (error instanceof JobParked) return undefined
        if (!isPermanent(error)) throw error
        ctx.log.warn({ job: type, subject: job.subject, reason: error.message }, 'share work failed')
        return (await fail(ctx, job, error.message, error)) ?? undefined
      }
    },
    async giveUp(ctx, job) {
      // A task that has given up is not run again, so the rest of the clean-up becomes a new job.
      if ((await fail(ctx, job, GAVE_UP)) === 'more') {
        await transact(ctx, (tx) => enqueue(tx, { type }, { subject: job.subject, input: job.input }))
      }
    },
  }
}

/** Stores one job for each subject with the transaction, however many there are. */
export type Start = <Input>(tx: Transaction, type: JobType<Input>, subjects: readonly string[], input: Input) => void

/** Jobs beyond this number are left to a worker, so that they do not delay the request. */
const RUN_AT_ONCE = 8
const SPREAD_AT_ONCE = 50

/** Runs `work`, and then the jobs that its transactions have started. */
export async function withJobs<T>(ctx: Context, work: (start: Start) => Promise<T>): Promise<T> {
  const backends = backendsIn(ctx, (await configRow(ctx))?.data)
  const leased = backends.every(({ driver }) => driver.abilities.quick)
  const runs: (() => Promise<unknown>)[] = []
  const result = await work((tx, type, subjects, input) => {
    for (const subject of subjects.slice(0, RUN_AT_ONCE)) {
      const lease = enqueue(tx, type, { subject, input: { ...input }, leased }) as Row<Job<typeof input>>
      tx.onEnd(({ committed }) => committed && leased && runs.push(() => runLeased(ctx, type, lease)))
    }
    spreadLater(tx, { type: type.type, subjects: subjects.slice(RUN_AT_ONCE), input })
  })
  // The change has been accepted, so a job that cannot be run now is no failure of the request.
  const note = (err: unknown): void => ctx.log.warn({ err }, 'a job is left to the sweeper')
  await pMap(runs, (run) => run().catch(note), { concurrency: 4 })
  return result
}

interface Spread {
  readonly type: string
  readonly subjects: readonly string[]
  readonly input: unknown
}

function spreadLater(tx: Transaction, spread: Spread): void {
  const [subject] = spread.subjects
  if (subject) enqueue(tx, spreadJobs, { subject, input: spread })
}

/** Stores the jobs that did not fit in their transaction. It deletes itself in the same write, so none is stored twice. */
export const spreadJobs: TaskType<Spread> = {
  type: 'share.spread',
  maxAttempts: 100,
  run: (ctx, { input: { type, subjects, input } }) =>
    transact(ctx, (tx) => {
      for (const subject of subjects.slice(0, SPREAD_AT_ONCE)) enqueue(tx, { type }, { subject, input })
      spreadLater(tx, { type, subjects: subjects.slice(SPREAD_AT_ONCE), input })
      if (ctx.fence) tx.remove(ctx.fence)
    }),
}
