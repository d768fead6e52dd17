import { binding, bindingRoutes } from '../../contract/neutron/bindings.ts'
import { badRequest } from '../../contract/neutron/error.ts'
import type { BindingView } from '../../core/network/model.ts'
import {
  activateBinding,
  createBinding,
  deleteBinding,
  getBinding,
  listBindings,
  updateBinding,
} from '../../core/network/ports/bindings/bindings.ts'
import type { Context } from '../../core/platform/context.ts'
import { serve } from './endpoints.ts'
import { answerList, wantedFields } from './lists.ts'
import { presenter } from './presenter.ts'

async function wrapped(
  ctx: Context,
  view: BindingView,
  wanted?: string[],
): Promise<{ binding: Record<string, unknown> }> {
  return { binding: { ...(await presenter(ctx, binding, wanted)(view)) } }
}

/** The extension `binding-extended`. */
export const bindingEndpoints = serve(bindingRoutes, {
  'GET /ports/:id/bindings': (call) =>
    answerList<BindingView>(call, {
      ...binding,
      idOf: ({ host }) => host,
      list: (ctx) => listBindings(ctx, call.params.id),
      unordered: true,
      get: (ctx, host) => getBinding(ctx, call.params.id, host),
    }),
  'POST /ports/:id/bindings': async ({ ctx, params, body: { host, vnicType, profile } }) =>
    wrapped(ctx, await createBinding(ctx, params.id, { host, vnicType, profile })),
  'GET /ports/:id/bindings/:host': async ({ ctx, params, url }) =>
    wrapped(ctx, await getBinding(ctx, params.id, params.host), wantedFields(url().searchParams)),
  async 'PUT /ports/:id/bindings/:host'({ ctx, params, body: { host = params.host, ...change } }) {
    if (host !== params.host) throw badRequest(`A binding stays on its host. Create another for host ${host}.`)
    return wrapped(ctx, await updateBinding(ctx, params.id, host, change))
  },
  async 'PUT /ports/:id/bindings/:host/activate'({ ctx, params }) {
    const answer = await wrapped(ctx, await activateBinding(ctx, params.id, params.host))
    return { ...answer.binding, ...answer }
  },
  'DELETE /ports/:id/bindings/:host': ({ ctx, params }) => deleteBinding(ctx, params.id, params.host),
})
