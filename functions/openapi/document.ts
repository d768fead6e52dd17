import * as v from 'valibot'
import { keystoneRoutes } from '../../contract/keystone/routes.ts'
import { manilaRoutes } from '../../contract/manila/routes.ts'
import { nativeRoutes } from '../../contract/native/routes.ts'
import { neutronRoutes } from '../../contract/neutron/routes.ts'
import { parseSignature, type Route, type Routes, statusOf } from '../../contract/route.ts'
import { groupBy } from '../../core/platform/group-by.ts'
import { BUILT_IN } from '../../core/services/plugins/built-in.ts'
import manifest from '../../package.json' with { type: 'json' }
import { describeRoutes } from '../services/app.ts'
import { type JsonSchema, jsonSchemaOf } from './json-schema.ts'

type Named = Record<string, JsonSchema>

const [text, open] = [v.string(), { open: true, answer: v.looseObject({}) } as const]
const problem = v.object({
  type: text,
  title: text,
  status: v.pipe(v.number(), v.integer()),
  detail: text,
  code: text,
  request_id: text,
})

const idempotencyKey = v.object({
  'Idempotency-Key': v.optional(
    v.pipe(
      v.string(),
      v.minLength(1),
      v.maxLength(255),
      v.description('A repeat of a create with the same key gets the first answer.'),
    ),
  ),
})

/** The tables of routes, each with its tag and its root. */
function tables(): (readonly [tag: string, root: string, routes: Routes])[] {
  return [
    ['Berth', '', { 'GET /healthz': { ...open, summary: 'Answer once requests can be served' } }],
    [
      'Berth',
      '/v1',
      {
        'GET /openapi.json': { ...open, summary: 'Get this document', answer: v.record(v.string(), v.unknown()) },
        ...nativeRoutes,
      },
    ],
    ['Neutron', '/network/v2.0', neutronRoutes],
    ['Manila', '/share/v2', manilaRoutes],
    ['Keystone', '/identity/v3', keystoneRoutes],
    ...BUILT_IN.map(
      (service) => ['Network services', `/services/v1/${service.name}`, describeRoutes(service)] as const,
    ),
  ]
}

const TAGS = {
  Berth: 'What only Berth has.',
  Neutron: "Neutron's API.",
  Manila: "Manila's API. The routes that differ only in their action or microversions are one operation.",
  Keystone: "The part of Keystone's API that clients need.",
  'Network services': 'The built-in services, in JSON. Left out: plug-ins, and XML.',
}

const COMPONENTS = {
  securitySchemes: { token: { type: 'apiKey', in: 'header', name: 'X-Auth-Token' } },
  responses: {
    Problem: {
      description: 'An RFC 9457 problem document. Tell problems apart by `code`.',
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
    },
    Refusal: { description: "An error in the dialect's own form." },
  },
}

/** As in `getV1HostsByName`. It follows from the route, and so is as stable as that. */
function idOf(method: string, path: string): string {
  const words = path
    .replaceAll(':', 'by/')
    .replaceAll('_', '/_')
    .split(/[^\w]+/)
  return method.toLowerCase() + words.map((word) => word.replace(/^./, (letter) => letter.toUpperCase())).join('')
}

function parametersOf(place: 'query' | 'header', schema: v.GenericSchema | undefined): object[] {
  const { properties = {}, required = [] } = schema ? jsonSchemaOf(schema) : {}
  return Object.entries(properties as Named).map(([name, { description, ...schema }]) => ({
    name,
    in: place,
    required: required.includes(name),
    description,
    schema,
  }))
}

function contentOf(schemas: readonly (v.GenericSchema | undefined)[], named: Named): object | undefined {
  const anyOf = [...new Set(schemas)].flatMap((schema) => (schema ? jsonSchemaOf(schema, named) : []))
  return anyOf[0] && { 'application/json': { schema: anyOf.length > 1 ? { anyOf } : anyOf[0] } }
}

/** Every create takes a key, but for those that answer with a secret, which is never stored. */
function takesKey({ status, creates, answer, open }: Route): boolean {
  if (open || !(creates || status === 201)) return false
  return !/"(secret|password)":/.test(JSON.stringify(answer ? jsonSchemaOf(answer) : ''))
}

/** The routes share their method and path. */
function operation(
  tag: string,
  method: string,
  path: string,
  routes: readonly [Route, ...Route[]],
  named: Named,
): object {
  const [first, second] = routes
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }))
  const key = method === 'POST' && routes.some(takesKey) ? idempotencyKey : undefined
  const body = contentOf(
    routes.map((route) => route.body),
    named,
  )
  const answers = [...groupBy(routes, (route) => String(statusOf(route)))].map(([status, some]) => [
    status,
    {
      description: 'Done.',
      content: contentOf(
        some.map((route) => route.answer),
        named,
      ),
    },
  ])
  return {
    operationId: idOf(method, path),
    tags: [tag],
    summary: second ? `${method} ${path}` : first.summary,
    description: second
      ? routes.map(({ summary, description }) => `- ${summary}. ${description}`).join('\n')
      : first.description,
    security: first.open && [],
    parameters: [
      ...inPath,
      ...parametersOf('query', first.query),
      ...parametersOf('header', first.headers),
      ...parametersOf('header', key),
    ],
    requestBody: body && { required: first.body?.type !== 'optional', content: body },
    responses: {
      ...Object.fromEntries(answers),
      default: { $ref: `#/components/responses/${tag === 'Berth' ? 'Problem' : 'Refusal'}` },
    },
  }
}

function describeApi(): object {
  const paths: Record<string, Record<string, object>> = {}
  const schemas: Named = { Problem: jsonSchemaOf(problem) }
  for (const [tag, root, table] of tables()) {
    for (const [signature, entries] of groupBy(Object.entries(table), ([key]) => key.split(' ', 2).join(' '))) {
      const { method, path } = parseSignature(signature)
      const whole = root + path.replace(/\/$/, '')
      const template = whole.replace(/:(\w+)/g, '{$1}')
      const routes = entries.map(([, route]) => route) as [Route, ...Route[]]
      paths[template] = { ...paths[template], [method.toLowerCase()]: operation(tag, method, whole, routes, schemas) }
    }
  }
  const tags = Object.entries(TAGS).map(([name, description]) => ({ name, description }))
  return { security: [{ token: [] }], tags, paths, components: { ...COMPONENTS, schemas } }
}

let described: object | undefined

/** The OpenAPI 3.1 document of the deployment at `url`. It is made from the routes' own schemas, on first use. */
export function openApiDocument(url: string): object {
  described ??= describeApi()
  const { version, description, license } = manifest
  const info = { title: 'Berth', version, description, license: { name: license, identifier: license } }
  return { openapi: '3.1.0', info, servers: [{ url }], ...described }
}
