import * as v from 'valibot'
import type { Actor } from '../../core/platform/context.ts'

export const actorSchema = v.object({
  user_id: v.string(),
  project_id: v.nullable(v.string()),
  request_id: v.nullable(v.string()),
})

const body = v.nullable(v.record(v.string(), v.unknown()))

export const eventSchema = v.object({
  /** The same however often, and wherever, the event is delivered. */
  id: v.string(),
  type: v.string(),
  time: v.string(),
  resource_type: v.string(),
  resource_id: v.string(),
  project_id: v.nullable(v.string()),
  /** Orders the events of one resource. */
  revision: v.number(),
  actor: actorSchema,
  before: body,
  after: body,
  /** The fields that were left out of `before` and `after` to make the event fit. */
  truncated: v.optional(v.array(v.string())),
})

/** An event as the feed and the bus show it. */
export type BerthEvent = v.InferOutput<typeof eventSchema>

export function renderActor({ userId, projectId, requestId }: Actor): v.InferOutput<typeof actorSchema> {
  return { user_id: userId, project_id: projectId || null, request_id: requestId || null }
}

export function timestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString()
}
