import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { formOf, pathsOf } from '../../../agent/volumes/layout.ts'
import { GIB } from '../../../agent/volumes/space.ts'
import { Volumes } from '../../../agent/volumes/volumes.ts'
import { must } from '../../support/namespaces.ts'
import { scratchFolder } from '../../support/server.ts'

/** When `left` commands have run, the agent is dead: the last one never returns, so no clean-up runs either. */
const life = vi.hoisted(() => ({ left: Number.POSITIVE_INFINITY, died: () => {} }))

vi.mock('../../../agent/system/command.ts', async (original) => {
  const real = await original()
  async function execute(...args) {
    const outcome = await Promise.allSettled([real.execute(...args)])
    if (--life.left === 0) await new Promise(() => life.died())
    if (outcome[0].status === 'rejected') throw outcome[0].reason
    return outcome[0].value
  }
  return { ...real, execute }
})

async function btrfsDisk() {
  const folder = scratchFolder()
  const [image, disk] = [join(folder, 'disk.img'), join(folder, 'disk')]
  mkdirSync(disk)
  await must('truncate', ['--size', '12G', image])
  await must('mkfs.btrfs', ['--quiet', image])
  await must('mount', ['--options', 'loop', image, disk])
  onTestFinished(() => must('umount', ['--recursive', '--lazy', disk]))
  return disk
}

const source = { share_id: 'parent', snapshot_id: 'first' }

/** Each operation on the share `s`, with the size of the volume that it starts from, and what `s` has afterwards. */
const CASES = [
  [{ action: 'create', size_gb: 1 }, 0, { size: 1 }],
  [{ action: 'create', size_gb: 2, source }, 0, { size: 2, note: 'snapshot' }],
  [{ action: 'extend', size_gb: 2 }, 1, { size: 2, note: 'latest' }],
  [{ action: 'shrink', size_gb: 1 }, 2, { size: 1, note: 'latest' }],
  [{ action: 'snapshot', snapshot_id: 'second' }, 1, { size: 1, note: 'latest', snapshots: 2 }],
  [{ action: 'revert', snapshot_id: 'first' }, 1, { size: 1, note: 'snapshot' }],
  [{ action: 'convert', size_gb: 1 }, 'folder', { size: 1, note: 'latest' }],
] as const

test.each(CASES)(
  '%j loses no data and can be repeated, whichever command the agent dies after',
  async (operation, from, after) => {
    const disk = await btrfsDisk()
    const paths = pathsOf(disk, 's')
    const noteOf = (id: string) => join(disk, id, 'note')
    async function withSnapshot(share_id: string, size_gb: number) {
      const volumes = new Volumes(disk)
      await volumes.perform({ action: 'create', share_id, size_gb })
      await volumes.mount(share_id)
      writeFileSync(noteOf(share_id), 'snapshot')
      await volumes.perform({ action: 'snapshot', share_id, snapshot_id: 'first' })
    }
    async function note() {
      if (formOf(paths) === 'volume') await new Volumes(disk).mount('s')
      return existsSync(noteOf('s')) ? readFileSync(noteOf('s'), 'utf8') : undefined
    }
    if ('source' in operation) await withSnapshot('parent', 1)

    for (let step = 1, ended = false; !ended; step++) {
      if (from === 'folder') mkdirSync(paths.folder)
      else if (from > 0) await withSnapshot('s', from)
      if (from !== 0) writeFileSync(noteOf('s'), 'latest')
      const before = await note()

      const death = new Promise<boolean>((resolve) => Object.assign(life, { left: step, died: () => resolve(false) }))
      ended = await Promise.race([new Volumes(disk).perform({ ...operation, share_id: 's' }).then(() => true), death])
      life.left = Number.POSITIVE_INFINITY
      expect([before, after.note], `step ${step}`).toContain(await note())

      await new Volumes(disk).perform({ ...operation, share_id: 's' })
      expect({ note: await note(), size: statSync(paths.image).size / GIB }).toEqual({
        note: after.note,
        size: after.size,
      })
      const left = readdirSync(paths.home).filter((name) => name !== 'share.img')
      expect(left).toEqual(Array(after.snapshots ?? Number(from > 0)).fill(expect.stringMatching(/^snapshot-/)))
      await new Volumes(disk).delete('s')
    }
  },
)
