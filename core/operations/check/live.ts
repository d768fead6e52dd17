import type { Finding } from '../../platform/check/finding.ts'
import { Scan } from '../../platform/check/scan.ts'
import { undump } from '../../platform/store/dump.ts'
import { keyId } from '../../platform/store/item.ts'
import type { Dumped } from '../../platform/store/model.ts'
import { runChecks } from './check.ts'
import { isChecked } from './inspection.ts'

/** A deployment, as a check reaches it. */
export interface Inspected {
  /** Whether writes are paused while it is read. */
  readonly still: boolean
  read(take: (page: readonly Dumped[]) => void): Promise<void>
  /** Those of the findings whose witnesses have not changed. */
  standing(findings: readonly Finding[]): Promise<Finding[]>
  /** Answers those that it could repair. */
  repair(findings: readonly Finding[]): Promise<Finding[]>
}

export interface Verdict {
  readonly rows: number
  readonly findings: readonly Finding[]
  /** Seen both times, but in items that kept changing: each may be a race or a fault. */
  readonly unsettled: readonly Finding[]
  readonly repaired: readonly Finding[]
}

/** One repair can change another's witnesses, or call for a further one. */
const MOST_ROUNDS = 4

/** Checks a deployment that may be in use. With `repair`, it goes on until nothing that can be repaired is left. */
export async function checkLive(deployment: Inspected, { repair = false } = {}): Promise<Verdict> {
  let repaired: Finding[] = []
  for (let round = 0; ; round++) {
    const verdict = await examine(deployment)
    const repairable = verdict.findings.filter((finding) => finding.repair)
    if (!repair || repairable.length === 0 || round === MOST_ROUNDS) return { ...verdict, repaired }
    repaired = repaired.concat(await deployment.repair(repairable))
  }
}

/**
 * A scan that runs beside writes sees some before and some after, so what it finds is only a suspicion. If a finding's
 * witnesses are the same in the first scan, in a second and after that, nothing that bears on it was written during the
 * second scan, and it is real.
 */
async function examine(deployment: Inspected): Promise<Omit<Verdict, 'repaired'>> {
  const first = await scanTable(deployment)
  if (deployment.still || first.findings.length === 0) return { ...first, unsettled: [] }
  const subjectOf = ({ code, key }: Finding): string => `${code} ${keyId(key)}`
  const evidenceOf = (finding: Finding): string => JSON.stringify([subjectOf(finding), finding.witnesses])
  const [suspects, evidence] = [new Set(first.findings.map(subjectOf)), new Set(first.findings.map(evidenceOf))]
  const second = await scanTable(deployment)
  const again = second.findings.filter((finding) => suspects.has(subjectOf(finding)))
  const real = new Set(await deployment.standing(again.filter((finding) => evidence.has(evidenceOf(finding)))))
  return { rows: second.rows, findings: [...real], unsettled: again.filter((finding) => !real.has(finding)) }
}

async function scanTable(deployment: Inspected): Promise<Pick<Verdict, 'rows' | 'findings'>> {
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
