import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { shareFolder } from './design/storage.ts'
import type { Desired } from './desired.ts'
import type { AgentOptions } from './options.ts'
import { exportIdsPath, shareDirUsedPath } from './state.ts'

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

/** `current` is whether Berth has just said this: a share that was new in an earlier answer may have data by now. */
export function inspectShareDisk(desired: Desired, current: boolean, options: Options): ShareDisk {
  const { storage } = desired
  const { shareDir } = options
  if (!storage) return { servable: desired, failures: new Map() }
  const exports = storage.servers.flatMap((server) => server.exports)
  const absent = exports.filter(({ share_id }) => !existsSync(join(shareDir, share_id)))
  const lost = new Set(absent.filter(({ is_new }) => !(is_new && current)).map(({ share_id }) => share_id))
  const servers = storage.servers.map((server) => ({
    ...server,
    exports: server.exports.filter(({ share_id }) => !lost.has(share_id)),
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
  return { servable, failures: new Map([...lost].map((id) => [`folder of ${id}`, why(id)])) }
}
