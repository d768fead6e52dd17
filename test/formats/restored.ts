import { fileURLToPath } from 'node:url'
import { restore } from '../../cli/commands/admin/backup.ts'
import { readBackup } from '../../cli/commands/admin/backup-file.ts'
import { ensureFirstAdmin } from '../../core/identity/admins.ts'
import { progressIn } from '../core/operations/backup/table.ts'
import { createWorld } from '../support/world.ts'
import { logIn, MODULES, PASSWORDS } from './site.ts'

/** A world with the sample of format 1, at the time when that was taken. No migration has run. */
export async function restoredFormat1() {
  const file = fileURLToPath(new URL('samples/format-1/berth.backup', import.meta.url))
  const world = await createWorld({ modules: MODULES, seed: 2 })
  world.advance((await readBackup(file, () => {})).taken_at - world.runtime.clock.now())
  await ensureFirstAdmin(world.admin, PASSWORDS.admin)
  await restore(logIn(world.runtime).admin, file, progressIn(world))
  return world
}
