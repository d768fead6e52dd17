import type * as v from 'valibot'
import { ANSWERS } from '../../contract/neutron/answers.ts'
import { agentResource } from '../neutron/agents.ts'
import type { Field } from '../neutron/fields.ts'
import { availabilityResource } from '../neutron/ip-availability.ts'
import { networkResource } from '../neutron/networks.ts'
import { portResource } from '../neutron/ports.ts'
import { segmentRangeResource } from '../neutron/segment-ranges.ts'
import { segmentResource } from '../neutron/segments.ts'
import { subnetPoolResource } from '../neutron/subnet-pools.ts'
import { subnetResource } from '../neutron/subnets.ts'
import { tagList } from '../neutron/tags.ts'
import { type JsonSchema, jsonSchemaOf } from './json-schema.ts'
import { IDEMPOTENCY_KEY, type Operation, type Parameter, reference, wrapped } from './operation.ts'

/** What the document needs to know of a resource type. */
interface Declared extends Partial<Record<'create' | 'createMany' | 'update' | 'remove' | 'tags' | 'admin', unknown>> {
  readonly name: string
  readonly collection: string
  readonly fields: Readonly<Record<string, Field<never>>>
}

export const RESOURCES: readonly Declared[] = [
  networkResource,
  segmentResource,
  subnetResource,
  portResource,
  subnetPoolResource,
  segmentRangeResource,
  availabilityResource,
  // Its `create` only refuses.
  { ...agentResource, create: undefined },
]

function titleOf({ name }: Declared): string {
  return name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase())
}

function namesOf({ fields }: Declared, keep: (field: Field<never>) => unknown): string[] {
  return Object.entries(fields).flatMap(([name, field]) => (keep(field) ? name : []))
}

function sent(type: Declared, verb: 'create' | 'update'): JsonSchema {
  const properties = Object.entries(type.fields).flatMap(([name, { [verb]: schema }]) =>
    schema ? [[name, jsonSchemaOf(schema)]] : [],
  )
  const required = namesOf(type, (field) => verb === 'create' && field.required)
  return { type: 'object', properties: Object.fromEntries(properties), required, additionalProperties: false }
}

/** Where no answer is declared, a field is named but has no type. */
function shown(type: Declared): JsonSchema {
  const declared = (ANSWERS as Readonly<Record<string, v.GenericSchema>>)[type.name]
  const { properties = {}, required } = declared ? jsonSchemaOf(declared) : {}
  const described = namesOf(type, (field) => !field.hidden).map((name) => {
    const note = type.fields[name]?.admin && { description: 'Shown only to admins.' }
    return [name, { ...(properties[name] as JsonSchema | undefined), ...note }]
  })
  return { type: 'object', properties: Object.fromEntries(described), required }
}

export function neutronSchemas(): Record<string, JsonSchema> {
  return Object.fromEntries(
    RESOURCES.flatMap((type) => [
      [titleOf(type), shown(type)],
      ...(type.create ? [[`New${titleOf(type)}`, sent(type, 'create')]] : []),
      ...(type.update ? [[`${titleOf(type)}Change`, sent(type, 'update')]] : []),
    ]),
  )
}

function list(items: JsonSchema): JsonSchema {
  return { type: 'array', items }
}

function inQuery(name: string, schema: JsonSchema, description?: string): Parameter {
  return { name, in: 'query', schema, description }
}

const TEXTS = list({ type: 'string' })
const LINKS = list({ type: 'object', properties: { rel: { enum: ['next', 'previous'] }, href: { type: 'string' } } })
const FIELDS = inQuery('fields', TEXTS, 'Show only these. The answer then lacks fields that are marked as required.')
const IF_MATCH: Parameter = {
  name: 'If-Match',
  in: 'header',
  schema: { type: 'string', examples: ['revision_number=3'] },
}

function listParameters(type: Declared): Parameter[] {
  const byTags = type.tags ? ['tags', 'tags-any', 'not-tags', 'not-tags-any'] : []
  return [
    ...[...namesOf(type, (field) => field.filter), ...byTags].map((name) => inQuery(name, TEXTS)),
    FIELDS,
    inQuery('limit', { type: 'integer', minimum: 0 }),
    inQuery('marker', { type: 'string' }),
    inQuery('page_reverse', { type: 'boolean' }),
    inQuery('sort_key', list({ type: 'string', enum: namesOf(type, (field) => field.sort) })),
    inQuery('sort_dir', list({ type: 'string', enum: ['asc', 'desc'] })),
  ]
}

function operationsOf(type: Declared): Operation[] {
  const { name, collection } = type
  const [title, noun, nouns] = [titleOf(type), name.replaceAll('_', ' '), collection.replaceAll('_', ' ')]
  const all = {
    tag: 'Neutron',
    path: `/network/v2.0/${collection}`,
    description: type.admin ? 'For admins.' : undefined,
  }
  const one = { ...all, path: `${all.path}/:id`, status: 200, answer: wrapped(name, reference(title)) }
  const oneOrMany = (schema: JsonSchema): JsonSchema =>
    type.createMany ? { oneOf: [wrapped(name, schema), wrapped(collection, list(schema))] } : wrapped(name, schema)
  const page = { [collection]: list(reference(title)), [`${collection}_links`]: LINKS }
  const tags = wrapped('tags', jsonSchemaOf(tagList))
  const tagged = { ...one, path: `${one.path}/tags`, answer: tags }
  const operations: (Operation | false)[] = [
    {
      ...all,
      method: 'GET',
      summary: `List ${nouns}`,
      parameters: listParameters(type),
      status: 200,
      answer: { type: 'object', properties: page, required: [collection] },
    },
    Boolean(type.create) && {
      ...all,
      method: 'POST',
      summary: `Create one ${noun}${type.createMany ? ', or several at once' : ''}`,
      parameters: [IDEMPOTENCY_KEY],
      body: { schema: oneOrMany(reference(`New${title}`)), required: true },
      status: 201,
      answer: oneOrMany(reference(title)),
    },
    { ...one, method: 'GET', summary: `Show one ${noun}`, parameters: [FIELDS] },
    Boolean(type.update) && {
      ...one,
      method: 'PUT',
      summary: `Change one ${noun}`,
      parameters: [IF_MATCH],
      body: { schema: wrapped(name, reference(`${title}Change`)), required: true },
    },
    Boolean(type.remove) && {
      ...one,
      method: 'DELETE',
      summary: `Delete one ${noun}`,
      parameters: [IF_MATCH],
      status: 204,
      answer: undefined,
    },
    Boolean(type.tags) && { ...tagged, method: 'GET', summary: `List the tags of one ${noun}` },
    Boolean(type.tags) && {
      ...tagged,
      method: 'PUT',
      summary: `Replace the tags of one ${noun}`,
      parameters: [IF_MATCH],
      body: { schema: tags, required: true },
    },
  ]
  return operations.filter((operation) => operation !== false)
}

export function neutronOperations(): Operation[] {
  return RESOURCES.flatMap(operationsOf)
}
