import { existsSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import type { Desired } from './desired.ts'
import { type ExportIds, NO_EXPORT_IDS } from './export-ids.ts'
import { type AgentOptions, marksOf } from './options.ts'
import { makeFolder, readJson, writeAtomically } from './system/files.ts'

type Options = Pick<AgentOptions, 'host' | 'stateDir'>

interface Stored {
  readonly format: number
  readonly host: string
  readonly desired: Desired
}

const FORMAT = 1

export function desiredPath({ stateDir }: Pick<AgentOptions, 'stateDir'>): string {
  return join(stateDir, 'desired.json')
}

export function placedPath({ stateDir }: Pick<AgentOptions, 'stateDir'>): string {
  return join(stateDir, 'addresses.json')
}

/** What Berth last said. A damaged file counts as none: Berth can say it again, and nothing is removed meanwhile. */
export async function loadDesired(options: Options): Promise<Desired> {
  const stored = await readJson<Stored>(desiredPath(options), { lenient: true })
  if (stored?.host && stored.host !== options.host) {
    throw new Error(
      `${options.stateDir} belongs to host ${stored.host}, not ${options.host}. ` +
        `Give another --state-dir, or first run: berth agent --host ${stored.host} --teardown`,
    )
  }
  return stored?.format === FORMAT ? stored.desired : {}
}

export function saveDesired(options: Options, desired: Desired): Promise<void> {
  const stored: Stored = { format: FORMAT, host: options.host, desired }
  return writeAtomically(desiredPath(options), JSON.stringify(stored), 0o600)
}

/** Exists once the share folder has had export ids, so that an empty one is not taken for a new one. */
export function shareDirUsedPath({ stateDir }: Pick<AgentOptions, 'stateDir'>): string {
  return join(stateDir, 'share-dir-used')
}

export async function noteShareDirUsed(options: Pick<AgentOptions, 'stateDir'>): Promise<void> {
  if (!existsSync(shareDirUsedPath(options))) await writeAtomically(shareDirUsedPath(options), '', 0o600)
}

export function exportIdsPath(shareDir: string): string {
  return join(shareDir, 'export-ids.json')
}

export async function loadExportIds(shareDir: string): Promise<ExportIds> {
  const path = exportIdsPath(shareDir)
  const stored = await readJson<ExportIds>(path)
  if (!stored) return NO_EXPORT_IDS
  const { last, shares } = stored
  if (shares && [last, ...Object.values(shares)].every(Number.isInteger)) return { last, shares }
  throw new Error(`${path} is damaged (its ids must be whole numbers). Restore it from a backup, or delete it.`)
}

export async function saveExportIds(shareDir: string, ids: ExportIds): Promise<void> {
  // The shares in it are open to all, so it keeps the host's own users out.
  await makeFolder(shareDir, 0o700)
  await writeAtomically(exportIdsPath(shareDir), JSON.stringify({ format: FORMAT, ...ids }), 0o600)
}

/** Keeps a second agent for the host from running beside this one. The kernel lets go when the process ends. */
export function lockHost(host: string): Promise<() => void> {
  const lock = createServer((socket) => socket.destroy()).unref()
  return new Promise((resolve, reject) => {
    lock.once('error', (cause: NodeJS.ErrnoException) => {
      reject(cause.code === 'EADDRINUSE' ? new Error(`An agent for host ${host} is running. Stop it first.`) : cause)
    })
    lock.listen(`\0${marksOf(host).prefix}lock`, () => resolve(() => lock.close()))
  })
}
