import * as v from 'valibot'
import { parse } from '../../../contract/values.ts'
import { notFound } from '../../../core/platform/errors.ts'
import type { Metadata } from '../../../core/share/model.ts'
import { updateAccessMetadata } from '../../../core/share/shares/rules/rules.ts'
import { getShare, updateShare } from '../../../core/share/shares/shares.ts'
import { pairs, readWrapped, requireOnlyKey } from '../input.ts'
import { type Call, type Handler, type Route, route } from '../route.ts'

/** Metadata is stored in its resource's item and travels in its events, so both must keep room for the rest. */
const MAX_BYTES = 64 * 1024

const fits = (texts: string[], longest: number): boolean => texts.every(({ length }) => length > 0 && length <= longest)

/** All of one resource's metadata. */
export const wholeMetadata = v.pipe(
  pairs,
  v.check((all) => fits(Object.keys(all), 255), 'must have keys of 1 to 255 characters'),
  v.check((all) => fits(Object.values(all), 1023), 'must have values of 1 to 1023 characters'),
  v.check(
    (all) => Buffer.byteLength(JSON.stringify(all)) <= MAX_BYTES,
    `must be at most ${MAX_BYTES / 1024} KiB in all`,
  ),
)

function checked(metadata: Metadata): Metadata {
  return parse(v.object({ metadata: wholeMetadata }), { metadata }).metadata
}

/** Changes the metadata of the resource that a call names, atomically. */
type Editor = (call: Call, edit: (current: Metadata) => Metadata) => Promise<{ readonly metadata: Metadata }>

const ofShare: Editor = ({ ctx, id }, metadata) => updateShare(ctx, id, { metadata })
const ofRule: Editor = ({ ctx, id }, edit) => updateAccessMetadata(ctx, id, edit)

function requireKey(metadata: Metadata, { item: key, requireWholeName }: Call): void {
  requireWholeName(Object.keys(metadata))
  if (!Object.hasOwn(metadata, key)) throw notFound('metadata_key', key)
}

function writing(editor: Editor, mode: 'merge' | 'replace'): Handler {
  return async (call) => {
    const sent = await readWrapped(call, 'metadata', pairs)
    const { metadata } = await editor(call, (current) => checked(mode === 'merge' ? { ...current, ...sent } : sent))
    return { metadata }
  }
}

function unsetting(editor: Editor): Handler {
  return async (call) => {
    await editor(call, (current) => {
      requireKey(current, call)
      const { [call.item]: _unset, ...others } = current
      return others
    })
  }
}

export const metadataRoutes: Route[] = [
  route('GET /shares/:id/metadata', {}, async ({ ctx, id }) => ({ metadata: (await getShare(ctx, id)).metadata })),
  route('POST /shares/:id/metadata', {}, writing(ofShare, 'merge')),
  route('PUT /shares/:id/metadata', {}, writing(ofShare, 'replace')),
  route('GET /shares/:id/metadata/:item', {}, async (call) => {
    const { metadata } = await getShare(call.ctx, call.id)
    requireKey(metadata, call)
    return { meta: { [call.item]: metadata[call.item] } }
  }),
  ...(['POST', 'PUT'] as const).map((method) =>
    route(`${method} /shares/:id/metadata/:item`, {}, async (call) => {
      const meta = await readWrapped(call, 'meta', pairs)
      requireOnlyKey(meta, call.item)
      await ofShare(call, (current) => checked({ ...current, ...meta }))
      return { meta }
    }),
  ),
  route('DELETE /shares/:id/metadata/:item', {}, unsetting(ofShare)),
  route('PUT /share-access-rules/:id/metadata', { since: '2.45' }, writing(ofRule, 'merge')),
  route('DELETE /share-access-rules/:id/metadata/:item', { since: '2.45' }, unsetting(ofRule)),
]
