import * as v from 'valibot'
import { setOf, text } from '../../contract/neutron/values.ts'
import type { Context } from '../../core/platform/context.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import { parseValue, unwrap } from './bodies.ts'
import { answer, type Call, endpoint, noContent, type Router } from './endpoints.ts'
import { NeutronError } from './errors.ts'
import { amend } from './revisions.ts'

type Tags = readonly string[]

/** How a resource's tags are read and replaced. */
export interface Tagging {
  read(ctx: Context, id: string): Promise<Resource & { readonly tags: Tags }>
  write(ctx: Context, id: string, change: { tags: Tags }, revision: number): Promise<unknown>
}

const MOST_TAGS = 50

export const tagList: v.GenericSchema<unknown, string[]> = v.pipe(
  setOf(text),
  v.maxLength(MOST_TAGS, `must have at most ${MOST_TAGS} tags`),
)

/** Serves the tags of the resource at `path`. */
export function serveTags(router: Router, path: string, { read, write }: Tagging): void {
  const edit = ({ ctx, id, revision }: Call, change: (tags: Tags) => unknown): Promise<Tags> =>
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

  endpoint(router, `${path}/tags`, {
    GET: async ({ ctx, id }) => answer({ tags: (await read(ctx, id)).tags }),
    async PUT(call) {
      const tags = unwrap(await call.body(), 'tags')
      return answer({ tags: await edit(call, () => tags) })
    },
    async DELETE(call) {
      await edit(call, () => [])
      return noContent()
    },
  })

  endpoint(router, `${path}/tags/:tag`, {
    async GET(call) {
      without((await read(call.ctx, call.id)).tags, call)
      return noContent()
    },
    async PUT(call) {
      await edit(call, (tags) => [...new Set(tags).add(call.param('tag'))])
      return answer(null, 201)
    },
    async DELETE(call) {
      await edit(call, (tags) => without(tags, call))
      return noContent()
    },
  })
}

/** Refuses the call's tag if it is not there. */
function without(tags: Tags, call: Call): Tags {
  const tag = call.param('tag')
  call.requireWholeName(tags)
  if (!tags.includes(tag)) throw new NeutronError(404, 'TagNotFound', `Tag ${tag} could not be found.`)
  return tags.filter((each) => each !== tag)
}
