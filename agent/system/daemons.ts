import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createReadStream } from 'node:fs'
import { open, readdir, rm, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { text as readAll } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import type { DaemonRecord, ProcessId, SeenDaemon } from '../observed.ts'
import type { Expectation, Step } from '../plan/steps.ts'
import { ifMissing } from '../reason.ts'
import { childEnvironment } from './command.ts'
import { makeFolder, readJson, writeAtomically } from './files.ts'
import { identify, isAlive, OWNER_VARIABLE, signal, terminate } from './processes.ts'

const RECORD = '.process'
const TIMEOUT_MS = 30_000

type StepOf<Kind> = Extract<Step, { do: Kind }>

/** In a session of its own and writing to a file, so that it outlives the agent. */
export async function startDaemon({ stem, argv, expect, digests }: StepOf<'start'>, owner: string): Promise<void> {
  const [program = '', ...args] = argv
  await makeFolder(dirname(stem), 0o711)
  const offset = await logSize(stem)
  const log = await open(`${stem}.log`, 'a', 0o600)
  const env = { ...childEnvironment(), [OWNER_VARIABLE]: owner }
  const child = spawn(program, args, { detached: true, stdio: ['ignore', log.fd, log.fd], cwd: '/', env })
  child.unref()
  await once(child, 'spawn').finally(() => log.close())
  const started = identify(child.pid ?? 0)
  if (!started) throw fault(stem, 'ended', await outputOf(stem, offset))
  try {
    await record(stem, started)
    await awaitOutput(stem, offset, started, expect)
  } catch (error) {
    await terminate(started)
    throw error
  }
  await accept(stem, offset, { ...started, ...digests }, expect)
}

export async function reloadDaemon({ stem, process, expect, digests }: StepOf<'reload'>): Promise<void> {
  // If this fails, what the daemon holds is unknown, even should the files go back to what they were.
  await record(stem, { ...process, started: digests.started })
  const offset = await logSize(stem)
  signal(process, 'SIGHUP')
  await awaitOutput(stem, offset, process, expect)
  await accept(stem, offset, { ...process, ...digests }, expect)
}

export async function stopDaemon({ stem, process }: StepOf<'stop'>): Promise<void> {
  await terminate(process)
  await rm(stem + RECORD, { force: true })
}

/** The daemons on record, by unit and name. */
export async function observeDaemons(root: string): Promise<Map<string, Map<string, SeenDaemon>>> {
  const units = new Map<string, Map<string, SeenDaemon>>()
  for (const unit of await readdir(root, { withFileTypes: true }).catch(ifMissing([]))) {
    if (!unit.isDirectory()) continue
    const daemons = new Map<string, SeenDaemon>()
    for (const file of (await readdir(join(root, unit.name))).filter((name) => name.endsWith(RECORD))) {
      const stem = join(root, unit.name, basename(file, RECORD))
      const stored = await readJson<DaemonRecord>(stem + RECORD, { lenient: true })
      if (stored) daemons.set(basename(stem), { ...stored, alive: isAlive(stored), logBytes: await logSize(stem) })
    }
    units.set(unit.name, daemons)
  }
  return units
}

async function awaitOutput(stem: string, offset: number, target: ProcessId, { text }: Expectation): Promise<void> {
  const deadline = performance.now() + TIMEOUT_MS
  for (let pause = 10; ; pause = Math.min(2 * pause, 200)) {
    await sleep(pause)
    const alive = isAlive(target)
    const lines = await outputOf(stem, offset)
    if (!alive) throw fault(stem, 'ended', lines)
    if (text === undefined || lines.some((line) => line.includes(text))) return
    if (performance.now() > deadline) throw fault(stem, 'did not get ready', lines)
  }
}

/** A daemon that complains goes on serving what it can, and is given its files again on the next pass. */
async function accept(stem: string, offset: number, daemon: DaemonRecord, { complaint }: Expectation): Promise<void> {
  const complaints = (await outputOf(stem, offset)).filter((line) => complaint && line.includes(complaint))
  await record(stem, complaints.length > 0 ? { ...daemon, loaded: undefined } : daemon)
  if (complaints.length > 0) throw fault(stem, 'did not take its files', complaints.slice(0, 1))
}

async function outputOf(stem: string, start: number): Promise<string[]> {
  return (await readAll(createReadStream(`${stem}.log`, { start }))).split('\n').filter(Boolean)
}

function fault(stem: string, what: string, output: readonly string[]): Error {
  return new Error(`${basename(stem)} ${what}: ${output.at(-1) ?? 'it printed nothing'} (see ${stem}.log)`)
}

function record(stem: string, daemon: DaemonRecord): Promise<void> {
  return writeAtomically(stem + RECORD, JSON.stringify(daemon), 0o600)
}

function logSize(stem: string): Promise<number> {
  return stat(`${stem}.log`).then(({ size }) => size, ifMissing(0))
}
