import * as v from 'valibot'
import { CountsSchema, DumpedSchema, KeySchema } from '../../core/platform/store/model.ts'
import type { Routes } from '../route.ts'
import { optionalText } from '../values.ts'

export type { Finding } from '../../core/platform/check/finding.ts'
export type { Dumped } from '../../core/platform/store/model.ts'

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))

function upTo<T>(most: number, item: v.GenericSchema<T>): v.GenericSchema<T[]> {
  return v.pipe(v.array(item), v.maxLength(most))
}

const witnesses = upTo(99, v.strictObject({ ...KeySchema.entries, stamp: v.optional(v.string()) }))
const WriteSchema = v.strictObject({
  ...KeySchema.entries,
  put: v.optional(v.strictObject({ data: v.optional(v.unknown()), counts: v.optional(CountsSchema) })),
})

const RowQuery = v.strictObject({ after: v.optional(v.string()) })
const RowPageSchema = v.object({ layout: v.string(), rows: v.array(DumpedSchema), next: optionalText })
const PauseSchema = v.object({ id: v.string(), since: count, wait_ms: count, format: count })
const ProgressSchema = v.object({
  phase: v.picklist(['settling', 'clearing', 'loading']),
  loaded: count,
  wait_ms: count,
  last_keys: v.array(KeySchema),
})

/** A round's request repeats these from the answer before. */
const carried = {
  entries: upTo(1000, v.pipe(v.string(), v.regex(/^[0-9a-f]{1,64}$/))),
  unread: upTo(50_000, KeySchema),
}
const ChangesSchema = v.object({
  ...carried,
  rows: v.array(DumpedSchema),
  deleted: v.array(KeySchema),
  taken_at: v.nullable(count),
})

export type Changes = v.InferOutput<typeof ChangesSchema>
export type RowPage = v.InferOutput<typeof RowPageSchema>
export type Pause = v.InferOutput<typeof PauseSchema>
export type RestoreProgress = v.InferOutput<typeof ProgressSchema>

const pauseId = v.pipe(v.string(), v.regex(/^[\w-]{16,64}$/, 'must be 16 to 64 letters, digits or hyphens'))
const checksum = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 digest in hex'))

/** What `berth check`, `backup` and `restore` are made of. Each call is short, and all but a repair can be repeated. */
export const adminRoutes = {
  'GET /check/rows': { summary: 'Read the stored rows, without secrets', query: RowQuery, answer: RowPageSchema },
  'POST /check/confirmations': {
    summary: 'Tell whether the rows that witness each finding are unchanged',
    body: v.strictObject({ findings: upTo(50, v.strictObject({ witnesses })) }),
    answer: v.object({ confirmed: v.array(v.boolean()) }),
  },
  'POST /check/repairs': {
    summary: 'Rewrite derived rows, for each finding whose witnesses are unchanged',
    body: v.strictObject({ findings: upTo(50, v.strictObject({ witnesses, repair: v.array(WriteSchema) })) }),
    answer: v.object({ repaired: v.array(v.boolean()) }),
  },
  'PUT /pauses/:id': {
    summary: 'Pause all writes, under a lease of 60 s',
    params: v.object({ id: pauseId }),
    answer: PauseSchema,
  },
  'GET /pauses/:id/rows': {
    summary: 'Read the stored rows, secrets included, and renew the pause',
    query: RowQuery,
    answer: RowPageSchema,
  },
  'DELETE /pauses/:id': { summary: 'Let writes resume' },
  'PUT /snapshots/:id': {
    summary: 'Begin a backup during which writes go on, under a lease of 60 s',
    params: v.object({ id: pauseId }),
    answer: PauseSchema,
  },
  'GET /snapshots/:id/rows': {
    summary: 'Read the stored rows, secrets included, and renew the lease',
    query: RowQuery,
    answer: RowPageSchema,
  },
  'POST /snapshots/:id/changes': {
    summary: 'Read again the rows that were written meanwhile; repeat until the answer has taken_at',
    params: v.object({ id: pauseId }),
    body: v.strictObject(carried),
    answer: ChangesSchema,
  },
  'DELETE /snapshots/:id': { summary: 'End a backup' },
  'PUT /restores/:checksum': {
    summary: 'Begin or resume a restore into a new deployment; repeat until the phase is loading',
    params: v.object({ checksum }),
    body: v.strictObject({ format: count }),
    answer: ProgressSchema,
  },
  'PUT /restores/:checksum/rows': {
    summary: "Load some of a backup's rows",
    body: v.strictObject({ offset: count, rows: upTo(10_000, DumpedSchema) }),
    answer: v.object({ loaded: count }),
  },
  'PUT /restores/:checksum/end': {
    summary: 'Load the rows that were held back, and open the deployment',
    params: v.object({ checksum }),
    body: v.strictObject({ total: count, taken_at: count, rows: upTo(20, DumpedSchema) }),
  },
} satisfies Routes
