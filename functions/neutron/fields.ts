import type * as v from 'valibot'
import { text } from '../../contract/neutron/values.ts'
import type { Described } from '../../core/network/model.ts'
import { isAdmin } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import { byNumber, exactly, type Filter } from './filters.ts'

/** One attribute of a resource, under its name on the wire. */
export interface Field<T> {
  /** Its value. `undefined` leaves the attribute out. */
  readonly show?: (item: T) => unknown
  /** For a value that costs a read: it is fetched only for an answer that includes it. */
  readonly load?: (ctx: Context, item: T) => Promise<unknown>
  /** Only admins are shown it. Who may set it is for core to say. */
  readonly admin?: true
  /** It is filtered and sorted by, but never shown. */
  readonly hidden?: true
  /** What a POST may give for it. */
  readonly create?: v.GenericSchema
  readonly required?: true
  /** What a PUT may give for it. */
  readonly update?: v.GenericSchema
  readonly filter?: Filter<T>
  /** Lists can be sorted by it: as it is shown, or by another value. */
  readonly sort?: true | ((item: T) => number)
}

export type Fields<T> = Readonly<Record<string, Field<T>>>

type Parsed<F, Verb extends string> = {
  [Name in keyof F as F[Name] extends Record<Verb, unknown> ? Name : never]: F[Name] extends Record<
    Verb,
    v.GenericSchema<unknown, infer Value>
  >
    ? Value
    : never
}

type RequiredIn<F> = { [Name in keyof F]: F[Name] extends { required: true } ? Name : never }[keyof F]

/** A POST's attributes, once they have been checked against a table of fields. */
export type CreateBody<F> = Partial<Parsed<F, 'create'>> & Parsed<Pick<F, RequiredIn<F>>, 'create'>

/** A PUT's attributes, likewise. */
export type UpdateBody<F> = Partial<Parsed<F, 'update'>>

/** For a field that both POST and PUT may give. */
export function writable<S extends v.GenericSchema>(schema: S): { create: S; update: S } {
  return { create: schema, update: schema }
}

/** For a field that lists are filtered and sorted by, as it is shown. */
export const searchable = { filter: exactly, sort: true } as const

type StandardFields<T> = Record<'id' | 'created_at' | 'updated_at' | 'revision_number', Field<T>>

type OwnedFields<T> = StandardFields<T> &
  Record<'name' | 'description', Field<T> & { create: typeof text; update: typeof text }> &
  Record<'project_id' | 'tenant_id', Field<T> & { create: typeof text }> &
  Record<'tags', Field<T>>

function timestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`
}

/** The fields of everything that is stored. `of` finds it in what core answers. */
export function standardFields<T>(of: (item: T) => Resource): StandardFields<T> {
  return {
    id: { show: (item) => of(item).id, ...searchable },
    created_at: { show: (item) => timestamp(of(item).createdAt), filter: exactly },
    updated_at: { show: (item) => timestamp(of(item).updatedAt), filter: exactly },
    revision_number: { show: (item) => of(item).revision, filter: byNumber },
  }
}

/** Those, and the fields of everything that a project owns. */
export function ownedFields<T>(of: (item: T) => Described): OwnedFields<T> {
  const project = { show: (item: T) => of(item).projectId, create: text, ...searchable }
  return {
    ...standardFields(of),
    name: { show: (item) => of(item).name, ...writable(text), ...searchable },
    description: { show: (item) => of(item).description, ...writable(text), filter: exactly },
    project_id: project,
    tenant_id: project,
    tags: { show: (item) => of(item).tags },
  }
}

export type Shown = Record<string, unknown>

/** Makes the function that renders items for one request. `wanted` is its `fields`; unknown names are dropped. */
export function presenter<T>(
  ctx: Context,
  fields: Fields<T>,
  wanted: readonly string[] = [],
): (item: T) => Promise<Shown> {
  const admin = isAdmin(ctx)
  const chosen = Object.entries(fields).filter(
    ([name, field]) => !field.hidden && (admin || !field.admin) && (wanted.length === 0 || wanted.includes(name)),
  )
  return async (item) => {
    const shown: Shown = {}
    for (const [name, { show, load }] of chosen) shown[name] = load ? await load(ctx, item) : show?.(item)
    return shown
  }
}
