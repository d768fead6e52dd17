import * as v from 'valibot'
import { PARTS } from '../../core/operations/inventory/model.ts'
import { MAX_RECORDS, OutcomeSchema, RecordSchema } from '../inventory/records.ts'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { described, text } from '../values.ts'

export type { Part } from '../../core/operations/inventory/model.ts'

export const inventoryRoutes = {
  'GET /inventory/:part': {
    summary: `Export one part of the inventory: ${PARTS.join(', ')}`,
    params: v.object({ part: v.picklist(PARTS, `must be one of ${PARTS.join(', ')}`) }),
    query: v.strictObject({
      ...PageQuery.entries,
      network_id: v.optional(described(text(), 'Only the ports of this network.')),
    }),
    answer: v.object({ records: v.array(RecordSchema), next }),
  },
  'PUT /inventory': {
    summary: 'Create the records whose ids are new, and leave the others as they are',
    body: v.strictObject({
      records: v.pipe(v.array(RecordSchema), v.maxLength(MAX_RECORDS, `must be at most ${MAX_RECORDS} records`)),
      dry_run: v.optional(v.boolean('must be true or false'), false),
    }),
    answer: v.object({ outcomes: v.array(OutcomeSchema) }),
  },
  'PUT /inventory/segments/:id/dhcp': {
    summary: 'Turn on DHCP for an imported segment, and give its servers the imported DHCP ports',
  },
} satisfies Routes
