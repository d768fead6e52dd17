import pMap from 'p-map'
import { isObject, LONGEST_LIST } from '../../contract/neutron/values.ts'
import { isAdmin } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'
import { refusal } from '../../core/platform/errors.ts'
import { FAN_OUT } from '../../core/platform/store/read.ts'
import { noSuchRoute } from '../http/failure.ts'
import { parseCreate, parseUpdate, unwrap } from './bodies.ts'
import { answer, answerText, type Call, endpoint, type Methods, noContent, type Router } from './endpoints.ts'
import { badRequest } from './errors.ts'
import { type CreateBody, type Fields, presenter, type UpdateBody } from './fields.ts'
import { type Listable, listPage, wantedFields } from './lists.ts'
import { serveTags, type Tagging } from './tags.ts'

/** A Neutron resource: its fields, and the calls into core behind each verb. A verb that is left out is refused. */
export interface ResourceType<T, F extends Fields<T> = Fields<T>> extends Listable<T> {
  /** The singular, as it is written in bodies. */
  readonly name: string
  readonly fields: F
  /** Also given the query, for the few resources whose filters change what is shown. */
  get(ctx: Context, id: string, query?: URLSearchParams): Promise<T>
  create?(ctx: Context, body: CreateBody<F>): Promise<T>
  /** All or nothing, in the order asked for. */
  createMany?(ctx: Context, bodies: CreateBody<F>[]): Promise<T[]>
  update?(ctx: Context, id: string, body: UpdateBody<F>, revision?: number): Promise<T>
  remove?(ctx: Context, id: string, revision?: number): Promise<void>
  readonly tags?: Tagging
  /** To anyone but an admin, the path of one of them does not exist. */
  readonly admin?: true
}

/** Serves a resource under its plural, which may be written with hyphens or with underscores. */
export function serveResource<T, F extends Fields<T>>(router: Router, type: ResourceType<T, F>): void {
  const { name, collection, fields, create, update, remove, tags } = type
  const one = async (ctx: Context, item: T, status?: number, wanted?: string[]): Promise<Response> =>
    answer({ [name]: await presenter(ctx, fields, wanted)(item) }, status)

  const onCollection: Methods = { GET: (call) => answerList(call, type) }
  if (create) {
    onCollection.POST = async ({ ctx, body }) => {
      const sent = await body()
      if (isObject(sent) && Object.hasOwn(sent, collection)) return createMany(ctx, type, sent[collection])
      return one(ctx, await create(ctx, parseCreate(fields, unwrap(sent, name))), 201)
    }
  }

  const onMember: Methods = {
    GET: async ({ ctx, id, url: { searchParams: query } }) =>
      one(ctx, await type.get(ctx, id, query), 200, wantedFields(query)),
  }
  if (update) {
    onMember.PUT = async ({ ctx, id, body, revision }) =>
      one(ctx, await update(ctx, id, parseUpdate(fields, unwrap(await body(), name)), revision()))
  }
  if (remove) {
    onMember.DELETE = async ({ ctx, id, revision }) => {
      await remove(ctx, id, revision())
      return noContent()
    }
  }

  for (const path of new Set([`/${collection}`, `/${collection.replaceAll('_', '-')}`])) {
    endpoint(router, path, onCollection)
    if (type.admin) router.use(`${path}/:id`, (c, next) => (isAdmin(c.var.ctx) ? next() : noSuchRoute(c)))
    endpoint(router, `${path}/:id`, onMember)
    if (tags) serveTags(router, `${path}/:id`, tags)
  }
}

/** A list with all that its query can ask for: filters, order, paging and fields. */
export async function answerList<T>({ ctx, url }: Call, type: Listable<T>): Promise<Response> {
  return answerText(await listPage(ctx, type, url))
}

async function createMany<T, F extends Fields<T>>(
  ctx: Context,
  type: ResourceType<T, F>,
  sent: unknown,
): Promise<Response> {
  const { name, collection, fields } = type
  if (!type.createMany) throw badRequest(`Bulk operation not supported. Create ${collection} one at a time.`)
  if (!Array.isArray(sent) || sent.length === 0) throw badRequest(`'${collection}' must be a list that is not empty.`)
  if (sent.length > LONGEST_LIST) {
    throw refusal('too_large', `${sent.length} ${collection} are far more than one request may create. Split it.`)
  }
  // Each member may have an envelope of its own.
  const bodies = sent.map((member) => parseCreate(fields, isObject(member) ? (member[name] ?? member) : member))
  const created = await type.createMany(ctx, bodies)
  return answer({ [collection]: await pMap(created, presenter(ctx, fields), { concurrency: FAN_OUT }) }, 201)
}
