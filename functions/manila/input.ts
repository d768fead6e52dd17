import { flag, type naming, parseNamed } from '../../contract/manila/values.ts'
import { isRefusal, refusal } from '../../core/platform/errors.ts'
import type { Asked, Call } from './dialect.ts'

type Naming = Partial<Record<keyof typeof naming, string | null>>

export function toNaming(sent: Naming): Pick<Naming, 'name' | 'description'> {
  const { name = sent.display_name, description = sent.display_description } = sent
  return { name, description }
}

/** For a PUT of one key, whose body must hold that key and no other. */
export function requireOnlyKey({ body, item }: Call<object>): void {
  const [key, ...others] = Object.keys(body)
  if (key !== item || others.length > 0) throw refusal('invalid', `The body must have one key, ${item}, as in the URL.`)
}

export function queryFlag(query: Asked['query'], name: string): boolean | undefined {
  return query[name] === undefined ? undefined : parseNamed(name, flag, query[name])
}

/** What a query names is a parameter and not the resource, so a missing one is 400. `code` is that of its 404. */
export function namedInQuery<T>(lookup: Promise<T>, code: string): Promise<T> {
  return lookup.catch((error: unknown) => {
    throw isRefusal(error, code) ? refusal('invalid', error.message) : error
  })
}

/**
 * The project whose resources a list shows, or `undefined` for all. Clients send `all_tenants` whoever the user is,
 * so from a member it is ignored and not refused.
 */
export function listedProject({ ctx, admin, query }: Call): string | undefined {
  if (!admin) return ctx.caller.projectId
  if (query.project_id) return query.project_id
  return query.all_tenants === '' || queryFlag(query, 'all_tenants') ? undefined : ctx.caller.projectId
}
