import * as v from 'valibot'
import { CONVERSIONS, isObject } from '../../contract/neutron/values.ts'
import { describeIssue } from '../../contract/values.ts'
import { badRequest } from './errors.ts'
import type { CreateBody, Fields, UpdateBody } from './fields.ts'

/** Checks one attribute. `type` is the error's, if it is not the usual one. */
export function parseValue<T>(name: string, schema: v.GenericSchema<unknown, T>, value: unknown, type?: string): T {
  const result = v.safeParse(v.object({ [name]: schema }), { [name]: value }, { abortEarly: true })
  if (result.success) return result.output[name] as T
  const [issue] = result.issues
  throw badRequest(describeIssue(issue), type ?? (CONVERSIONS.includes(issue.message) ? 'InvalidInput' : undefined))
}

/** What a body holds under `key`. */
export function unwrap(body: unknown, key: string): unknown {
  if (isObject(body) && Object.hasOwn(body, key)) return body[key]
  throw badRequest(`Unable to find '${key}' in the request body. Send {"${key}": ...}.`)
}

/** Checks a POST's attributes. `tenant_id` is another name for `project_id`, and an empty one is none. */
export function parseCreate<F extends Fields<never>>(fields: F, attributes: unknown): CreateBody<F> {
  const body = parseAttributes(fields, attributes, 'create')
  for (const [name, field] of Object.entries(fields)) {
    if (field.required && body[name] === undefined) throw badRequest(`Required attribute '${name}' not specified.`)
  }
  body.project_id ||= body.tenant_id || undefined
  if (body.tenant_id && body.tenant_id !== body.project_id) {
    // Clients compare this message word for word.
    throw badRequest("'project_id' and 'tenant_id' do not match")
  }
  return body as CreateBody<F>
}

export function parseUpdate<F extends Fields<never>>(fields: F, attributes: unknown): UpdateBody<F> {
  return parseAttributes(fields, attributes, 'update') as UpdateBody<F>
}

function parseAttributes(
  fields: Fields<never>,
  attributes: unknown,
  verb: 'create' | 'update',
): Record<string, unknown> {
  if (!isObject(attributes)) throw badRequest('The attributes of a resource must be given as an object.')
  const unknown = Object.keys(attributes).filter((name) => !Object.hasOwn(fields, name))
  if (unknown.length > 0) throw badRequest(`Unrecognized attribute(s) '${unknown.join(', ').slice(0, 255)}'.`)
  const body: Record<string, unknown> = {}
  for (const [name, value] of Object.entries(attributes)) {
    const schema = fields[name]?.[verb]
    if (!schema) {
      throw badRequest(
        verb === 'create' ? `Attribute '${name}' not allowed in POST.` : `Cannot update read-only attribute ${name}.`,
      )
    }
    body[name] = parseValue(name, schema, value)
  }
  return body
}
