import { copyFile, rm, truncate } from 'node:fs/promises'
import pMap from 'p-map'
import type { Job, Plan, Step } from '../plan/steps.ts'
import { reasonOf } from '../reason.ts'
import { execute } from './command.ts'
import { reloadDaemon, startDaemon, stopDaemon } from './daemons.ts'
import { makeFolder, writeAtomically } from './files.ts'
import { sendDatagrams } from './sockets.ts'

export type Perform = (step: Step, unit: string) => Promise<void>

/** Returns the reason for each unit that failed. A failure stops only that unit and those that need it. */
export async function runPlan(plan: Plan, perform: Perform): Promise<Map<string, string>> {
  const failures = new Map<string, string>()
  const runJob = async ({ unit, needs, steps, refusal, onFailure }: Job): Promise<void> => {
    const obstacle = refusal ?? needs.map((need) => failures.get(need)).find(Boolean)
    try {
      if (obstacle) throw new Error(obstacle)
      for (const step of steps) await perform(step, unit)
    } catch (error) {
      failures.set(unit, reasonOf(error))
      // The first reason is the one to tell, and the next pass tries both again.
      if (onFailure) await perform(onFailure, unit).catch(() => {})
    }
  }
  for (const wave of plan) await pMap(wave, runJob, { concurrency: 8 })
  return failures
}

/** Does one step on this host. Daemons are marked as `owner`'s. */
export async function performStep(step: Step, owner: string): Promise<void> {
  switch (step.do) {
    case 'run':
      await execute(step.argv, step.input)
      return
    case 'write':
      return writeAtomically(step.path, step.content, step.mode)
    case 'mkdir':
      return makeFolder(step.path, step.mode)
    case 'remove':
      return rm(step.path, { recursive: true, force: true })
    case 'rotate':
      // Copied rather than renamed, since the daemon keeps the file open.
      await copyFile(step.path, `${step.path}.1`)
      return truncate(step.path)
    case 'start':
      return startDaemon(step, owner)
    case 'reload':
      return reloadDaemon(step)
    case 'send':
      return sendDatagrams(step.within, step.datagrams)
    case 'stop':
      return stopDaemon(step)
  }
}
