import { rm } from 'node:fs/promises'
import type { Logger } from 'pino'
import { type Blueprint, NOTHING } from './blueprint.ts'
import type { Observed } from './observed.ts'
import { type AgentOptions, marksOf, unitsFolder } from './options.ts'
import { plan } from './plan/plan.ts'
import { describeStep } from './plan/steps.ts'
import { reasonOf } from './reason.ts'
import { folderUnitName } from './share-disk.ts'
import { desiredPath, loadDesired, lockHost, placedPath } from './state.ts'
import { observeDaemons } from './system/daemons.ts'
import { observe } from './system/observe.ts'
import { daemonsOf, terminate } from './system/processes.ts'
import { performStep, runPlan } from './system/runner.ts'
import { volumeIds } from './volumes/layout.ts'
import { Volumes } from './volumes/volumes.ts'

type Options = Pick<AgentOptions, 'host' | 'stateDir'>

/** Makes the host match the blueprint. Returns the reason for each unit that failed. */
export async function converge(
  blueprint: Blueprint,
  options: Options,
  log: Logger,
  observed?: Observed,
): Promise<Map<string, string>> {
  const { prefix } = marksOf(options.host)
  const changed = new Set<string>()
  const failures = await runPlan(
    plan(blueprint, observed ?? (await observe(blueprint, options)), options),
    (step, unit) => {
      changed.add(unit)
      log.debug({ unit }, describeStep(step))
      return performStep(step, prefix)
    },
  )
  for (const unit of changed) if (!failures.has(unit)) log.info({ unit }, 'changed')
  return failures
}

/** What {@link converge} would do, a line for each step. */
export async function describePlan(blueprint: Blueprint, options: Options): Promise<string[]> {
  const jobs = plan(blueprint, await observe(blueprint, options), options).flat()
  const refusals = new Map(jobs.map((job) => [job.unit, job.refusal]))
  return jobs.flatMap(({ unit, needs, steps }) => {
    const refusal = [unit, ...needs].map((name) => refusals.get(name)).find(Boolean)
    if (refusal) return [`# ${unit} cannot be set up: ${refusal}`]
    return steps.length > 0 ? [`# ${unit}`, ...steps.map(describeStep)] : []
  })
}

/** Ends daemons of which there is no record, because the state folder was lost. They would hold their ports for ever. */
export async function stopOrphans(options: Options): Promise<void> {
  const units = await observeDaemons(unitsFolder(options))
  const recorded = new Set([...units.values()].flatMap((daemons) => [...daemons.values()].map(({ pid }) => pid)))
  const running = await daemonsOf(marksOf(options.host).prefix)
  await Promise.all(running.filter(({ pid }) => !recorded.has(pid)).map(terminate))
}

/** Removes all that the host's agent made, but for the shares' data. It does not call Berth. */
export async function tearDown(
  options: Options & Pick<AgentOptions, 'shareDir'>,
  log: Logger,
): Promise<Map<string, string>> {
  const unlock = await lockHost(options.host)
  try {
    await loadDesired(options)
    await stopOrphans(options)
    const failures = await converge(NOTHING, options, log)
    const volumes = new Volumes(options.shareDir)
    for (const id of volumeIds(options.shareDir)) {
      await volumes.unmount(id).catch((error: unknown) => failures.set(folderUnitName(id), reasonOf(error)))
    }
    const state = failures.size > 0 ? [] : [desiredPath(options), placedPath(options), unitsFolder(options)]
    for (const path of state) await rm(path, { recursive: true, force: true })
    return failures
  } finally {
    unlock()
  }
}
