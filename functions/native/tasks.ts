import { renderActor, timestamp } from '../../contract/events/event.ts'
import { type TaskView, taskRoutes } from '../../contract/native/tasks.ts'
import { claimHostTasks, completeHostTask, failHostTask, renewHostTask } from '../../core/platform/tasks/host-tasks.ts'
import { getTask, retryTask, walkTasks } from '../../core/platform/tasks/queue.ts'
import { LEASE_MS, type Task } from '../../core/platform/tasks/task.ts'
import { implement } from '../http/endpoints.ts'
import { byId, takePage } from '../http/pager.ts'

/** A length, not a time, because the agent's clock is not Berth's. */
const LEASE_SECONDS = LEASE_MS / 1000

/** The input and the lease token are left out: they are for whoever does the work. */
function renderTask(task: Task): TaskView {
  return {
    id: task.id,
    type: task.type,
    subject: task.subject,
    host: task.host ?? null,
    state: task.state,
    attempts: task.attempts,
    due_at: task.state === 'failed' ? null : timestamp(task.dueAt),
    last_error: task.lastError ?? null,
    actor: renderActor(task.actor),
    created_at: timestamp(task.createdAt),
  }
}

export const taskEndpoints = implement(taskRoutes, {
  'GET /tasks': ({ ctx, query: { after, limit, ...filter } }) =>
    takePage('tasks', walkTasks(ctx, filter), {
      cursorOf: byId,
      render: renderTask,
      limit,
      sort: { after },
      end: null,
    }),
  'GET /tasks/:id': async ({ ctx, params }) => ({ task: renderTask(await getTask(ctx, params.id)) }),
  'POST /tasks/:id/retry': async ({ ctx, params }) => ({ task: renderTask(await retryTask(ctx, params.id)) }),
  'POST /hosts/:name/tasks/claim': async ({ ctx, params, body }) => ({
    tasks: (await claimHostTasks(ctx, params.name, body)).map(({ task, payload }) => ({
      id: task.id,
      type: task.type,
      subject: task.subject,
      attempt: task.attempts,
      payload,
      lease_token: task.token ?? '',
      lease_seconds: LEASE_SECONDS,
    })),
  }),
  'POST /hosts/:name/tasks/:id/renew': async ({ ctx, params: { name, id }, body }) => {
    await renewHostTask(ctx, { host: name, id, token: body.lease_token })
    return { lease_seconds: LEASE_SECONDS }
  },
  'POST /hosts/:name/tasks/:id/complete': async ({ ctx, params: { name, id }, body }) => ({
    outcome: await completeHostTask(ctx, { host: name, id, token: body.lease_token }, body.result),
  }),
  'POST /hosts/:name/tasks/:id/fail': async ({ ctx, params: { name, id }, body }) => ({
    outcome: await failHostTask(ctx, { host: name, id, token: body.lease_token }, body),
  }),
})
