import type { AdminCalls, Dumped, Finding, Pause, RowPage } from '../../../client/admin.ts'
import { layout } from '../../../core/operations/check/inspection.ts'
import { checkLive, type Verdict } from '../../../core/operations/check/live.ts'
import { chunks } from '../../../core/platform/store/read.ts'
import type { Progress } from '../../progress.ts'
import { whilePaused } from './backup.ts'

const FINDINGS_PER_CALL = 20

export interface CheckOptions {
  readonly repair?: boolean
  readonly pause?: boolean
}

/** Runs the rules here, on rows that it pages from the deployment. */
export function checkDeployment(admin: AdminCalls, options: CheckOptions, progress: Progress): Promise<Verdict> {
  async function* pages(pause?: Pause): AsyncGenerator<RowPage> {
    for await (const page of admin.rows(pause)) {
      if (page.layout !== layout()) {
        throw new Error(
          'The deployment runs a release that stores other things than this command knows. Use its release.',
        )
      }
      yield page
    }
  }

  async function read(take: (rows: readonly Dumped[]) => void, pause?: Pause): Promise<void> {
    for await (const rows of progress.pages('Read', pages(pause))) take(rows)
  }

  return checkLive(
    {
      paused: options.pause === true,
      read: (take) => (options.pause ? whilePaused(admin, progress, (pause) => read(take, pause)) : read(take)),
      confirm: (findings) => those(findings, (group) => admin.confirm(group)),
      repair(findings) {
        progress.say(`Repairing ${findings.length} fault(s), and checking again.`)
        return those(findings, (group) => admin.repair(group))
      },
    },
    options,
  )
}

async function those(findings: readonly Finding[], ask: (group: Finding[]) => Promise<boolean[]>): Promise<Finding[]> {
  const kept: Finding[] = []
  for (const group of chunks(findings, FINDINGS_PER_CALL)) {
    const answers = await ask(group)
    kept.push(...group.filter((_, n) => answers[n]))
  }
  return kept
}
