import * as v from 'valibot'
import { SERVER_STATUSES } from '../../core/share/model.ts'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { described, optionalText, text } from '../values.ts'
import { StorageSchema } from './storage.ts'

const ServerSchema = v.object({
  id: v.string(),
  host: v.string(),
  status: v.picklist(SERVER_STATUSES),
  network_allocation_update_support: v.boolean(),
  failure: described(optionalText, 'Why its last set-up, update or deletion failed.'),
})

export type ServerSummary = v.InferOutput<typeof ServerSchema>

export const shareRoutes = {
  'GET /hosts/:name/storage': {
    summary: 'The share servers, exports and forwarding that a host should have',
    query: PageQuery,
    answer: v.object({ ...StorageSchema.entries, next }),
  },
  'PUT /share-servers/capabilities': {
    summary: 'Set a capability on existing share servers: on all of them, or on none',
    body: v.strictObject({
      share_server_ids: v.pipe(v.array(text()), v.minLength(1, 'must name at least one share server')),
      network_allocation_update_support: v.boolean(),
    }),
    answer: v.object({ share_servers: v.array(ServerSchema) }),
  },
  'POST /share-servers/:id/retry': {
    summary: 'Do again the set-up, update or deletion that failed; null if the server is then gone',
    answer: v.object({ share_server: v.nullable(ServerSchema) }),
    status: 202,
  },
  'POST /shares/:id/convert': {
    summary: 'Move a share that is a plain folder on its storage host into a volume of its size',
    answer: v.object({ share: v.object({ id: v.string(), status: v.string() }) }),
    status: 202,
  },
} satisfies Routes
