import pMap from 'p-map'
import * as v from 'valibot'
import { parse } from '../../contract/values.ts'
import { pausedPage, pauseWrites, resumeWrites } from '../../core/operations/backup/pause.ts'
import { finishRestore, loadRows, prepareRestore } from '../../core/operations/backup/restore.ts'
import { checkedPage, layout, mend, stands } from '../../core/operations/check/inspection.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { DumpedPage } from '../../core/platform/store/dump.ts'
import { FORMAT, type Key } from '../../core/platform/store/item.ts'
import { CountsSchema, DumpedSchema, KeySchema } from '../../core/platform/store/model.ts'
import { type Route, route } from './route.ts'

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
const upTo = <S extends v.GenericSchema>(
  most: number,
  item: S,
): v.GenericSchema<v.InferInput<S>[], v.InferOutput<S>[]> => v.pipe(v.array(item), v.maxLength(most))

const WitnessesSchema = upTo(99, v.strictObject({ ...KeySchema.entries, stamp: v.optional(v.string()) }))
const MendSchema = v.strictObject({
  ...KeySchema.entries,
  put: v.optional(v.strictObject({ data: v.optional(v.unknown()), counts: v.optional(CountsSchema) })),
})

const PageQuery = v.strictObject({ after: v.optional(v.string()) })
const PageSchema = v.object({ layout: v.string(), rows: v.array(DumpedSchema), next: v.nullable(v.string()) })
const PauseSchema = v.object({ id: v.string(), since: count, wait_ms: count, format: count })
const ProgressSchema = v.object({
  phase: v.picklist(['settling', 'clearing', 'loading']),
  loaded: count,
  wait_ms: count,
  last_keys: v.array(KeySchema),
})

export type RowPage = v.InferOutput<typeof PageSchema>
export type Pause = v.InferOutput<typeof PauseSchema>
export type RestoreProgress = v.InferOutput<typeof ProgressSchema>

const Id = v.object({
  id: v.pipe(v.string(), v.regex(/^[\w-]{16,64}$/, 'must be 16 to 64 letters, digits or hyphens')),
})
const Checksum = v.object({
  checksum: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 digest in hex')),
})

/** What `berth check`, `backup` and `restore` are made of. Each call is short, and all but a repair can be repeated. */
export const adminRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/check/rows',
      summary: 'Read the stored rows, without secrets',
      query: PageQuery,
      response: PageSchema,
    },
    async ({ ctx, query }) => rendered(await checkedPage(ctx, keyIn(query.after))),
  ),
  route(
    {
      method: 'POST',
      path: '/check/confirmations',
      summary: 'Tell whether the rows that witness each finding are unchanged',
      body: v.strictObject({ findings: upTo(50, v.strictObject({ witnesses: WitnessesSchema })) }),
      response: v.object({ confirmed: v.array(v.boolean()) }),
    },
    async ({ ctx, body }) => ({
      confirmed: await pMap(body.findings, ({ witnesses }) => stands(ctx, witnesses), { concurrency: 4 }),
    }),
  ),
  route(
    {
      method: 'POST',
      path: '/check/repairs',
      summary: 'Rewrite derived rows, for each finding whose witnesses are unchanged',
      body: v.strictObject({
        findings: upTo(50, v.strictObject({ witnesses: WitnessesSchema, repair: v.array(MendSchema) })),
      }),
      response: v.object({ repaired: v.array(v.boolean()) }),
    },
    async ({ ctx, body }) => ({
      repaired: await pMap(body.findings, ({ witnesses, repair }) => mend(ctx, witnesses, repair), { concurrency: 1 }),
    }),
  ),
  route(
    { method: 'PUT', path: '/pauses/:id', summary: 'Pause all writes, under a lease of 60 s', response: PauseSchema },
    async ({ ctx, params }) => {
      const { id, since, waitMs } = await pauseWrites(ctx, parse(Id, params).id)
      return { id, since, wait_ms: waitMs, format: FORMAT }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/pauses/:id/rows',
      summary: 'Read the stored rows, secrets included, and renew the pause',
      query: PageQuery,
      response: PageSchema,
    },
    async ({ ctx, params, query, c }) => {
      c.header('Cache-Control', 'no-store')
      return rendered(await pausedPage(ctx, params.id, keyIn(query.after)))
    },
  ),
  route({ method: 'DELETE', path: '/pauses/:id', summary: 'Let writes resume' }, ({ ctx, params }) =>
    resumeWrites(ctx, params.id),
  ),
  route(
    {
      method: 'PUT',
      path: '/restores/:checksum',
      summary: 'Begin or resume a restore into a new deployment; repeat until the phase is loading',
      body: v.strictObject({ format: count }),
      response: ProgressSchema,
    },
    async ({ ctx, params, body }) => {
      if (body.format > FORMAT) {
        throw refusal(
          'invalid',
          `The backup holds format ${body.format}; this Berth reads up to ${FORMAT}. Upgrade it.`,
        )
      }
      const { phase, loaded, waitMs, lastKeys } = await prepareRestore(ctx, parse(Checksum, params).checksum)
      return { phase, loaded, wait_ms: waitMs, last_keys: lastKeys }
    },
  ),
  route(
    {
      method: 'PUT',
      path: '/restores/:checksum/rows',
      summary: "Load some of a backup's rows",
      body: v.strictObject({ offset: count, rows: upTo(10_000, DumpedSchema) }),
      response: v.object({ loaded: count }),
    },
    async ({ ctx, params, body }) => ({ loaded: await loadRows(ctx, params.checksum, body.offset, body.rows) }),
  ),
  route(
    {
      method: 'PUT',
      path: '/restores/:checksum/end',
      summary: 'Load the rows that were held back, and open the deployment',
      body: v.strictObject({ total: count, taken_at: count, rows: upTo(20, DumpedSchema) }),
    },
    ({ ctx, params, body: { total, taken_at, rows } }) =>
      finishRestore(ctx, parse(Checksum, params).checksum, { total, takenAt: taken_at, rows }),
  ),
]

function rendered({ rows, next }: DumpedPage): RowPage {
  return { layout: layout(), rows, next: next ? Buffer.from(JSON.stringify(next)).toString('base64url') : null }
}

function keyIn(cursor: string | undefined): Key | undefined {
  if (cursor === undefined) return undefined
  try {
    return v.parse(KeySchema, JSON.parse(Buffer.from(cursor, 'base64url').toString()))
  } catch {
    throw refusal('invalid', 'The value of "after" is no cursor. Give the "next" of the page before, or leave it out.')
  }
}
