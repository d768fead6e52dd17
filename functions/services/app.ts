import { Hono } from 'hono'
import * as v from 'valibot'
import type { Route, Routes } from '../../contract/route.ts'
import { VIEWS } from '../../contract/services/views.ts'
import { requireProject } from '../../core/identity/directory.ts'
import { isAdmin, requireRole } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { notFound, refusal } from '../../core/platform/errors.ts'
import { AS_STORED, createOnce, firstAnswer } from '../../core/platform/store/idempotency.ts'
import type { NetworkService, ServiceRoute } from '../../core/services/plugin.ts'
import { requireService } from '../../core/services/plugins/association.ts'
import { BUILT_IN } from '../../core/services/plugins/built-in.ts'
import { forStep, kitFor } from '../../core/services/plugins/kit.ts'
import { enabledService, findService } from '../../core/services/plugins/registry.ts'
import { authenticated } from '../http/authenticated.ts'
import type { AppEnv, Exchange } from '../http/env.ts'
import { failureOf, noSuchRoute } from '../http/failure.ts'
import { floatingRoutes } from './floating.ts'
import { bodySchema, readFields, respond } from './formats.ts'
import { builtInNetworkRoutes, networkRoutes } from './networks.ts'
import { portRoutes } from './ports.ts'
import { vnicRoutes } from './vnics.ts'

/** A plug-in's own routes come first, so it can replace a shared one. */
export function routesOf(service: NetworkService): ServiceRoute[] {
  return [
    ...(service.routes ?? []),
    ...(BUILT_IN.includes(service) ? builtInNetworkRoutes : []),
    ...(service.service?.gateway ? floatingRoutes : []),
    ...networkRoutes,
    ...portRoutes,
    ...vnicRoutes,
  ]
}

/** Plug-ins declare their routes in plain data, so that they import nothing. This makes those a table like any other. */
export function describeRoutes(service: NetworkService): Routes {
  const described = routesOf(service).map(({ method, path, role, body }): [string, Route] => [
    `${method} ${path}`,
    {
      summary: `${method} ${path} of ${service.name}`,
      description: `Needs the ${role} role.`,
      body: body && bodySchema(body.name, { ...body.fields, project_id: { type: 'text' } }),
      status: method === 'POST' ? 201 : undefined,
      answer: method === 'DELETE' ? undefined : answerAt(method, path),
    },
  ])
  // Of two routes with one signature, the first answers.
  return Object.fromEntries(described.reverse())
}

function answerAt(method: string, path: string): v.GenericSchema {
  const [, plural = '', member] = path.split('/')
  const view = VIEWS[plural] ?? v.unknown()
  return method === 'GET' && !member
    ? v.object({ [plural]: v.array(view), next: v.nullish(v.string()) })
    : v.object({ [plural.slice(0, -1)]: view })
}

function paramsOf(pattern: string, parts: readonly string[]): Record<string, string> | undefined {
  const expected = pattern.split('/').slice(1)
  const fits = expected.every((name, n) => name.startsWith(':') || name === parts[n])
  if (!fits || expected.length !== parts.length) return undefined
  return Object.fromEntries(
    expected.flatMap((name, n) => (name.startsWith(':') ? [[name.slice(1), parts[n] ?? '']] : [])),
  )
}

/** What follows /services/v1/PLUGIN. */
function partsOf(c: Exchange): string[] {
  try {
    return new URL(c.req.url).pathname.split('/').filter(Boolean).slice(3).map(decodeURIComponent)
  } catch {
    return noSuchRoute(c)
  }
}

async function dispatch(c: Exchange): Promise<Response> {
  const name = c.req.param('service') ?? ''
  if (!findService(c.get('ctx'), name)) throw notFound('network_service', name)
  const service = await enabledService(c.get('ctx'), name)
  const parts = partsOf(c)
  const method = c.req.method === 'HEAD' ? 'GET' : c.req.method
  for (const route of routesOf(service)) {
    const params = route.method === method && paramsOf(route.path, parts)
    if (params) return serve(c, service, route, params)
  }
  return noSuchRoute(c)
}

async function serve(
  c: Exchange,
  service: NetworkService,
  route: ServiceRoute,
  params: Record<string, string>,
): Promise<Response> {
  const { ctx } = c.var
  requireRole(ctx, route.role, `${route.method} ${route.path} of ${service.name}`)
  const query = c.req.query()
  const { project_id: inBody, ...body } = route.body
    ? await readFields(c, route.body.name, { ...route.body.fields, project_id: { type: 'text' } })
    : {}
  const projectId = await projectOf(ctx, service, route, (inBody as string | undefined) ?? query.project_id)
  // The steps of a handler replay by themselves; this keeps the answer as it was, whatever has happened since.
  const answering = forStep(ctx, 'answer')
  const first = await firstAnswer<object | null>(answering)
  let answer = first
    ? first.result
    : ((await route.handle(kitFor(ctx, service, projectId), { params, query, body })) ?? null)
  if (ctx.idempotency && !first) answer = await createOnce(answering, AS_STORED, () => answer)
  return answer ? respond(c, answer, route.method === 'POST' ? 201 : 200) : c.body(null, 204)
}

/**
 * The project that a request is for. It must use this service, unless an admin is managing the service itself or working
 * on what already exists in it.
 */
async function projectOf(ctx: Context, service: NetworkService, route: ServiceRoute, named?: string): Promise<string> {
  const projectId = named ?? ctx.caller.projectId
  if (projectId !== ctx.caller.projectId) {
    if (!isAdmin(ctx)) throw refusal('forbidden', `Naming project ${projectId} needs the admin role. Leave it out.`)
    await requireProject(ctx, projectId)
  }
  const managing = route.role === 'admin' || (isAdmin(ctx) && named === undefined && route.method !== 'POST')
  if (!managing) await requireService(ctx, projectId, service)
  return projectId
}

export const servicesApp = new Hono<AppEnv>()
  .onError((error, c) => {
    const { status, code, message } = failureOf(c, error)
    return respond(c, { error: { status, code, message, request_id: c.get('ctx').requestId } }, status)
  })
  .use(authenticated)
  .all('/v1/:service/*', dispatch)
  .all('*', noSuchRoute)
