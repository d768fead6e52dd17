import * as v from 'valibot'
import type { Route, Routes } from '../route.ts'
import { TAG_FILTERS } from '../values.ts'
import { readMembers, readOne, unwrap } from './bodies.ts'
import { type AnyFields, number, schemaOf, string, strings } from './fields.ts'
import { tagList } from './values.ts'

export interface NeutronRoute extends Route {
  /** Reads the body, if checking each of its attributes against `body` would not give Neutron's errors. */
  readonly read?: (body: unknown) => unknown
  /** To anyone but an admin, the path does not exist. */
  readonly hidden?: true
}

export type Verb = 'create' | 'bulk' | 'update' | 'delete' | 'tags'

export interface Declaration<F extends AnyFields> {
  /** The singular, as it is written in bodies. */
  readonly name: string
  /** The plural, if it is not the singular with an s. */
  readonly collection?: string
  /** Its part of the path, if that is not the plural. */
  readonly path?: string
  readonly fields: F
  /** Besides listing and showing. */
  readonly verbs: readonly Verb[]
  /** Only admins see any. */
  readonly admin?: true
}

export interface NeutronResource<F extends AnyFields = AnyFields> extends Declaration<F> {
  readonly collection: string
  readonly path: string
  /** The route that lists it, for other paths that do. */
  readonly listing: NeutronRoute
  readonly routes: Routes<NeutronRoute>
}

export const ifMatch = v.object({ 'If-Match': v.optional(v.pipe(string, v.examples(['revision_number=3']))) })

const links = v.array(v.object({ rel: v.picklist(['next', 'previous']), href: string }))
const wanted = v.pipe(
  strings,
  v.description('Show only these. The answer then lacks fields that are marked as required.'),
)

/** The query of a list: its filters, order, paging and fields. */
function listQuery(fields: AnyFields): v.GenericSchema {
  const names = (has: 'filter' | 'sort'): string[] => Object.keys(fields).filter((name) => fields[name]?.[has])
  const filters = [...names('filter'), ...(fields.tags ? TAG_FILTERS.keys() : [])]
  return v.partial(
    v.object({
      ...Object.fromEntries(filters.map((name) => [name, strings])),
      fields: wanted,
      limit: v.pipe(number, v.minValue(0)),
      marker: string,
      page_reverse: v.boolean(),
      sort_key: v.array(v.picklist(names('sort'))),
      sort_dir: v.array(v.picklist(['asc', 'desc'])),
    }),
  )
}

/** Declares a resource, and with it the routes that every Neutron resource has. */
export function defineResource<F extends AnyFields>(declared: Declaration<F>): NeutronResource<F> {
  const { name, collection = `${name}s`, path = collection, fields, verbs, admin } = declared
  const [noun, nouns] = [name, collection].map((word) => word.replaceAll('_', ' '))
  const title = name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase())
  const shown = v.pipe(schemaOf(fields, 'answer'), v.title(title))
  const answer = v.object({ [name]: shown })
  const oneOrMany = (schema: v.GenericSchema): v.GenericSchema => {
    const one = v.object({ [name]: schema })
    return verbs.includes('bulk') ? v.union([one, v.object({ [collection]: v.array(schema) })]) : one
  }
  const description = admin && 'For admins.'
  const listing = {
    summary: `List ${nouns}`,
    description,
    query: listQuery(fields),
    answer: v.object({ [collection]: v.array(shown), [`${collection}_links`]: v.optional(links) }),
  }
  const member = { description, hidden: admin }
  const change = { ...member, headers: ifMatch }
  const tags = v.object({ tags: tagList })
  const [all, one] = [`/${path}`, `/${path}/:id`]
  const byVerb: Record<Verb, Record<string, NeutronRoute>> = {
    bulk: {},
    create: {
      [`POST ${all}`]: {
        summary: `Create one ${noun}${verbs.includes('bulk') ? ', or several at once' : ''}`,
        description,
        body: oneOrMany(v.pipe(schemaOf(fields, 'create'), v.title(`New${title}`))),
        read: (body) => readMembers({ ...declared, collection }, body),
        status: 201,
        answer: oneOrMany(shown),
      },
    },
    update: {
      [`PUT ${one}`]: {
        ...change,
        summary: `Change one ${noun}`,
        body: v.object({ [name]: v.pipe(schemaOf(fields, 'update'), v.title(`${title}Change`)) }),
        read: (body) => readOne(fields, unwrap(body, name), 'update'),
        answer,
      },
    },
    delete: { [`DELETE ${one}`]: { ...change, summary: `Delete one ${noun}` } },
    tags: {
      [`GET ${one}/tags`]: { summary: `List the tags of one ${noun}`, answer: tags },
      [`PUT ${one}/tags`]: {
        headers: ifMatch,
        summary: `Replace the tags of one ${noun}`,
        body: tags,
        read: (body) => unwrap(body, 'tags'),
        answer: tags,
      },
      [`DELETE ${one}/tags`]: { headers: ifMatch, summary: `Remove every tag of one ${noun}` },
      [`GET ${one}/tags/:tag`]: { summary: `Ask whether one ${noun} has a tag` },
      [`PUT ${one}/tags/:tag`]: { headers: ifMatch, summary: `Tag one ${noun}`, status: 201, answer: v.null() },
      [`DELETE ${one}/tags/:tag`]: { headers: ifMatch, summary: `Remove a tag of one ${noun}` },
    },
  }
  const reads = {
    [`GET ${all}`]: listing,
    [`GET ${one}`]: { ...member, summary: `Show one ${noun}`, query: v.object({ fields: v.optional(wanted) }), answer },
  }
  return { ...declared, collection, path, listing, routes: Object.assign(reads, ...verbs.map((verb) => byVerb[verb])) }
}
