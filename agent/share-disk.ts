import { existsSync } from 'node:fs'
import { shareFolder } from './design/storage.ts'
import type { Desired } from './desired.ts'
import type { AgentOptions } from './options.ts'
import { exportIdsPath, shareDirUsedPath } from './state.ts'
import { formOf, pathsOf } from './volumes/layout.ts'

// With its disk unmounted, --share-dir is an empty folder on another file system. Whatever clients wrote there would
// vanish under the next mount. So a share's folder is made once, while Berth is creating the share, and never again.

type Options = Pick<AgentOptions, 'shareDir' | 'stateDir'>

export interface ShareDisk {
  /** Why nothing may be served, made or deleted, if the disk is missing. */
  readonly outage?: string
  /** What is desired, less the shares that have lost their folders. */
  readonly servable: Desired
  /** By subject, why something is not served. */
  readonly failures: ReadonlyMap<string, string>
}

/** Whether a share is past being created, so that it has a folder on the disk. */
export function hasExistingShares({ storage }: Desired): boolean {
  return storage?.servers.some(({ exports }) => exports.some(({ is_new }) => !is_new)) ?? false
}

/** What the agent knows of its volumes. */
export interface VolumeState {
  /** New shares become volumes, so they are served only once their task has made them. */
  readonly makesVolumes: boolean
  /** Shares that must not be exported now, each with the failure to report, if it is one. */
  readonly withheld: ReadonlyMap<string, string | undefined>
}

const NO_VOLUMES: VolumeState = { makesVolumes: false, withheld: new Map() }

/** `current` is whether Berth has just said this: a share that was new in an earlier answer may have data by now. */
export function inspectShareDisk(
  desired: Desired,
  current: boolean,
  options: Options,
  { makesVolumes, withheld } = NO_VOLUMES,
): ShareDisk {
  const { storage } = desired
  const { shareDir } = options
  if (!storage) return { servable: desired, failures: new Map() }
  const exports = storage.servers.flatMap((server) => server.exports)
  const absent = exports.filter(({ share_id }) => !formOf(pathsOf(shareDir, share_id)))
  const lost = absent.filter(({ is_new }) => !(is_new && (current || makesVolumes))).map(({ share_id }) => share_id)
  const unserved = new Set([
    ...lost,
    ...withheld.keys(),
    ...(makesVolumes ? absent.map(({ share_id }) => share_id) : []),
  ])
  const servers = storage.servers.map((server) => ({
    ...server,
    exports: server.exports.filter(({ share_id }) => !unserved.has(share_id)),
  }))
  const servable = { ...desired, storage: { ...storage, servers } }

  const empty = absent.length === exports.length && !existsSync(exportIdsPath(shareDir))
  const used = hasExistingShares(desired) || existsSync(shareDirUsedPath(options))
  if (empty && used) {
    const cause = `${shareDir} has neither its shares nor export-ids.json, so no share is served, made or deleted.`
    const outage = `${cause} Mount its disk. If that is lost for good, see "A missing disk" in the agent's manual.`
    return { outage, servable, failures: new Map(servers.length > 0 ? [['share-dir', outage]] : []) }
  }
  const why = (id: string): string =>
    `Share ${id} is not exported, because ${shareFolder(options, id)} is missing. Restore that folder, or make it to start empty.`
  const reasons = [...lost.map((id) => [id, why(id)] as const), ...withheld]
  return {
    servable,
    failures: new Map(reasons.flatMap(([id, reason]) => (reason ? [[folderUnitName(id), reason]] : []))),
  }
}

/** Under this name a fault of one share's data is reported. */
export function folderUnitName(shareId: string): string {
  return `folder of ${shareId}`
}
