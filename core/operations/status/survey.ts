import { allHeartbeats, isExpected, readCutoffs } from '../../hosts/heartbeats.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { isDeadLetter } from '../../platform/events/deliveries.ts'
import { readPulse } from '../../platform/events/pulse.ts'
import { collect } from '../../platform/store/read.ts'
import { walkTasks } from '../../platform/tasks/queue.ts'
import { isOverdue, isStuck } from '../../platform/tasks/run.ts'
import type { Task } from '../../platform/tasks/task.ts'
import { listBackends } from '../../share/backends/backends.ts'
import { type BackendStatus, backendStatuses } from '../../share/backends/pools.ts'
import { listWebhooks, type WebhookView } from '../../webhooks/webhooks.ts'
import { type Fill, fills } from './fill.ts'

/** `unwatched` is for a host that has no agent, such as a bare-metal node. */
export const HOST_STATES = ['healthy', 'failing', 'silent', 'unwatched'] as const
export const TASK_STATES = ['active', 'overdue', 'stuck', 'failed', 'dead_letter'] as const

export interface SurveyedHost {
  readonly name: string
  readonly reportedAt: number
  readonly state: (typeof HOST_STATES)[number]
}

/** The state of the whole deployment, from which its status and its metrics follow. */
export interface Survey {
  readonly fills: readonly Fill[]
  readonly unmeasured: number
  readonly hosts: readonly SurveyedHost[]
  readonly tasks: readonly { readonly task: Task; readonly state: (typeof TASK_STATES)[number] }[]
  readonly backends: readonly BackendStatus[]
  readonly webhooks: readonly WebhookView[]
  readonly pulse: Awaited<ReturnType<typeof readPulse>>
}

/** It reads every heartbeat, subnet and task, and no host or port. */
export async function survey(ctx: Context): Promise<Survey> {
  requireRole(ctx, 'admin', "Reading the deployment's status")
  const [filled, hosts, tasks, backends, webhooks, pulse] = await Promise.all([
    fills(ctx),
    surveyHosts(ctx),
    collect(walkTasks(ctx)),
    listBackends(ctx).then((all) => backendStatuses(ctx, all)),
    listWebhooks(ctx),
    readPulse(ctx),
  ])
  return {
    ...filled,
    hosts,
    tasks: tasks.map((task) => ({ task, state: stateOf(ctx, task) })),
    backends,
    webhooks,
    pulse,
  }
}

async function surveyHosts(ctx: Context): Promise<SurveyedHost[]> {
  const beats = (await collect(allHeartbeats(ctx))).flat()
  const { aliveSince } = await readCutoffs(ctx)
  return beats.map(({ data }) => {
    const watched = data.at < aliveSince ? 'silent' : data.failing ? 'failing' : 'healthy'
    return { name: data.host, reportedAt: data.at, state: isExpected(data) ? watched : 'unwatched' }
  })
}

function stateOf(ctx: Context, task: Task): (typeof TASK_STATES)[number] {
  if (isDeadLetter(task as Task)) return 'dead_letter'
  if (task.state === 'failed') return 'failed'
  return isStuck(task) ? 'stuck' : isOverdue(task, ctx.clock.now()) ? 'overdue' : 'active'
}
