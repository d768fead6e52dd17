import type { Context as HonoContext } from 'hono'
import type { Session } from '../../core/identity/sessions.ts'
import type { Context } from '../../core/platform/context.ts'
import type { PathDoubts } from './path.ts'

/** For a process that lives long enough to count its requests. */
export interface RequestMetrics {
  observe(request: { method: string; path: string; status: number; ms: number }): void
  /** In Prometheus's format. */
  text(): Promise<string>
}

export interface AppOptions {
  /** Signs tokens. Every instance of a deployment has the same. */
  readonly tokenKey: string
  /** Where clients reach Berth, if a proxy or a custom domain makes that differ from what a request says. */
  readonly publicUrl?: string
  /** On Lambda nothing runs at deployment, so the first login makes the first admin, with this password. */
  readonly firstAdminPassword?: string
  readonly requestMetrics?: RequestMetrics
}

export interface AppEnv {
  Bindings: {
    /** Lambda's own context, when the app runs there. */
    lambdaContext?: { getRemainingTimeInMillis(): number }
    /** API Gateway's account of the request. */
    requestContext?: { http?: { sourceIp?: string } }
    /** Added to Lambda's event by `behindGateway`. */
    event?: { doubts?: PathDoubts }
    /** Node's, under `berth serve`. */
    incoming?: { url?: string; complete?: boolean; socket: { remoteAddress?: string } }
  }
  Variables: {
    /** Its caller has no roles until `authenticated` has run. */
    ctx: Context
    options: AppOptions
    /** Set by `authenticated`. */
    session: Session
    /** Where users log in, if that is an outside Keystone. Set by `authenticated`. */
    loginUrl?: string
    /** Kept by `readText`. */
    text?: Promise<string>
  }
}

/** One HTTP request and its answer. */
export type Exchange = HonoContext<AppEnv>

/** The deployment's root as its clients see it, with no slash at the end. */
export function publicUrl(c: Exchange): string {
  return c.get('options').publicUrl ?? new URL(c.req.url).origin
}

/** The peer's address. X-Forwarded-For is not believed: anyone can send it. */
export function sourceAddress(c: Exchange): string {
  return c.env?.requestContext?.http?.sourceIp ?? c.env?.incoming?.socket.remoteAddress ?? 'unknown'
}
