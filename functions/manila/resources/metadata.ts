import type { metadataRoutes } from '../../../contract/manila/resources/metadata.ts'
import { parseNamed, wholeMetadata } from '../../../contract/manila/values.ts'
import { notFound } from '../../../core/platform/errors.ts'
import type { Metadata } from '../../../core/share/model.ts'
import { updateAccessMetadata } from '../../../core/share/shares/rules/rules.ts'
import { getShare, updateShare } from '../../../core/share/shares/shares.ts'
import { requireWholeName } from '../../http/path.ts'
import type { Call, Handlers } from '../dialect.ts'
import { requireOnlyKey } from '../input.ts'

/** Changes the metadata of the resource that a call names, atomically. */
type Editor = (call: Call, edit: (current: Metadata) => Metadata) => Promise<{ readonly metadata: Metadata }>

const ofShare: Editor = async ({ ctx, id }, edit) => ({
  metadata: (await updateShare(ctx, id, { metadata: edit })).metadata,
})
const ofRule: Editor = async ({ ctx, id }, edit) => ({ metadata: (await updateAccessMetadata(ctx, id, edit)).metadata })

const checked = (metadata: Metadata): Metadata => parseNamed('metadata', wholeMetadata, metadata)

function lookUp(metadata: Metadata, { c, item: key }: Call): string {
  requireWholeName(c, Object.keys(metadata))
  if (!Object.hasOwn(metadata, key)) throw notFound('metadata_key', key)
  return metadata[key] as string
}

function withoutKey(metadata: Metadata, call: Call): Metadata {
  lookUp(metadata, call)
  const { [call.item]: _unset, ...others } = metadata
  return others
}

async function setKey(call: Call<Metadata>): Promise<{ meta: Metadata }> {
  requireOnlyKey(call)
  await ofShare(call, (current) => checked({ ...current, ...call.body }))
  return { meta: call.body }
}

export const metadataHandlers: Handlers<typeof metadataRoutes> = {
  'GET /shares/:id/metadata': async ({ ctx, id }) => ({ metadata: (await getShare(ctx, id)).metadata }),
  'POST /shares/:id/metadata': (call) => ofShare(call, (current) => checked({ ...current, ...call.body })),
  'PUT /shares/:id/metadata': (call) => ofShare(call, () => checked(call.body)),
  'GET /shares/:id/metadata/:item': async (call) => ({
    meta: { [call.item]: lookUp((await getShare(call.ctx, call.id)).metadata, call) },
  }),
  'POST /shares/:id/metadata/:item': setKey,
  'PUT /shares/:id/metadata/:item': setKey,
  'DELETE /shares/:id/metadata/:item': (call) => ofShare(call, (current) => withoutKey(current, call)),
  'PUT /share-access-rules/:id/metadata': (call) => ofRule(call, (current) => checked({ ...current, ...call.body })),
  'DELETE /share-access-rules/:id/metadata/:item': (call) => ofRule(call, (current) => withoutKey(current, call)),
}
