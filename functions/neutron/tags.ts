import { parseValue } from '../../contract/neutron/bodies.ts'
import { NeutronError } from '../../contract/neutron/error.ts'
import { tagList } from '../../contract/neutron/values.ts'
import type { Context } from '../../core/platform/context.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import { requireWholeName } from '../http/path.ts'
import type { MemberCall } from './endpoints.ts'
import { amend } from './revisions.ts'

type Tags = readonly string[]

/** How a resource's tags are read and replaced. */
export interface Tagging {
  read(ctx: Context, id: string): Promise<Resource & { readonly tags: Tags }>
  write(ctx: Context, id: string, change: { tags: Tags }, revision: number): Promise<unknown>
}

/** The handlers of the tags of the resource at `path`. */
export function tagHandlers(path: string, { read, write }: Tagging): object {
  const edit = (
    { ctx, params: { id }, revision }: MemberCall<unknown>,
    change: (tags: Tags) => unknown,
  ): Promise<Tags> =>
    amend(
      ctx,
      revision(),
      () => read(ctx, id),
      async (current) => {
        const tags = parseValue('tags', tagList, change(current.tags), 'InvalidInput')
        const same = tags.length === current.tags.length && tags.every((tag) => current.tags.includes(tag))
        if (!same) await write(ctx, id, { tags }, current.revision)
        return tags
      },
    )
  const tagsOf = async ({ ctx, params }: MemberCall): Promise<Tags> => (await read(ctx, params.id)).tags
  return {
    [`GET ${path}/tags`]: async (call: MemberCall) => ({ tags: await tagsOf(call) }),
    [`PUT ${path}/tags`]: async (call: MemberCall<unknown>) => ({ tags: await edit(call, () => call.body) }),
    [`DELETE ${path}/tags`]: (call: MemberCall) => edit(call, () => []),
    [`GET ${path}/tags/:tag`]: async (call: MemberCall) => without(await tagsOf(call), call),
    [`PUT ${path}/tags/:tag`]: (call: MemberCall) =>
      edit(call, (tags) => [...new Set(tags).add(call.params.tag)]).then(() => null),
    [`DELETE ${path}/tags/:tag`]: (call: MemberCall) => edit(call, (tags) => without(tags, call)),
  }
}

/** Refuses the call's tag if it is not there. */
function without(tags: Tags, { c, params: { tag } }: MemberCall): Tags {
  requireWholeName(c, tags)
  if (!tags.includes(tag)) throw new NeutronError(404, 'TagNotFound', `Tag ${tag} could not be found.`)
  return tags.filter((each) => each !== tag)
}
