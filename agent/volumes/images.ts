import { constants } from 'node:fs'
import { copyFile, open, rename, rmdir, stat, truncate } from 'node:fs/promises'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ifMissing } from '../reason.ts'
import { execute } from '../system/command.ts'
import { makeFolder } from '../system/files.ts'
import { isMounted, MOUNT_POINT_MODE } from './layout.ts'

// Image files, and the btrfs file systems in them. It is btrfs because that shrinks while in use, and safely in a crash.

/** nfs-ganesha closes an export's files a moment after it has dropped the export. */
const UNMOUNT_ATTEMPTS = 20
const UNMOUNT_PAUSE_MS = 250

/** In a smaller image, data and metadata share their chunks. Apart, a few large files would leave none for metadata. */
const MIXED_BELOW_BYTES = 5 * 2 ** 30

/** For commands whose time grows with the data. */
export function executeLong(...argv: string[]): Promise<string> {
  return execute(argv, '', { timeoutMs: 0 })
}

/** Lengthens a file, or makes it, and reserves the new blocks on the disk. After a failure it is as long as before. */
export async function allocate(file: string, bytes: number): Promise<void> {
  const length = await lengthOf(file)
  if (length >= bytes) return
  try {
    await executeLong('fallocate', '--offset', String(length), '--length', String(bytes - length), file)
  } catch (error) {
    await truncate(file, length).catch(ifMissing(undefined))
    throw error
  }
}

export function lengthOf(file: string): Promise<number> {
  return stat(file).then(({ size }) => size, ifMissing(0))
}

/** A discard would give the reserved blocks back. Redundancy is for the disk underneath to provide. */
export async function format(image: string): Promise<void> {
  const profiles = ['--metadata', 'single', '--data', 'single']
  const mixed = (await lengthOf(image)) < MIXED_BELOW_BYTES ? ['--mixed'] : []
  await executeLong('mkfs.btrfs', '--quiet', '--nodiscard', ...profiles, ...mixed, image)
}

/** Gives back the chunks that deleted files have left empty. btrfs does so by itself only after a while. */
export async function dropEmptyChunks(folder: string): Promise<void> {
  await executeLong('btrfs', 'balance', 'start', '-dusage=0', '-musage=0', folder)
}

/** A copy that shares its blocks with the original. It is atomic, so it is like the original after a power cut. */
export function reflink(from: string, to: string): Promise<void> {
  return copyFile(from, to, constants.COPYFILE_FICLONE_FORCE)
}

/** Drops the log of what was written since the last commit, which `btrfstune` cannot replay. */
export async function dropLog(image: string): Promise<void> {
  await execute(['btrfs', 'rescue', 'zero-log', image])
}

/** A copy needs a UUID of its own to be mounted beside its original, and so that their file handles differ. */
export async function renewUuid(image: string): Promise<void> {
  await executeLong('btrfstune', '-f', '-u', image)
}

export async function flush(folder: string): Promise<void> {
  await executeLong('sync', '--file-system', folder)
}

/** Gives a finished image its name, durably. */
export async function commit(draft: string, image: string): Promise<void> {
  await fsync(draft)
  await rename(draft, image)
  await fsync(dirname(image))
}

async function fsync(path: string): Promise<void> {
  const file = await open(path, 'r')
  await file.sync().finally(() => file.close())
}

export async function mount(image: string, folder: string): Promise<void> {
  await makeFolder(folder, MOUNT_POINT_MODE)
  await execute(['mount', '--types', 'btrfs', '--options', 'loop,nodev,nosuid,nodiscard', image, folder])
}

/** Removes the mount point too, which ends the copies of the mount that other mount namespaces hold. */
export async function unmount(folder: string, { lazy = false } = {}): Promise<void> {
  if (!isMounted(folder)) return
  const device = await deviceOf(folder)
  for (let attempt = 1; isMounted(folder); attempt++) {
    await executeLong('umount', ...(lazy ? ['--lazy'] : []), folder).catch((error: unknown) => {
      if (attempt === UNMOUNT_ATTEMPTS) throw error
      return sleep(UNMOUNT_PAUSE_MS)
    })
  }
  await rmdir(folder)
  // Kernels before 6.2 remember the device, and would refuse an older copy of its file system. Later ones fail this.
  await execute(['btrfs', 'device', 'scan', '--forget', device]).catch(() => {})
}

async function deviceOf(folder: string): Promise<string> {
  return (await execute(['findmnt', '--noheadings', '--output', 'SOURCE', '--mountpoint', folder])).trim()
}

/**
 * Gives a mounted file system this size, which its image must have at least, and cuts the image to it. btrfs first
 * moves the data out of the part that goes, and fails without harm if it does not fit.
 */
export async function fit(image: string, folder: string, bytes: number): Promise<void> {
  const reread = ['losetup', '--set-capacity', await deviceOf(folder)]
  await execute(reread)
  await executeLong('btrfs', 'filesystem', 'resize', String(bytes), folder)
  await flush(folder)
  await truncate(image, bytes)
  await execute(reread)
}
