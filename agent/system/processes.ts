import { readFileSync } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ProcessId } from '../observed.ts'
import { ifMissing } from '../reason.ts'

/** In each daemon's environment, with the agent's prefix as its value. */
export const OWNER_VARIABLE = 'BERTH_DAEMON_OF'

const GRACE_MS = 5000

/** The fields from the third on. The second, the program's name, may hold anything. */
function statOf(pid: number): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  } catch (error) {
    return ifMissing(undefined)(error)
  }
}

export function currentBoot(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()
}

/** Undefined if no process has this pid, or only one that has ended. */
export function identify(pid: number): ProcessId | undefined {
  const fields = statOf(pid)
  // While any thread is left, so are its sockets.
  if (!fields || (fields[0] === 'Z' && fields[17] === '1')) return undefined
  return { pid, boot: currentBoot(), startedAt: fields[19] ?? '' }
}

/** Whether a signal or a debugger has stopped it, and how many clock ticks it has run. Undefined once it has ended. */
export function activityOf({ pid }: ProcessId): { stopped: boolean; ticks: number } | undefined {
  const fields = statOf(pid)
  return fields && { stopped: /^t$/i.test(fields[0] ?? ''), ticks: Number(fields[11]) + Number(fields[12]) }
}

export function isAlive({ pid, boot, startedAt }: ProcessId): boolean {
  const now = identify(pid)
  return now !== undefined && now.boot === boot && now.startedAt === startedAt
}

/** Does nothing if the pid has come to mean another process. */
export function signal(target: ProcessId, name: NodeJS.Signals): void {
  try {
    if (isAlive(target)) process.kill(target.pid, name)
  } catch (error) {
    ifMissing(undefined)(error)
  }
}

export async function terminate(target: ProcessId): Promise<void> {
  for (const name of ['SIGTERM', 'SIGKILL'] as const) {
    signal(target, name)
    const deadline = performance.now() + GRACE_MS
    while (isAlive(target) && performance.now() < deadline) await sleep(10)
  }
  if (isAlive(target)) throw new Error(`Process ${target.pid} does not end, even when killed.`)
}

/** The daemons that were started under this prefix, whether or not there is a record of them. */
export async function daemonsOf(prefix: string): Promise<ProcessId[]> {
  const found: ProcessId[] = []
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '')
    const id = environment.split('\0').includes(`${OWNER_VARIABLE}=${prefix}`) && identify(Number(pid))
    if (id) found.push(id)
  }
  return found
}
