import { tokenRoutes } from '../../contract/keystone/tokens.ts'
import { groupBy } from '../../core/platform/events/consumer.ts'
import type { Fields, FieldTypes } from '../../core/services/plugin.ts'
import { BUILT_IN } from '../../core/services/plugins/built-in.ts'
import { keystoneApp } from '../keystone/app.ts'
import { manilaRoutes } from '../manila/app.ts'
import { NEWEST, OLDEST, VERSION_HEADER } from '../manila/microversions.ts'
import type { Route } from '../manila/route.ts'
import { routesOf } from '../services/app.ts'
import { type JsonSchema, jsonSchemaOf } from './json-schema.ts'
import { IDEMPOTENCY_KEY, type Operation, UNDESCRIBED, wrapped } from './operation.ts'

// These dialects declare their routes, but read most bodies and write all answers in code.

const ANY_BODY = { schema: UNDESCRIBED, required: true }

export function keystoneOperations(): Operation[] {
  // A route with a wildcard is middleware, or only refuses.
  const routes = keystoneApp.routes.filter(({ path }) => path !== '/' && !path.includes('*'))
  return routes.map(({ method, path }): Operation => {
    const call = { tag: 'Keystone', method, path: `/identity${path}`, status: '2XX', answer: UNDESCRIBED } as const
    if (method === 'POST' && path === '/v3/auth/tokens') {
      const body = { schema: jsonSchemaOf(tokenRoutes['POST /auth/tokens'].body), required: true }
      const summary = 'Log in. The token is in the header X-Subject-Token of the answer'
      return { ...call, summary, body, status: 201, open: true }
    }
    const body = ['POST', 'PATCH'].includes(method) ? ANY_BODY : undefined
    return { ...call, summary: `${method} ${path}`, body, open: path === '/v3' }
  })
}

function conditionsOf({ action, since = OLDEST, until = NEWEST, admin }: Route): string {
  return `- ${action ? `Action \`${action}\`, microversions` : 'Microversions'} ${since} to ${until}${admin ? ', for admins' : ''}`
}

/** Routes that differ only in their action or their microversions are one operation. */
export function manilaOperations(): Operation[] {
  const version = { name: VERSION_HEADER, in: 'header', schema: { type: 'string', default: OLDEST } } as const
  return [...groupBy(manilaRoutes, ({ method, path }) => `${method} ${path}`)].map(([summary, routes]) => {
    const [method = '', path = ''] = summary.split(' ')
    const statuses = new Set(routes.map(({ status = 200 }) => status))
    const [status = 200] = statuses
    return {
      tag: 'Manila',
      method,
      path: `/share/v2${path}`,
      summary,
      description: routes.map(conditionsOf).join('\n'),
      parameters: [version],
      body: ['POST', 'PUT'].includes(method) ? ANY_BODY : undefined,
      status: statuses.size > 1 ? '2XX' : status,
      answer: method === 'DELETE' ? undefined : UNDESCRIBED,
    }
  })
}

const TEXT: JsonSchema = { type: 'string' }
const TEXTS: JsonSchema = { type: 'array', items: TEXT }
const FIELD_TYPES: Record<keyof FieldTypes, JsonSchema> = {
  text: TEXT,
  texts: TEXTS,
  integer: { type: 'integer' },
  boolean: { type: 'boolean' },
  address: TEXT,
  addresses: TEXTS,
  cidr: TEXT,
  mac: TEXT,
}

function objectOf(fields: Fields): JsonSchema {
  const properties = Object.entries(fields).map(([name, { type, nullable }]) => [
    name,
    nullable ? { anyOf: [FIELD_TYPES[type], { type: 'null' }] } : FIELD_TYPES[type],
  ])
  const required = Object.keys(fields).filter((name) => fields[name]?.required)
  return { type: 'object', properties: Object.fromEntries(properties), required }
}

/** Those of the built-in network services. */
export function serviceOperations(): Operation[] {
  return BUILT_IN.flatMap((service) =>
    routesOf(service).map(({ method, path, role, body }) => ({
      tag: 'Network services',
      method,
      path: `/services/v1/${service.name}${path}`,
      summary: `${method} ${path} of ${service.name}`,
      description: `Needs the ${role} role.`,
      parameters: method === 'POST' ? [IDEMPOTENCY_KEY] : [],
      body: body && { schema: wrapped(body.name, objectOf(body.fields)), required: true },
      status: '2XX' as const,
      answer: method === 'DELETE' ? undefined : UNDESCRIBED,
    })),
  )
}
