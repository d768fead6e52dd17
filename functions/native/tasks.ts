import * as v from 'valibot'
import { actorSchema, renderActor, timestamp } from '../../contract/events/event.ts'
import { queryInteger, text } from '../../contract/values.ts'
import { domains } from '../../core/domains.ts'
import { claimHostTasks, completeHostTask, failHostTask, renewHostTask } from '../../core/platform/tasks/host-tasks.ts'
import { getTask, retryTask, walkTasks } from '../../core/platform/tasks/queue.ts'
import { LEASE_MS, type Task } from '../../core/platform/tasks/task.ts'
import { fitted, pageById } from '../http/page.ts'
import { type Route, route } from './route.ts'

const state = v.picklist(['waiting', 'running', 'failed'], 'must be waiting, running or failed')

const taskSchema = v.object({
  id: v.string(),
  type: v.string(),
  subject: v.string(),
  host: v.nullable(v.string()),
  state,
  attempts: v.number(),
  due_at: v.nullable(v.string()),
  last_error: v.nullable(v.string()),
  actor: actorSchema,
  created_at: v.string(),
})

const claimedSchema = v.object({
  id: v.string(),
  type: v.string(),
  subject: v.string(),
  attempt: v.number(),
  payload: v.unknown(),
  lease_token: v.string(),
  lease_seconds: v.number(),
})

const reportedSchema = v.object({ outcome: v.picklist(['done', 'more', 'retry', 'failed']) })

export type TaskView = v.InferOutput<typeof taskSchema>
export type ClaimedTaskView = v.InferOutput<typeof claimedSchema>
export type TaskOutcome = v.InferOutput<typeof reportedSchema>['outcome']

/** A length, not a time, because the agent's clock is not Berth's. */
const LEASE_SECONDS = LEASE_MS / 1000
const CLAIM_RULE = 'must be a whole number from 1 to 16'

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

export const taskRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/tasks',
      summary: 'List the background work that is not done',
      query: v.strictObject({
        state: v.optional(state),
        type: v.optional(text()),
        subject: v.optional(text()),
        host: v.optional(text()),
        after: v.optional(text()),
        limit: v.optional(queryInteger(1, 1000), '1000'),
      }),
      response: v.object({ tasks: v.array(taskSchema), next: v.nullable(v.string()) }),
    },
    async ({ ctx, query }) => {
      const found = await pageById(walkTasks(ctx, query), query)
      const { items, next } = fitted(found.items.map(renderTask), found.next)
      return { tasks: items, next }
    },
  ),
  route(
    { method: 'GET', path: '/tasks/:id', summary: 'Show a task', response: v.object({ task: taskSchema }) },
    async ({ ctx, params }) => ({ task: renderTask(await getTask(ctx, params.id)) }),
  ),
  route(
    {
      method: 'POST',
      path: '/tasks/:id/retry',
      summary: 'Give a failed task a new set of attempts',
      response: v.object({ task: taskSchema }),
      status: 202,
    },
    async ({ ctx, params }) => ({ task: renderTask(await retryTask(ctx, params.id)) }),
  ),
  route(
    {
      method: 'POST',
      path: '/hosts/:name/tasks/claim',
      summary: "Lease a host's due tasks to its agent",
      body: v.optional(
        v.strictObject({
          limit: v.optional(
            v.pipe(v.number(CLAIM_RULE), v.integer(CLAIM_RULE), v.minValue(1, CLAIM_RULE), v.maxValue(16, CLAIM_RULE)),
          ),
          types: v.optional(v.array(text())),
        }),
      ),
      response: v.object({ tasks: v.array(claimedSchema) }),
    },
    async ({ ctx, params, body }) => ({
      tasks: (await claimHostTasks(ctx, domains(), params.name, body)).map(({ task, payload }) => ({
        id: task.id,
        type: task.type,
        subject: task.subject,
        attempt: task.attempts,
        payload,
        lease_token: task.token ?? '',
        lease_seconds: LEASE_SECONDS,
      })),
    }),
  ),
  route(
    {
      method: 'POST',
      path: '/hosts/:name/tasks/:id/renew',
      summary: 'Keep the lease of a task',
      body: v.strictObject({ lease_token: text() }),
      response: v.object({ lease_seconds: v.number() }),
    },
    async ({ ctx, params: { name, id }, body }) => {
      await renewHostTask(ctx, { host: name, id, token: body.lease_token })
      return { lease_seconds: LEASE_SECONDS }
    },
  ),
  route(
    {
      method: 'POST',
      path: '/hosts/:name/tasks/:id/complete',
      summary: 'Report the result of a task',
      body: v.strictObject({ lease_token: text(), result: v.optional(v.unknown()) }),
      response: reportedSchema,
    },
    async ({ ctx, params: { name, id }, body }) => ({
      outcome: await completeHostTask(ctx, domains(), { host: name, id, token: body.lease_token }, body.result),
    }),
  ),
  route(
    {
      method: 'POST',
      path: '/hosts/:name/tasks/:id/fail',
      summary: 'Report that an attempt at a task failed',
      body: v.strictObject({ lease_token: text(), reason: v.string('must be text'), final: v.optional(v.boolean()) }),
      response: reportedSchema,
    },
    async ({ ctx, params: { name, id }, body }) => ({
      outcome: await failHostTask(ctx, domains(), { host: name, id, token: body.lease_token }, body),
    }),
  ),
]
