import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema'
import * as v from 'valibot'
import * as manila from '../../contract/manila/values.ts'
import { anyObject, flag, integer, text, uuid } from '../../contract/neutron/values.ts'
import { bigCount, cidr, ipAddress, macAddress, queryBoolean } from '../../contract/values.ts'

export type { JsonSchema }

/** The step of a pipe that reads its input. It keeps its identity when the pipe is extended. */
function readerOf(schema: v.GenericSchema): unknown {
  return (schema as unknown as { pipe: readonly unknown[] }).pipe.at(-1)
}

/** What each step that is written as code accepts, in its canonical form. */
const READERS = new Map<unknown, JsonSchema>([
  [readerOf(flag), { type: 'boolean' }],
  [readerOf(manila.flag), { type: 'boolean' }],
  [readerOf(manila.pairs), { type: 'object', additionalProperties: { type: ['string', 'number', 'boolean'] } }],
  [readerOf(queryBoolean), { type: 'boolean' }],
  [readerOf(integer), { type: 'integer' }],
  [readerOf(anyObject), { type: 'object' }],
  [readerOf(text), { type: 'string', maxLength: 255 }],
  [readerOf(uuid), { type: 'string', format: 'uuid' }],
  [readerOf(ipAddress), { type: 'string', examples: ['192.0.2.10', '2001:db8::10'] }],
  [readerOf(cidr), { type: 'string', examples: ['192.0.2.0/24', '2001:db8::/64'] }],
  [readerOf(macAddress), { type: 'string', examples: ['fa:16:3e:00:00:01'] }],
])

/**
 * A valibot schema in JSON Schema 2020-12. A rule that only code can state is left out, so it accepts a little more. One
 * with a title is put among the `named`, and referred to.
 */
export function jsonSchemaOf(schema: v.GenericSchema, named: Record<string, JsonSchema> = {}): JsonSchema {
  const {
    $schema: _dialect,
    $defs: _inlined,
    ...converted
  } = toJsonSchema(schema, {
    target: 'draft-2020-12',
    errorMode: 'ignore',
    overrideSchema({ valibotSchema, jsonSchema }) {
      if (v.isOfType('lazy', valibotSchema)) {
        return jsonSchemaOf((valibotSchema as v.LazySchema<v.GenericSchema>).getter(undefined), named)
      }
      if ('options' in bigCount && Reflect.get(valibotSchema, 'options') === bigCount.options) {
        return { type: 'integer', minimum: 0 }
      }
      // What stands in for null is no default: a client that sent it unasked would clear the field.
      if (valibotSchema.type === 'nullable') return { ...jsonSchema, default: undefined }
      // In a query, a number's default is declared as text.
      const numeric = jsonSchema.type === 'integer' && typeof jsonSchema.default === 'string'
      return numeric ? { ...jsonSchema, default: Number(jsonSchema.default) } : undefined
    },
    overrideAction({ valibotAction: action, jsonSchema }) {
      if (action.type === 'title' && jsonSchema.title) {
        named[jsonSchema.title] = jsonSchema
        return { $ref: `#/components/schemas/${jsonSchema.title}` }
      }
      if (Reflect.get(action, 'operation') === Number) return { type: 'integer' }
      // A pattern has no flags, and would mean something else without them.
      if (Reflect.get(action, 'requirement')?.flags) return { ...jsonSchema, pattern: undefined }
      return READERS.get(action)
    },
  })
  return converted
}
