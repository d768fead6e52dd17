import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { inspectShareDisk } from '../../agent/share-disk.ts'
import { noteShareDirUsed } from '../../agent/state.ts'

/** A host whose share folder has these entries. A share is new if its id begins with "new". */
function host(...entries: string[]) {
  const root = mkdtempSync(join(tmpdir(), 'berth-disk-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  const options = { shareDir: join(root, 'shares'), stateDir: join(root, 'state') }
  mkdirSync(options.shareDir)
  for (const name of entries) {
    if (name.endsWith('.json')) writeFileSync(join(options.shareDir, name), '{}')
    else mkdirSync(join(options.shareDir, name))
  }
  function inspect(ids: string[], current = true) {
    const exports = ids.map((id) => ({ share_id: id, path: id, size_gb: 1, clients: [], is_new: id.startsWith('new') }))
    const storage = { servers: [{ id: 'ss1', backend: 'a', interfaces: [], exports }], forwarders: [] }
    const { outage, servable, failures } = inspectShareDisk({ storage }, current, options)
    const served = servable.storage.servers[0].exports.map(({ share_id }) => share_id)
    return { outage, served, reasons: [...failures.values()] }
  }
  return { options, inspect }
}

test('a share that has lost its folder is not exported, and the others are', () => {
  expect(host('export-ids.json', 'a').inspect(['a', 'b', 'new'])).toEqual({
    outage: undefined,
    served: ['a', 'new'],
    reasons: [expect.stringMatching(/^Share b is not exported, because .*shares\/b is missing/)],
  })
})

test('a share that was new in an earlier answer is not made', () => {
  expect(host('export-ids.json').inspect(['new'], false).served).toEqual([])
})

test('an existing share shows that the disk is missing, with no state at all', () => {
  expect(host().inspect(['a', 'new']).outage).toContain('Mount its disk')
})

test('with no existing share, the disk is missing only if it has been used', async () => {
  const { options, inspect } = host()
  expect(inspect(['new'])).toEqual({ outage: undefined, served: ['new'], reasons: [] })
  await noteShareDirUsed(options)
  expect(inspect(['new']).outage).toContain('Mount its disk')
  expect(inspect([]).outage).toContain('Mount its disk')
})

test('a disk that has lost only its export ids is still served', () => {
  expect(host('a').inspect(['a'])).toEqual({ outage: undefined, served: ['a'], reasons: [] })
})
