import * as v from 'valibot'
import type { Described } from '../../core/network/model.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import * as saved from '../inventory/values.ts'
import { byNumber, exactly, type Filter } from './filters.ts'
import { text } from './values.ts'

/**
 * One attribute of a resource, under its name on the wire. Parsing, answers, filters, the OpenAPI document, the client's
 * types, events, the export and the import from another Neutron all follow from it.
 */
export interface Field<T> {
  /** The property that it shows and sets. Events have that under the field's name, and exports in snake case. */
  readonly stored?: keyof T & string
  /** Its value, if that is not the stored one. `undefined` leaves it out. With neither, the handler loads it. */
  readonly show?: (item: T) => unknown
  /** Its type in an answer, if that is not the type of `create`. */
  readonly type?: v.GenericSchema
  /** Only admins are shown it. Who may set it is for core to say. */
  readonly admin?: true
  /** It is never shown. */
  readonly hidden?: true
  /** What a POST may give for it. */
  readonly create?: v.GenericSchema
  readonly required?: true
  /** What a PUT may give for it. */
  readonly update?: v.GenericSchema
  readonly filter?: Filter<T>
  /** Lists can be sorted by it: by its stored value, or else as it is shown. */
  readonly sort?: true
  /** The members of its project see it in events. Without this, only admins do. */
  readonly event?: true
  /** Its type in an export, with the default of an import that leaves it out. Without this, it is not exported. */
  readonly record?: v.GenericSchema
}

export type Fields<T> = Readonly<Record<string, Field<T>>>

/** A table of fields, for code that does not care whose they are. */
export type AnyFields = Readonly<Record<string, Omit<Field<never>, 'stored'> & { readonly stored?: string }>>

export function shownValue<T>({ show, stored }: Field<T>, item: T): unknown {
  return show ? show(item) : stored && item[stored]
}

/** For a field that both POST and PUT may give. */
export function writable<S extends v.GenericSchema>(schema: S): { create: S; update: S } {
  return { create: schema, update: schema }
}

/** For a field that lists are filtered and sorted by. */
export const searchable = { filter: exactly, sort: true } as const

export const searchableNumber = { filter: byNumber, sort: true } as const

/** Types for answers. */
export const string = v.string()
export const strings = v.array(string)
export const stringOrNull = v.nullable(string)
export const number = v.pipe(v.number(), v.integer())

const timestamp = (milliseconds: number): string => `${new Date(milliseconds).toISOString().slice(0, 19)}Z`

/** The fields of everything that is stored. */
export const standardFields = {
  id: { stored: 'id', type: string, ...searchable, record: saved.id },
  created_at: { show: ({ createdAt }) => timestamp(createdAt), type: string, filter: exactly },
  updated_at: { show: ({ updatedAt }) => timestamp(updatedAt), type: string, filter: exactly },
  revision_number: { show: ({ revision }) => revision, type: number, filter: byNumber },
} satisfies Fields<Resource>

/** Those, and the fields of everything that a project owns. */
export const ownedFields = {
  ...standardFields,
  name: { stored: 'name', ...writable(text), ...searchable, event: true, record: saved.blank },
  description: { stored: 'description', ...writable(text), filter: exactly, event: true, record: saved.blank },
  project_id: { stored: 'projectId', create: text, ...searchable, record: v.optional(saved.text) },
  tenant_id: { show: ({ projectId }: Pick<Described, 'projectId'>) => projectId, create: text, ...searchable },
  tags: { stored: 'tags', type: strings, event: true, record: saved.some(saved.text, 50) },
} satisfies Fields<Described>

type Verb = 'create' | 'update'
type With<F, Has> = { [N in keyof F]: F[N] extends Has ? N : never }[keyof F]
type Flat<T> = { [K in keyof T]: T[K] }
type Input<Holder, K extends string> =
  Holder extends Record<K, infer S extends v.GenericSchema> ? v.InferInput<S> : never
type Shown<F> = Exclude<F extends { type: unknown } ? Input<F, 'type'> : Input<F, 'create'>, undefined>
type Visible<F> = Exclude<keyof F, With<F, { hidden: true }>>
type Omissible<F> = With<F, { admin: true } | { type: { type: 'optional' } }>
type Needed<F, V> = V extends 'create' ? With<F, { required: true }> : never
type Allowed<F, V extends Verb> = With<F, Record<V, unknown>>

/** A resource as it is answered. */
export type Answer<F> = Flat<
  { [N in Exclude<Visible<F>, Omissible<F>>]: Shown<F[N]> } & { [N in Visible<F> & Omissible<F>]?: Shown<F[N]> }
>

/** A body as a client sends it. What an answer shows can be sent back. */
export type Body<F, V extends Verb> = Flat<
  { [N in Allowed<F, V>]?: Input<F[N], V> | Shown<F[N]> } & { [N in Needed<F, V>]: Input<F[N], V> }
>

type Renamed<F, Names extends keyof F, V extends Verb> = {
  [N in Names as F[N] extends { stored: infer S extends string } ? S : N]: F[N] extends Record<
    V,
    infer S extends v.GenericSchema
  >
    ? v.InferOutput<S>
    : never
}

/** A body once it has been checked, under the stored names. */
export type Checked<F, V extends Verb> = Partial<Renamed<F, Allowed<F, V>, V>> & Renamed<F, Needed<F, V>, V>

/** The schema of an answer or of a body, for the OpenAPI document. */
export function schemaOf(fields: AnyFields, part: Verb | 'answer'): v.GenericSchema {
  const entries = Object.entries(fields).flatMap(([name, field]) => {
    const schema = part === 'answer' ? !field.hidden && (field.type ?? field.create) : field[part]
    if (!schema) return []
    if (part !== 'answer') return [[name, part === 'create' && field.required ? schema : v.optional(schema)]]
    return [[name, field.admin ? v.optional(v.pipe(schema, v.description('Shown only to admins.'))) : schema]]
  })
  return part === 'answer' ? v.object(Object.fromEntries(entries)) : v.strictObject(Object.fromEntries(entries))
}
