import { cpSync, mkdirSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { backUp } from '../../cli/commands/admin/backup.ts'
import { createPorts } from '../../core/network/ports/ports.ts'
import { check } from '../../core/operations/check/check.ts'
import { FORMAT } from '../../core/platform/store/item.ts'
import { ensureTable } from '../../core/platform/store/table.ts'
import { requireFolderFormat } from '../../local/data-format.ts'
import { openEngine } from '../../local/engine/engine.ts'
import { copyInto, progressIn } from '../core/operations/backup/table.ts'
import { dyingAfter } from '../support/crash.ts'
import { scratchFolder } from '../support/server.ts'
import { createWorld } from '../support/world.ts'
import { logIn, MODULES, populate } from './site.ts'

// A sample stands for what users have stored. Once a release has written a format, never make its sample again: set
// SAMPLE to add one under another name.
const SAMPLE = fileURLToPath(new URL(`samples/${process.env.SAMPLE ?? `format-${FORMAT}`}`, import.meta.url))

test(`write ${SAMPLE}`, async () => {
  const world = await createWorld({ modules: MODULES })
  const { routed } = await populate(world)
  // Work in flight is stored data too.
  await dyingAfter(world, 3, (ctx) => createPorts(ctx, Array(30).fill({ networkId: routed.networkId, host: 'h2' })))
  rmSync(SAMPLE, { recursive: true, force: true })
  mkdirSync(SAMPLE, { recursive: true })
  await backUp(logIn(world.runtime).admin, join(SAMPLE, 'berth.backup'), progressIn(world))

  const rows = await world.rows()
  expect([check(rows), rows.some((row) => row.bulkId)]).toEqual([[], true])
  const data = scratchFolder()
  requireFolderFormat(data)
  const engine = await openEngine({ path: join(data, 'table') })
  const table = { client: engine.client(), name: 'berth' }
  await ensureTable({ table, clock: world.runtime.clock })
  await copyInto(table, rows)
  // The source has made its events already.
  await engine.changes.advance(
    (await engine.changes.read(engine.changes.checkpoint(), rows.length)).at(-1)?.sequence ?? 0,
  )
  await engine.close()
  // Opening it again compresses LevelDB's log.
  await (await openEngine({ path: join(data, 'table') })).close()
  cpSync(data, join(SAMPLE, 'data'), { recursive: true, filter: (path) => !/^(LOCK|LOG)/.test(basename(path)) })
})
