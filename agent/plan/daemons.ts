import { join } from 'node:path'
import type { Daemon, Files } from '../blueprint.ts'
import type { SeenDaemon } from '../observed.ts'
import { digest } from '../options.ts'
import type { Step } from './steps.ts'

const LONGEST_LOG = 8 * 1024 * 1024

export interface Site {
  readonly folder: string
  /** The words that put a command in the unit's namespace. */
  readonly within: readonly string[]
  /** By path. */
  readonly contents?: ReadonlyMap<string, string>
  readonly uproots: (device: string | undefined) => boolean
}

export function stopDaemon(folder: string, name: string, { pid, boot, startedAt }: SeenDaemon): Step {
  return { do: 'stop', stem: join(folder, name), process: { pid, boot, startedAt } }
}

/** The stops come before any change to the namespace, so that a crash in between leaves no daemon on a lost link. */
export function planDaemons(
  wanted: readonly Daemon[],
  seen: ReadonlyMap<string, SeenDaemon>,
  { folder, within, contents, uproots }: Site,
): { stops: Step[]; starts: Step[] } {
  const stops = [...seen]
    .filter(([name]) => !wanted.some((daemon) => daemon.name === name))
    .map(([name, daemon]) => stopDaemon(folder, name, daemon))
  const starts: Step[] = []
  for (const daemon of wanted) {
    const { name, files = {}, reload, complaint } = daemon
    const stem = join(folder, name)
    const argv = [...within, ...daemon.argv]
    const digests = { started: digest([argv, files]), loaded: digest(reload?.files ?? {}) }
    const write = (all: Files): Step[] =>
      Object.entries(all).map(([file, content]) => {
        return { do: 'write', path: join(folder, file), content, mode: daemon.secret ? 0o600 : 0o644 }
      })
    const current = seen.get(name)
    if (current && current.logBytes > LONGEST_LOG) starts.push({ do: 'rotate', path: `${stem}.log` })
    const loaded = current?.loaded === digests.loaded
    if (!current?.alive || current.started !== digests.started || uproots(daemon.device) || !(loaded || reload)) {
      if (current?.alive) stops.push(stopDaemon(folder, name, current))
      starts.push(...write({ ...files, ...daemon.initialFiles, ...reload?.files }))
      starts.push({ do: 'start', stem, argv, expect: { text: daemon.ready, complaint }, digests })
      continue
    }
    const { upkeep } = daemon
    const read = upkeep?.reads.map((file) => [file, contents?.get(join(folder, file)) ?? '']) ?? []
    const { before = [], after = [] } = (contents && upkeep?.plan(Object.fromEntries(read))) ?? {}
    if (before.length > 0) starts.push({ do: 'send', stem, within, datagrams: before })
    if (reload && !loaded) {
      const process = { pid: current.pid, boot: current.boot, startedAt: current.startedAt }
      starts.push(...write(reload.files))
      starts.push({ do: 'reload', stem, process, expect: { text: reload.done, complaint }, digests })
    }
    if (after.length > 0) starts.push({ do: 'send', stem, within, datagrams: after })
  }
  return { stops, starts }
}
