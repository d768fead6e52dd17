import { Hono } from 'hono'
import { auth } from 'hono/utils/basic-auth'
import { logIn } from '../../core/identity/login.ts'
import { survey } from '../../core/operations/status/survey.ts'
import { authenticated, authenticatedBy } from '../http/authenticated.ts'
import { type AppEnv, sourceAddress } from '../http/env.ts'
import { problem } from '../native/app.ts'

/** Prometheus cannot fetch tokens, so this one route also takes an application credential as Basic authentication. */
export const metricsApp = new Hono<AppEnv>().onError(problem).get(
  '/',
  async (c, next) => {
    const basic = auth(c.req.raw)
    if (!basic) return authenticated(c, next)
    const proof = {
      method: 'application_credential',
      credential: { id: basic.username },
      secret: basic.password,
    } as const
    const { token } = await logIn(c.get('ctx'), c.get('options').tokenKey, { proof, source: sourceAddress(c) })
    return authenticatedBy(token)(c, next)
  },
  async (c) => {
    // Loaded late, so that no other request pays for it at a cold start.
    const { exposition } = await import('./exposition.ts')
    const text = await exposition(await survey(c.get('ctx')))
    const own = (await c.get('options').requestMetrics?.text()) ?? ''
    return c.body(text + own, 200, { 'Content-Type': 'text/plain; version=0.0.4; charset=utf-8' })
  },
)
