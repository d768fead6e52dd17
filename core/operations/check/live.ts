import type { Finding } from '../../platform/check/finding.ts'
import { Scan } from '../../platform/check/scan.ts'
import { undump } from '../../platform/store/dump.ts'
import { keyId } from '../../platform/store/item.ts'
import type { Dumped } from '../../platform/store/model.ts'
import { runChecks } from './check.ts'
import { isChecked } from './inspection.ts'

/** The calls that a check makes to a deployment. */
export interface CheckTarget {
  /** Whether writes are paused while it is read. */
  readonly paused: boolean
  read(take: (page: readonly Dumped[]) => void): Promise<void>
  /** Returns the findings whose evidence has not changed. */
  confirm(findings: readonly Finding[]): Promise<Finding[]>
  /** Returns those that it could repair. */
  repair(findings: readonly Finding[]): Promise<Finding[]>
}

export interface Verdict {
  readonly rows: number
  readonly findings: readonly Finding[]
  /** Found by both scans, but in items that kept changing: each may be a race or a fault. */
  readonly unsettled: readonly Finding[]
  readonly repaired: readonly Finding[]
}

/** One repair can change another's evidence, or make a further one necessary. */
const MOST_ROUNDS = 4

/** Checks a deployment that may be in use. With `repair`, it goes on until nothing that can be repaired is left. */
export async function checkLive(deployment: CheckTarget, { repair = false } = {}): Promise<Verdict> {
  let repaired: Finding[] = []
  for (let round = 0; ; round++) {
    const verdict = await examine(deployment)
    const repairable = verdict.findings.filter((finding) => finding.repair)
    if (!repair || repairable.length === 0 || round === MOST_ROUNDS) return { ...verdict, repaired }
    repaired = repaired.concat(await deployment.repair(repairable))
  }
}

/**
 * A scan that runs during writes sees some of them and misses others, so its findings are only suspected. If a
 * finding's evidence is the same in the first scan, in a second one and after that, nothing relevant was written during
 * the second scan, and the finding is real.
 */
async function examine(deployment: CheckTarget): Promise<Omit<Verdict, 'repaired'>> {
  const first = await scanTable(deployment)
  if (deployment.paused || first.findings.length === 0) return { ...first, unsettled: [] }
  const subjectOf = ({ code, key }: Finding): string => `${code} ${keyId(key)}`
  const evidenceOf = (finding: Finding): string => JSON.stringify([subjectOf(finding), finding.witnesses])
  const [suspects, evidence] = [new Set(first.findings.map(subjectOf)), new Set(first.findings.map(evidenceOf))]
  const second = await scanTable(deployment)
  const again = second.findings.filter((finding) => suspects.has(subjectOf(finding)))
  const real = new Set(await deployment.confirm(again.filter((finding) => evidence.has(evidenceOf(finding)))))
  return { rows: second.rows, findings: [...real], unsettled: again.filter((finding) => !real.has(finding)) }
}

async function scanTable(deployment: CheckTarget): Promise<Pick<Verdict, 'rows' | 'findings'>> {
  const scan = new Scan()
  let rows = 0
  await deployment.read((page) => {
    for (const row of page.filter(isChecked)) {
      rows++
      try {
        scan.add(undump({ ...row, by: undefined }))
      } catch {
        scan.add(undump({ ...row, data: undefined }))
        scan.setAside(row, 'its data is not JSON.')
      }
    }
  })
  return { rows, findings: runChecks(scan) }
}
