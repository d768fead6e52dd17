import pMap from 'p-map'
import type { AnyFields, Checked, Fields } from '../../contract/neutron/fields.ts'
import type { NeutronResource, NeutronRoute } from '../../contract/neutron/resource.ts'
import type { Context } from '../../core/platform/context.ts'
import { FAN_OUT } from '../../core/platform/store/read.ts'
import type { Endpoint } from '../http/endpoints.ts'
import { type MemberCall, serve } from './endpoints.ts'
import { answerList, type Listable, type Reading, wantedFields } from './lists.ts'
import { presenter } from './presenter.ts'
import { type Tagging, tagHandlers } from './tags.ts'

/** The calls into core behind the verbs of a resource. Bodies come checked, and under their stored names. */
export interface Verbs<T, F> extends Reading<T> {
  create?(ctx: Context, body: Checked<F, 'create'>): Promise<T>
  /** All or nothing, in the order asked for. */
  createMany?(ctx: Context, bodies: Checked<F, 'create'>[]): Promise<T[]>
  update?(ctx: Context, id: string, body: Checked<F, 'update'>, revision?: number): Promise<T>
  remove?(ctx: Context, id: string, revision?: number): Promise<void>
  readonly tags?: Tagging
}

export function serveResource<T, F extends AnyFields & Fields<NoInfer<T>>>(
  { name, collection, path, fields, routes }: NeutronResource<F>,
  verbs: Verbs<T, NoInfer<F>>,
): Endpoint<NeutronRoute>[] {
  const type: Listable<T> = { ...verbs, collection, fields }
  const { get, create, createMany, update, remove, tags } = verbs as Required<Verbs<T, F>>
  const one = async (ctx: Context, item: T, wanted?: string[]): Promise<object> => ({
    [name]: await presenter(ctx, type, wanted)(item),
  })
  const member = `/${path}/:id`
  return serve(routes, {
    [`GET /${path}`]: (call: MemberCall) => answerList(call, type),
    async [`POST /${path}`]({ ctx, body }: MemberCall<Checked<F, 'create'> | Checked<F, 'create'>[]>) {
      if (!Array.isArray(body)) return one(ctx, await create(ctx, body))
      return { [collection]: await pMap(await createMany(ctx, body), presenter(ctx, type), { concurrency: FAN_OUT }) }
    },
    async [`GET ${member}`]({ ctx, params, url }: MemberCall) {
      const query = url().searchParams
      return one(ctx, await get(ctx, params.id, query), wantedFields(query))
    },
    [`PUT ${member}`]: async ({ ctx, params, body, revision }: MemberCall<Checked<F, 'update'>>) =>
      one(ctx, await update(ctx, params.id, body, revision())),
    [`DELETE ${member}`]: ({ ctx, params, revision }: MemberCall) => remove(ctx, params.id, revision()),
    ...(tags && tagHandlers(member, tags)),
  } as never)
}
