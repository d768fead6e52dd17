import { existsSync } from 'node:fs'
import { chmod, readdir, rename, rm, statfs } from 'node:fs/promises'
import type { StorageOperation } from '../../client/shares.ts'
import { ifMissing } from '../reason.ts'
import { execute } from '../system/command.ts'
import { makeFolder } from '../system/files.ts'
import * as images from './images.ts'
import { formOf, isMounted, pathsOf, type SharePaths, volumesFolder } from './layout.ts'
import { GIB, inGib, isOutOfSpace, measure } from './space.ts'

/** An operation that was not done, and has left its share as it was. */
export class Refusal extends Error {}

type Source = Extract<StorageOperation, { action: 'create' }>['source']

/** The shares on one disk. Every operation can be repeated, from whichever step a crash ended it. */
export class Volumes {
  private readonly shareDir: string
  /** The last piece of work in each queue: one for each share, and one for the disk's space. */
  private readonly queues = new Map<string, Promise<unknown>>()

  constructor(shareDir: string) {
    this.shareDir = shareDir
  }

  isBusy(shareId: string): boolean {
    return this.queues.has(shareId)
  }

  /** For a revert or a conversion, the share must not be exported. */
  perform(operation: StorageOperation): Promise<void> {
    const share = pathsOf(this.shareDir, operation.share_id)
    return this.inTurn(operation.share_id, async () => {
      await discardDraft(share)
      try {
        await this.dispatch(share, operation)
      } finally {
        await discardDraft(share)
      }
    })
  }

  /** Deletes a share's data, with its snapshots. */
  delete(shareId: string): Promise<void> {
    const share = pathsOf(this.shareDir, shareId)
    return this.inTurn(shareId, async () => {
      await discardDraft(share)
      if (formOf(share) === 'volume') await images.unmount(share.folder, { lazy: true })
      for (const path of [share.folder, share.home]) await rm(path, { recursive: true, force: true })
    })
  }

  mount(shareId: string): Promise<void> {
    return this.inTurn(shareId, () => mountShare(pathsOf(this.shareDir, shareId)))
  }

  /** Also discards what a crash has left of an operation. */
  unmount(shareId: string): Promise<void> {
    const share = pathsOf(this.shareDir, shareId)
    return this.inTurn(shareId, async () => {
      await discardDraft(share)
      if (formOf(share) === 'volume') await images.unmount(share.folder)
    })
  }

  private dispatch(share: SharePaths, operation: StorageOperation): Promise<void> {
    if (operation.action === 'create') return this.create(share, operation.size_gb * GIB, operation.source)
    if (operation.action === 'delete_snapshot') return rm(share.snapshot(operation.snapshot_id), { force: true })
    if (!formOf(share)) throw new Refusal('Its data is missing from the storage host.')
    switch (operation.action) {
      case 'extend':
        return this.extend(share, operation.size_gb * GIB)
      case 'shrink':
        return shrink(share, operation.size_gb * GIB)
      case 'snapshot':
        return this.snapshot(share, share.snapshot(operation.snapshot_id))
      case 'revert':
        return this.revert(share, share.snapshot(operation.snapshot_id))
      case 'convert':
        return this.convert(share, operation.size_gb * GIB)
      default:
        throw new Refusal('The agent of the storage host cannot do that. An admin must upgrade it.')
    }
  }

  private async create(share: SharePaths, bytes: number, source: Source): Promise<void> {
    if (formOf(share)) return
    if (source) {
      const snapshot = requireSnapshot(pathsOf(this.shareDir, source.share_id).snapshot(source.snapshot_id))
      await this.claim(share, bytes, async () => {
        await images.reflink(snapshot, share.draft)
        await images.allocate(share.draft, bytes)
      })
      await images.renewUuid(share.draft)
      await withDraft(share, () => images.fit(share.draft, share.scratch, bytes))
    } else {
      await this.blankDraft(share, bytes)
      // Open to all, as in Manila: who may mount it is for the access rules to say.
      await withDraft(share, () => chmod(share.scratch, 0o777))
    }
    await images.commit(share.draft, share.image)
  }

  /** A plain folder has no size to change. It gets the new one when it is converted. */
  private async extend(share: SharePaths, bytes: number): Promise<void> {
    if (formOf(share) === 'folder') return
    await mountShare(share)
    await this.claim(share, bytes - (await images.lengthOf(share.image)), () => images.allocate(share.image, bytes))
    await images.fit(share.image, share.folder, bytes)
  }

  private async snapshot(share: SharePaths, snapshot: string): Promise<void> {
    if (existsSync(snapshot)) return
    await requireVolume(share)
    await images.flush(share.folder)
    await this.claim(share, await images.lengthOf(share.image), () => images.reflink(share.image, share.draft))
    await images.dropLog(share.draft)
    await images.commit(share.draft, snapshot)
  }

  /** The file system keeps its UUID, so clients' handles of the files in the snapshot stay valid. */
  private async revert(share: SharePaths, snapshot: string): Promise<void> {
    const growth = (await images.lengthOf(requireSnapshot(snapshot))) - (await images.lengthOf(share.image))
    await this.claim(share, growth, () => images.reflink(snapshot, share.draft))
    await images.unmount(share.folder).catch((cause: unknown) => {
      throw new Refusal('A program on the storage host is using the share.', { cause })
    })
    await images.commit(share.draft, share.image)
  }

  private async convert(share: SharePaths, bytes: number): Promise<void> {
    if (formOf(share) === 'folder') {
      if (isMounted(share.folder)) throw new Refusal('Its folder is a mount point or a subvolume, and cannot be moved.')
      await this.blankDraft(share, bytes)
      await withDraft(share, () => images.executeLong('cp', '--archive', `${share.folder}/.`, share.scratch)).catch(
        (error: unknown) => {
          throw isOutOfSpace(error) ? new Refusal(`Its data does not fit in ${inGib(bytes)}. Extend it first.`) : error
        },
      )
      await images.commit(share.draft, share.image)
    }
    await mountShare(share)
    await rm(share.former, { recursive: true, force: true })
  }

  private async blankDraft(share: SharePaths, bytes: number): Promise<void> {
    await this.claim(share, bytes, () => images.allocate(share.draft, bytes))
    await images.format(share.draft)
  }

  /** Lets `take` make or lengthen an image, if the disk has the room. No two claims overlap. */
  private claim({ home }: SharePaths, bytes: number, take: () => Promise<void>): Promise<void> {
    const full = (detail: string): Refusal => new Refusal(`The disk of the storage host is full: ${detail}.`)
    return this.inTurn('/', async () => {
      await makeFolder(this.shareDir, 0o700)
      const { free } = await measure(this.shareDir)
      if (bytes > free) throw full(`this needs ${inGib(bytes)}, and ${inGib(free)} is free`)
      try {
        await this.makeHome(home)
        await take()
      } catch (error) {
        throw isOutOfSpace(error) ? full(`it has no room for ${inGib(bytes)} more`) : error
      }
    })
  }

  private async makeHome(home: string): Promise<void> {
    if (existsSync(home)) return
    await makeFolder(volumesFolder(this.shareDir), 0o700)
    await makeFolder(home, 0o700)
    // On btrfs the images are then written in place, in the blocks reserved for them. Other file systems refuse this.
    await execute(['chattr', '+C', home]).catch(() => {})
  }

  private inTurn(queue: string, work: () => Promise<void>): Promise<void> {
    const turn = (this.queues.get(queue) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.queues.get(queue) === turn) this.queues.delete(queue)
    })
    this.queues.set(queue, turn)
    return turn
  }
}

async function shrink(share: SharePaths, bytes: number): Promise<void> {
  await requireVolume(share)
  await images.flush(share.folder)
  const { bsize, blocks, bfree } = await statfs(share.folder)
  const used = (blocks - bfree) * bsize
  const holds = `It holds ${inGib(used)}`
  if (used >= bytes) throw new Refusal(`${holds}, which does not fit in ${inGib(bytes)}.`)
  try {
    await images.dropEmptyChunks(share.folder)
    await images.fit(share.image, share.folder, bytes)
  } catch (error) {
    if (!isOutOfSpace(error)) throw error
    throw new Refusal(`${holds}, which btrfs found no room to move into ${inGib(bytes)}. Choose a larger size.`)
  }
}

async function requireVolume(share: SharePaths): Promise<void> {
  if (formOf(share) === 'volume') return mountShare(share)
  throw new Refusal('It is a plain folder on its storage host. An admin can change that with `berth share convert`.')
}

function requireSnapshot(path: string): string {
  if (!existsSync(path)) throw new Refusal('The snapshot is missing from the storage host.')
  return path
}

/** A plain folder that is still there has been copied into the image. Only its conversion deletes it. */
async function mountShare({ image, folder, former }: SharePaths): Promise<void> {
  if (isMounted(folder)) return
  if ((await readdir(folder).catch(ifMissing([]))).length > 0) await rename(folder, former)
  else await rm(folder, { recursive: true, force: true })
  await images.mount(image, folder)
}

async function withDraft({ draft, scratch }: SharePaths, work: () => Promise<unknown>): Promise<void> {
  await images.mount(draft, scratch)
  await work()
  await images.flush(scratch)
  await images.unmount(scratch)
}

/** A command that outlived a crashed agent may still be writing there. */
async function discardDraft({ draft, scratch }: SharePaths): Promise<void> {
  await images.unmount(scratch, { lazy: true })
  await rm(draft, { force: true })
}
