import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { restore } from '../../cli/commands/admin/backup.ts'
import { readBackup } from '../../cli/commands/admin/backup-file.ts'
import { ensureFirstAdmin } from '../../core/identity/admins.ts'
import { ports } from '../../core/network/model.ts'
import { deletePort, updatePort } from '../../core/network/ports/ports.ts'
import { collect } from '../../core/platform/store/read.ts'
import { progressIn } from '../core/operations/backup/table.ts'
import { createWorld } from '../support/world.ts'
import { logIn, MODULES, PASSWORDS } from './site.ts'

test('ports that were stored in format 1 stay with their holders', async () => {
  const file = fileURLToPath(new URL('samples/format-1/berth.backup', import.meta.url))
  const world = await createWorld({ modules: MODULES, seed: 2 })
  world.advance((await readBackup(file, () => {})).taken_at - world.runtime.clock.now())
  await ensureFirstAdmin(world.admin, PASSWORDS.admin)
  await restore(logIn(world.runtime).admin, file, progressIn(world))

  const stored = (await collect(ports.all(world.admin))).map(({ data }) => data)
  for (const owner of ['manila:share', 'network:share_forwarder', 'compute:vnic', 'network:floatingip']) {
    const held = stored.filter(({ deviceOwner }) => deviceOwner === owner)
    expect(held, owner).not.toEqual([])
    for (const { id } of held) {
      await expect(deletePort(world.admin, id), owner).rejects.toMatchObject({ code: 'port_held' })
      await expect(updatePort(world.admin, id, { fixedIps: [] }), owner).rejects.toMatchObject({ code: 'port_held' })
    }
  }
})
