import { nativeRoutes } from '../../contract/native/routes.ts'
import { parseSignature, type Route, statusOf } from '../../contract/route.ts'
import { type JsonSchema, jsonSchemaOf } from './json-schema.ts'
import { IDEMPOTENCY_KEY, type Operation, type Parameter } from './operation.ts'

const tag = 'Berth'

function queryOf({ query }: Route): Parameter[] {
  const { properties = {}, required = [] } = query ? jsonSchemaOf(query) : {}
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, { description, ...schema }]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    description,
    schema,
  }))
}

/** Every create does, but for those that answer with a secret, which is never stored. */
function takesKey(signature: string, { status, answer }: Route): boolean {
  return (
    signature.startsWith('POST') &&
    status === 201 &&
    !(answer && JSON.stringify(jsonSchemaOf(answer)).includes('"secret":'))
  )
}

export function nativeOperations(): Operation[] {
  const open = { tag, method: 'GET', status: 200, answer: { type: 'object' }, open: true } as const
  return [
    { ...open, path: '/healthz', summary: 'Answer once requests can be served' },
    { ...open, path: '/v1/openapi.json', summary: 'Get this document' },
    ...Object.entries<Route>(nativeRoutes).map(([signature, route]) => ({
      tag,
      method: parseSignature(signature).method,
      path: `/v1${parseSignature(signature).path}`,
      summary: route.summary,
      parameters: [...queryOf(route), ...(takesKey(signature, route) ? [IDEMPOTENCY_KEY] : [])],
      body: route.body && { schema: jsonSchemaOf(route.body), required: route.body.type !== 'optional' },
      status: statusOf(route),
      answer: route.answer && jsonSchemaOf(route.answer),
    })),
  ]
}
