import * as v from 'valibot'
import { refusal } from '../../core/platform/errors.ts'
import { describeIssue } from '../values.ts'
import { badRequest } from './error.ts'
import type { AnyFields } from './fields.ts'
import { CONVERSIONS, isObject, LONGEST_LIST } from './values.ts'

type Attributes = Record<string, unknown>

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

/** Checks the body of a create: one resource, or a list of them for a bulk request. */
export function readMembers(
  {
    name,
    collection,
    fields,
    verbs,
  }: { name: string; collection: string; fields: AnyFields; verbs: readonly string[] },
  body: unknown,
): Attributes | Attributes[] {
  if (!isObject(body) || !Object.hasOwn(body, collection)) return readOne(fields, unwrap(body, name), 'create')
  const sent = body[collection]
  if (!verbs.includes('bulk')) throw badRequest(`Bulk operation not supported. Create ${collection} one at a time.`)
  if (!Array.isArray(sent) || sent.length === 0) throw badRequest(`'${collection}' must be a list that is not empty.`)
  if (sent.length > LONGEST_LIST) {
    throw refusal('too_large', `${sent.length} ${collection} are far more than one request may create. Split it.`)
  }
  // Each member may have an envelope of its own.
  return sent.map((member) => readOne(fields, isObject(member) ? (member[name] ?? member) : member, 'create'))
}

/** Checks the attributes of one resource, and gives them their stored names. */
export function readOne(fields: AnyFields, sent: unknown, verb: 'create' | 'update'): Attributes {
  if (!isObject(sent)) throw badRequest('The attributes of a resource must be given as an object.')
  const unknown = Object.keys(sent).filter((name) => !Object.hasOwn(fields, name))
  if (unknown.length > 0) throw badRequest(`Unrecognized attribute(s) '${unknown.join(', ').slice(0, 255)}'.`)
  const checked: Attributes = {}
  for (const [name, value] of Object.entries(sent)) {
    const schema = fields[name]?.[verb]
    if (!schema && verb === 'create') throw badRequest(`Attribute '${name}' not allowed in POST.`)
    if (!schema) throw badRequest(`Cannot update read-only attribute ${name}.`)
    checked[name] = parseValue(name, schema, value)
  }
  const attributes = Object.entries(verb === 'create' ? completed(fields, checked) : checked)
  return Object.fromEntries(attributes.map(([name, value]) => [fields[name]?.stored ?? name, value]))
}

/** `tenant_id` is another name for `project_id`, and an empty one is none. */
function completed(fields: AnyFields, { tenant_id: tenant, ...attributes }: Attributes): Attributes {
  const missing = Object.keys(fields).find((name) => fields[name]?.required && attributes[name] === undefined)
  if (missing) throw badRequest(`Required attribute '${missing}' not specified.`)
  const project = attributes.project_id || tenant || undefined
  // Clients compare this message word for word.
  if (tenant && tenant !== project) throw badRequest("'project_id' and 'tenant_id' do not match")
  return { ...attributes, project_id: project }
}
