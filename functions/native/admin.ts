import pMap from 'p-map'
import * as v from 'valibot'
import { adminRoutes, type Pause, type RowPage } from '../../contract/native/admin.ts'
import { type Pause as Begun, pausedPage, pauseWrites, resumeWrites } from '../../core/operations/backup/pause.ts'
import { finishRestore, loadRows, prepareRestore } from '../../core/operations/backup/restore.ts'
import { beginSnapshot, endSnapshot, readChanges, snapshotPage } from '../../core/operations/backup/snapshot.ts'
import { applyRepair, checkedPage, isUnchanged, layout } from '../../core/operations/check/inspection.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { DumpedPage } from '../../core/platform/store/dump.ts'
import { FORMAT, type Key } from '../../core/platform/store/item.ts'
import { KeySchema } from '../../core/platform/store/model.ts'
import { implement } from '../http/endpoints.ts'

export const adminEndpoints = implement(adminRoutes, {
  'GET /check/rows': async ({ ctx, query }) => renderRows(await checkedPage(ctx, keyIn(query.after))),
  'POST /check/confirmations': async ({ ctx, body }) => ({
    confirmed: await pMap(body.findings, ({ witnesses }) => isUnchanged(ctx, witnesses), { concurrency: 4 }),
  }),
  'POST /check/repairs': async ({ ctx, body }) => ({
    repaired: await pMap(body.findings, ({ witnesses, repair }) => applyRepair(ctx, witnesses, repair), {
      concurrency: 1,
    }),
  }),
  'PUT /pauses/:id': async ({ ctx, params }) => renderPause(await pauseWrites(ctx, params.id)),
  'GET /pauses/:id/rows': async ({ ctx, params, query, c }) => {
    c.header('Cache-Control', 'no-store')
    return renderRows(await pausedPage(ctx, params.id, keyIn(query.after)))
  },
  'DELETE /pauses/:id': ({ ctx, params }) => resumeWrites(ctx, params.id),
  'PUT /snapshots/:id': async ({ ctx, params }) => renderPause(await beginSnapshot(ctx, params.id)),
  'GET /snapshots/:id/rows': async ({ ctx, params, query, c }) => {
    c.header('Cache-Control', 'no-store')
    return renderRows(await snapshotPage(ctx, params.id, keyIn(query.after)))
  },
  'POST /snapshots/:id/changes': async ({ ctx, params, body }) => {
    const { takenAt = null, ...changes } = await readChanges(ctx, params.id, body)
    return { ...changes, taken_at: takenAt }
  },
  'DELETE /snapshots/:id': ({ ctx, params }) => endSnapshot(ctx, params.id),
  'PUT /restores/:checksum': async ({ ctx, params, body }) => {
    if (body.format > FORMAT) {
      throw refusal('invalid', `The backup holds format ${body.format}; this Berth reads up to ${FORMAT}. Upgrade it.`)
    }
    const { phase, loaded, waitMs, lastKeys } = await prepareRestore(ctx, params.checksum)
    return { phase, loaded, wait_ms: waitMs, last_keys: lastKeys }
  },
  'PUT /restores/:checksum/rows': async ({ ctx, params, body }) => ({
    loaded: await loadRows(ctx, params.checksum, body.offset, body.rows),
  }),
  'PUT /restores/:checksum/end': ({ ctx, params, body: { total, taken_at, rows } }) =>
    finishRestore(ctx, params.checksum, { total, takenAt: taken_at, rows }),
})

function renderPause({ id, since, waitMs }: Begun): Pause {
  return { id, since, wait_ms: waitMs, format: FORMAT }
}

function renderRows({ rows, next }: DumpedPage): RowPage {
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
