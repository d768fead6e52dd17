import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import type { StorageOperation } from '../client/shares.ts'
import type { DiskReport } from '../contract/native/hosts.ts'
import type { Desired } from './desired.ts'
import { type ExportIds, NO_EXPORT_IDS, withExportIds, withoutExportId } from './export-ids.ts'
import type { AgentOptions } from './options.ts'
import { reasonOf } from './reason.ts'
import { inspectShareDisk, type ShareDisk } from './share-disk.ts'
import { shareFolderWarning } from './share-folder.ts'
import { loadExportIds, noteShareDirUsed, saveExportIds } from './state.ts'
import { makeFolder } from './system/files.ts'
import { formOf, isMounted, pathsOf, volumeIds } from './volumes/layout.ts'
import { canMakeVolumes, GIB, hasReflinks, measure } from './volumes/space.ts'
import { Refusal, Volumes } from './volumes/volumes.ts'

const NO_VOLUMES = 'The storage host cannot make volumes. An admin must install btrfs-progs there.'

/** The host's share folder: which shares it can serve, under which export ids, and how much room it has left. */
export class ShareStorage {
  exportIds: ExportIds = NO_EXPORT_IDS
  /** Shares that are not exported, because an operation is replacing their data. */
  readonly paused = new Set<string>()
  private readonly options: AgentOptions
  private readonly volumes: Volumes
  private readonly oneAtATime = pLimit(1)
  private makesVolumes = false
  private reflinks: boolean | undefined

  constructor(options: AgentOptions) {
    this.options = options
    this.volumes = new Volumes(options.shareDir)
  }

  async load(): Promise<void> {
    this.exportIds = await loadExportIds(this.options.shareDir)
  }

  /** What can be served, without changing anything. */
  async inspect(desired: Desired, current: boolean, unmountable = new Map<string, string>()): Promise<ShareDisk> {
    if (desired.storage?.servers.length) this.makesVolumes ||= await canMakeVolumes()
    const withheld = new Map<string, string | undefined>([
      ...[...this.paused].map((id) => [id, undefined] as const),
      ...unmountable,
    ])
    return inspectShareDisk(desired, current, this.options, { makesVolumes: this.makesVolumes, withheld })
  }

  /** Mounts the volumes that are to be served. An export of a bare mount point would be one of the host's own disk. */
  async prepare(desired: Desired, current: boolean): Promise<ShareDisk> {
    const unmountable = new Map<string, string>()
    for (const id of sharesOf(desired)) {
      const paths = pathsOf(this.options.shareDir, id)
      if (this.paused.has(id) || formOf(paths) !== 'volume' || isMounted(paths.folder)) continue
      const failure = this.volumes.isBusy(id) ? '' : await this.volumes.mount(id).catch(reasonOf)
      if (failure !== undefined) unmountable.set(id, failure && `Share ${id} is not exported, because ${failure}`)
    }
    const disk = await this.inspect(desired, current, unmountable)
    if (disk.outage) this.exportIds = NO_EXPORT_IDS
    return disk
  }

  /** An export id is used only once it is stored. A disk that has just been mounted brings its own. */
  async number(servable: Desired): Promise<void> {
    if (this.exportIds === NO_EXPORT_IDS) await this.load()
    await this.changeExportIds((ids) => withExportIds(ids, sharesOf(servable)))
    if (this.exportIds.last > 0) await noteShareDirUsed(this.options)
  }

  /** Throws a {@link Refusal} if it has left the share as it was. */
  async perform(operation: StorageOperation): Promise<void> {
    const isPlainCreate = operation.action === 'create' && !operation.source
    // On a host without volumes, a pass makes the share's folder, and that has no size to change.
    if (!this.makesVolumes && (isPlainCreate || operation.action === 'extend')) return
    if (!this.makesVolumes) throw new Refusal(NO_VOLUMES)
    await this.volumes.perform(operation)
  }

  has(shareId: string): boolean {
    return formOf(pathsOf(this.options.shareDir, shareId)) !== undefined
  }

  isVolume(shareId: string): boolean {
    return formOf(pathsOf(this.options.shareDir, shareId)) === 'volume'
  }

  /** The data goes first, since a full disk could not take the new list of export ids. */
  async delete(shareId: string): Promise<void> {
    await this.volumes.delete(shareId)
    await this.changeExportIds((ids) => withoutExportId(ids, shareId))
  }

  /** Lets go of the volumes that Berth no longer lists here, so that the disk can be detached. */
  async unmountOthers(desired: Desired): Promise<void> {
    const wanted = new Set(sharesOf(desired))
    for (const id of volumeIds(this.options.shareDir)) {
      const idle = !wanted.has(id) && !this.volumes.isBusy(id)
      if (idle && isMounted(pathsOf(this.options.shareDir, id).folder)) await this.volumes.unmount(id)
    }
  }

  async report(): Promise<DiskReport> {
    const { shareDir } = this.options
    if (!existsSync(shareDir)) await makeFolder(shareDir, 0o700)
    this.makesVolumes ||= await canMakeVolumes()
    // Asked again while there is no share, since another disk may yet be mounted.
    if (this.exportIds.last === 0 || this.reflinks === undefined) this.reflinks = await hasReflinks(shareDir)
    const { total, free } = await measure(shareDir)
    const sizes = { total_gb: Math.floor(total / GIB), free_gb: Math.floor(free / GIB) }
    return { ...sizes, volumes: this.makesVolumes, snapshots: this.makesVolumes && this.reflinks === true }
  }

  /** For shares that are plain folders, which nothing confines. */
  async warning(desired: Desired): Promise<string | undefined> {
    const { shareDir } = this.options
    const plain = sharesOf(desired).filter((id) => formOf(pathsOf(shareDir, id)) === 'folder')
    if (!desired.storage?.servers.length || (this.makesVolumes && plain.length === 0)) return undefined
    const remedy = this.makesVolumes ? `Run: berth share convert ${plain.join(' ')}` : 'Install btrfs-progs.'
    const exposed = await shareFolderWarning(shareDir)
    return `${exposed ? `${exposed} ` : ''}Shares that are plain folders have no size limit, and are not kept apart. ${remedy}`
  }

  private changeExportIds(change: (ids: ExportIds) => ExportIds): Promise<void> {
    return this.oneAtATime(async () => {
      const ids = change(this.exportIds)
      if (ids !== this.exportIds) await saveExportIds(this.options.shareDir, ids)
      this.exportIds = ids
    })
  }
}

export function sharesOf({ storage }: Desired): string[] {
  return storage?.servers.flatMap(({ exports }) => exports.map(({ share_id }) => share_id)) ?? []
}
