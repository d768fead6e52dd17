import { requireHostAccess } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { readMode } from '../platform/store/mode.ts'
import { derivedId } from '../platform/store/resource.ts'
import { hostTasks } from '../platform/tasks/queue.ts'
import { isDue } from '../platform/tasks/task.ts'
import type { ReportedProblem } from './health.ts'
import { heartbeatIntervalMs, repeatHeartbeat } from './heartbeats.ts'
import { type HostReport, reportHost } from './reports.ts'
import type { Question } from './topics/read.ts'
import { type TopicTypes, type Update, updatesFor } from './topics/updates.ts'
import { allWakeUps, findWakeUps, removeWakeUps } from './topics/watches.ts'

export interface SyncRequest {
  /** With it the request is a heartbeat, and is told of the watched topics that have changed. */
  readonly report?: HostReport
  /** All that fails on the host. It counts only beside a report. Left out, what is on record stays. */
  readonly problems?: readonly ReportedProblem[]
  readonly topics?: readonly Question[]
  /** Only the host's one agent may ask for watches: another reader would take its wake-ups. */
  readonly watch?: boolean
  /** Topics of which it was told, and that it no longer follows. */
  readonly dropped?: readonly Question[]
  readonly taskTypes?: readonly string[]
}

export interface SyncAnswer {
  /** When this changes the table has been restored, and every cursor and watch is void. */
  readonly generation: string
  readonly heartbeatMs: number
  /** Whether a task of one of those types can be claimed. */
  readonly tasks: boolean
  readonly updates: readonly Update[]
}

/** An agent's one request. When nothing has changed it reads the heartbeat and the wake-ups, and writes the heartbeat. */
export async function syncHost(
  ctx: Context,
  types: TopicTypes,
  name: string,
  request: SyncRequest,
): Promise<SyncAnswer> {
  requireHostAccess(ctx, name, `Synchronizing host ${name}`)
  const { report, problems, topics: asked = [], watch = false, dropped = [], taskTypes = [] } = request
  const generation = (await readMode(ctx))?.generation ?? ''
  if (report) {
    const digest = derivedId(JSON.stringify([report, problems]))
    if (!(await repeatHeartbeat(ctx, name, digest))) await reportHost(ctx, name, report, { problems, digest })
  }
  await dropWakeUps(ctx, name, new Map(dropped.map((topic) => [topic.name, topic.cursor])))
  const [wakeUps, tasks] = await Promise.all([
    report && allWakeUps(ctx, name),
    taskTypes.length > 0 ? hostTasks(ctx, name) : [],
  ])
  return {
    generation,
    heartbeatMs: await heartbeatIntervalMs(ctx),
    tasks: tasks.some((task) => taskTypes.includes(task.type) && isDue(task, ctx.clock.now())),
    updates: await updatesFor(ctx, types, name, { asked, wakeUps, watch }),
  }
}

/** The cursor keeps a request that arrives late from removing a wake-up for a topic that is followed again. */
async function dropWakeUps(ctx: Context, host: string, cursors: ReadonlyMap<string, unknown>): Promise<void> {
  const found = await findWakeUps(ctx, host, [...cursors.keys()])
  await removeWakeUps(
    ctx,
    found.filter(({ data }) => cursors.get(data.topic) === data.cursor),
  )
}
