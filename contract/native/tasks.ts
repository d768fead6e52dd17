import * as v from 'valibot'
import { actorSchema } from '../events/event.ts'
import { nextOrNull, shortPage } from '../paging.ts'
import type { Routes } from '../route.ts'
import { optionalText, text } from '../values.ts'

const state = v.picklist(['waiting', 'running', 'failed'], 'must be waiting, running or failed')
const identity = { id: v.string(), type: v.string(), subject: v.string() }

const TaskSchema = v.object({
  ...identity,
  host: optionalText,
  state,
  attempts: v.number(),
  due_at: optionalText,
  last_error: optionalText,
  actor: actorSchema,
  created_at: v.string(),
})

const ClaimedSchema = v.object({
  ...identity,
  attempt: v.number(),
  payload: v.unknown(),
  lease_token: v.string(),
  lease_seconds: v.number(),
})

const OneTask = v.object({ task: TaskSchema })
const Reported = v.object({ outcome: v.picklist(['done', 'more', 'retry', 'failed']) })

export type TaskView = v.InferOutput<typeof TaskSchema>
export type ClaimedTaskView = v.InferOutput<typeof ClaimedSchema>
export type TaskOutcome = v.InferOutput<typeof Reported>['outcome']

const RULE = 'must be a whole number from 1 to 16'
const claimLimit = v.pipe(v.number(RULE), v.integer(RULE), v.minValue(1, RULE), v.maxValue(16, RULE))
const filter = v.optional(text())

export const taskRoutes = {
  'GET /tasks': {
    summary: 'List the background work that is not done',
    query: v.strictObject({ state: v.optional(state), type: filter, subject: filter, host: filter, ...shortPage }),
    answer: v.object({ tasks: v.array(TaskSchema), ...nextOrNull }),
  },
  'GET /tasks/:id': { summary: 'Show a task', answer: OneTask },
  'POST /tasks/:id/retry': { summary: 'Give a failed task a new set of attempts', answer: OneTask, status: 202 },
  'POST /hosts/:name/tasks/claim': {
    summary: "Lease a host's due tasks to its agent",
    body: v.optional(v.strictObject({ limit: v.optional(claimLimit), types: v.optional(v.array(text())) })),
    answer: v.object({ tasks: v.array(ClaimedSchema) }),
  },
  'POST /hosts/:name/tasks/:id/renew': {
    summary: 'Keep the lease of a task',
    body: v.strictObject({ lease_token: text() }),
    answer: v.object({ lease_seconds: v.number() }),
  },
  'POST /hosts/:name/tasks/:id/complete': {
    summary: 'Report the result of a task',
    body: v.strictObject({ lease_token: text(), result: v.optional(v.unknown()) }),
    answer: Reported,
  },
  'POST /hosts/:name/tasks/:id/fail': {
    summary: 'Report that an attempt at a task failed',
    body: v.strictObject({ lease_token: text(), reason: v.string('must be text'), final: v.optional(v.boolean()) }),
    answer: Reported,
  },
} satisfies Routes
