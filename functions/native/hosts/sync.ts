import type * as v from 'valibot'
import { type SyncAnswer, syncRoutes, type TopicUpdate } from '../../../contract/native/sync.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import { syncHost } from '../../../core/hosts/sync.ts'
import type { Update } from '../../../core/hosts/topics/updates.ts'
import type { Context } from '../../../core/platform/context.ts'
import { implement } from '../../http/endpoints.ts'
import { reportOf } from './hosts.ts'
import { TOPIC_TYPES } from './topics.ts'

export const syncEndpoints = implement(syncRoutes, {
  'POST /hosts/:name/sync': ({ ctx, params, body }) => answerSync(ctx, params.name, body),
})

type Body = v.InferOutput<(typeof syncRoutes)['POST /hosts/:name/sync']['body']>

export async function answerSync(ctx: Context, name: string, body: Body): Promise<DeepReadonly<SyncAnswer>> {
  const { host, task_types: taskTypes, ...request } = body
  const answer = await syncHost(ctx, TOPIC_TYPES, name, { ...request, report: host && reportOf(host), taskTypes })
  return {
    generation: answer.generation,
    heartbeat_seconds: answer.heartbeatMs / 1000,
    tasks: answer.tasks,
    topics: answer.updates.map(renderUpdate),
  }
}

function renderUpdate(update: Update): DeepReadonly<TopicUpdate> {
  if (update.state !== 'read') return update
  const { name, from, state, cursor, reset, more, entries, deleted, unsent, dependsOn, watchedMs } = update
  return {
    ...{ name, from, state, cursor, reset, more, deleted, unsent },
    entries: entries.map(({ id, value, follows, dependsOn }) => ({ id, value, follows, depends_on: dependsOn })),
    depends_on: dependsOn,
    watched_seconds: Math.floor(watchedMs / 1000),
  }
}
