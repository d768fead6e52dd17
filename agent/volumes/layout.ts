import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { idToken } from '../design/values.ts'

// Each share is a volume: a btrfs file system in an image file of the share's size. That enforces the size. It also
// confines file handles, since nfs-ganesha refuses one that names another file system than its export's.
//
//   ID/                          where the volume is mounted; or a plain folder that release 0.1.0 made
//   volumes/ID/share.img         the volume
//   volumes/ID/snapshot-ID.img   a reflink copy of it, which is never mounted
//   volumes/ID/draft.img         an image that is being made. Renaming it commits an operation, so a crash leaves
//                                either the old state or the new

export interface SharePaths {
  readonly folder: string
  /** Holds all of the rest. */
  readonly home: string
  readonly image: string
  readonly draft: string
  /** Where the draft is mounted. */
  readonly scratch: string
  /** The plain folder, from when its copy is in use until it has been deleted. */
  readonly former: string
  snapshot(id: string): string
}

/** Tells an empty mount point from an empty share of release 0.1.0. */
export const MOUNT_POINT_MODE = 0o000

export function volumesFolder(shareDir: string): string {
  return join(shareDir, 'volumes')
}

export function pathsOf(shareDir: string, shareId: string): SharePaths {
  const home = join(volumesFolder(shareDir), idToken(shareId))
  return {
    folder: join(shareDir, shareId),
    home,
    image: join(home, 'share.img'),
    draft: join(home, 'draft.img'),
    scratch: join(home, 'draft'),
    former: join(home, 'former'),
    snapshot: (id) => join(home, `snapshot-${idToken(id)}.img`),
  }
}

/** The shares that have a volume, or a part of one. */
export function volumeIds(shareDir: string): string[] {
  const folder = volumesFolder(shareDir)
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []
  return entries.filter((entry) => entry.isDirectory() && /^[\w-]+$/.test(entry.name)).map(({ name }) => name)
}

/** How a share's data is kept, if the disk has it. */
export function formOf({ image, folder }: SharePaths): 'volume' | 'folder' | undefined {
  if (existsSync(image)) return 'volume'
  const found = statSync(folder, { throwIfNoEntry: false })
  const isMountPoint = found && (found.mode & 0o777) === MOUNT_POINT_MODE && readdirSync(folder).length === 0
  return found && !isMountPoint ? 'folder' : undefined
}

export function isMounted(folder: string): boolean {
  const found = statSync(folder, { throwIfNoEntry: false })
  return found !== undefined && found.dev !== statSync(dirname(folder)).dev
}
