import * as v from 'valibot'
import { type ManilaRoutes, under } from '../route.ts'
import { pairs } from '../values.ts'

const texts = v.record(v.string(), v.string())
const all = { answer: v.object({ metadata: texts }) }
const one = { answer: v.object({ meta: texts }) }
const merge = { summary: 'Add to its metadata', ...under('metadata', pairs), ...all }
const set = { summary: 'Set one key of its metadata', ...under('meta', pairs), ...one }
const unset = { summary: 'Remove one key of its metadata', status: 200 } as const

export const metadataRoutes = {
  'GET /shares/:id/metadata': { summary: 'Show its metadata', ...all },
  'POST /shares/:id/metadata': merge,
  'PUT /shares/:id/metadata': { ...merge, summary: 'Replace its metadata' },
  'GET /shares/:id/metadata/:item': { summary: 'Show one key of its metadata', ...one },
  'POST /shares/:id/metadata/:item': set,
  'PUT /shares/:id/metadata/:item': set,
  'DELETE /shares/:id/metadata/:item': unset,
  'PUT /share-access-rules/:id/metadata': { ...merge, since: '2.45' },
  'DELETE /share-access-rules/:id/metadata/:item': { ...unset, since: '2.45' },
} satisfies ManilaRoutes
