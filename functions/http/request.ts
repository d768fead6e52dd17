import type { MiddlewareHandler } from 'hono'
import { type Caller, createContext, REQUEST_BUDGET_MS, type Runtime } from '../../core/platform/context.ts'
import type { AppEnv, AppOptions } from './env.ts'

const NOBODY: Caller = { userId: '', projectId: '', roles: [] }

/** Left of a Lambda's time, to clean up and answer. */
const RESERVE_MS = 3000

/** Gives each request an id, a deadline and one line in the log. The line has no query, header or body. */
export function requestScope(runtime: Runtime, options: AppOptions): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    const started = runtime.clock.now()
    const remaining = c.env?.lambdaContext?.getRemainingTimeInMillis() ?? Number.POSITIVE_INFINITY
    const deadline = started + Math.min(REQUEST_BUDGET_MS, remaining - RESERVE_MS)
    c.set('ctx', createContext(runtime, NOBODY, { deadline }))
    c.set('options', options)
    await next()
    const { requestId, caller } = c.get('ctx')
    c.res.headers.set('X-OpenStack-Request-ID', requestId)
    c.res.headers.set('X-Content-Type-Options', 'nosniff')
    const answered = { method: c.req.method, path: c.req.path, status: c.res.status, ms: runtime.clock.now() - started }
    const asker = { userId: caller.userId || undefined, projectId: caller.projectId || undefined }
    runtime.log.info({ requestId, ...answered, ...asker }, 'request')
    options.requestMetrics?.observe(answered)
  }
}
