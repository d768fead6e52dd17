import { existsSync } from 'node:fs'
import { readdir, readFile, rm, statfs, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import pMap from 'p-map'
import { ifMissing } from '../reason.ts'
import { execute } from '../system/command.ts'
import { lengthOf, reflink } from './images.ts'
import { pathsOf, volumeIds } from './layout.ts'

export const GIB = 2 ** 30

/** Kept free for the disk's own metadata and the agent's files. */
const RESERVE = { bytes: GIB / 4, fraction: 0.02 }

/** In bytes. */
export interface Space {
  readonly total: number
  /** What can still be promised to images. */
  readonly free: number
  /** What can be written at this moment. */
  readonly available: number
}

/**
 * Reflink copies share blocks only until one side is written. So every image counts with its whole length, and a write
 * that fits in its share always fits on the disk.
 */
export async function measure(shareDir: string): Promise<Space> {
  const { bsize, blocks, bavail } = await statfs(shareDir)
  const [total, available] = [blocks * bsize, bavail * bsize]
  const images = await pMap(volumeIds(shareDir), (id) => imagesIn(pathsOf(shareDir, id).home), { concurrency: 8 })
  const lengths = await pMap(images.flat(), lengthOf, { concurrency: 8 })
  const promised = lengths.reduce((sum, length) => sum + length, 0)
  const free = Math.min(available, total - promised) - RESERVE.bytes - total * RESERVE.fraction
  return { total, available, free: Math.max(0, free) }
}

async function imagesIn(home: string): Promise<string[]> {
  const names = await readdir(home).catch(ifMissing<string[]>([]))
  return names.filter((name) => name.endsWith('.img')).map((name) => join(home, name))
}

/** Whether the folder's file system can share blocks between files, as btrfs and XFS can. Undefined while it is full. */
export async function hasReflinks(shareDir: string): Promise<boolean | undefined> {
  const [original, copy] = [join(shareDir, '.probe'), join(shareDir, '.probe-copy')]
  try {
    await writeFile(original, '')
    await reflink(original, copy)
    return true
  } catch (error) {
    return isOutOfSpace(error) ? undefined : false
  } finally {
    for (const path of [original, copy].filter(existsSync)) await rm(path)
  }
}

/** Commands run with `LC_ALL=C`, so they say it in these words too. */
export function isOutOfSpace(error: unknown): boolean {
  return error instanceof Error && /no space left on device|disk quota exceeded/i.test(error.message)
}

export function inGib(bytes: number): string {
  return `${Number((bytes / GIB).toFixed(2))} GiB`
}

/** Whether the host has what a volume needs: btrfs, its tools, and loop devices. */
export async function canMakeVolumes(): Promise<boolean> {
  const succeeds = (...argv: string[]): Promise<boolean> =>
    execute(argv).then(
      () => true,
      () => false,
    )
  const hasBtrfs =
    (await readFile('/proc/filesystems', 'utf8')).includes('\tbtrfs\n') || (await succeeds('modprobe', 'btrfs'))
  return hasBtrfs && (await succeeds('mkfs.btrfs', '--version')) && (await succeeds('losetup', '--find'))
}
