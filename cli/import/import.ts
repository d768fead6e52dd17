import type { BerthClient } from '../../client/client.ts'
import type { Kind } from '../../client/inventory.ts'
import { KINDS } from '../../contract/inventory/records.ts'
import { naturalOrder } from '../output.ts'
import type { Progress } from '../progress.ts'
import { Existing } from './existing.ts'
import type { ColumnUse, Findings, NoteKind, Sourced } from './findings.ts'
import { type RowOptions, recordsOf } from './networks/records.ts'
import { makePlan } from './plan.ts'
import type { Row } from './sheets/rows.ts'
import { type SubnetReport, subnetsIn } from './summary.ts'
import { applyPlan } from './write.ts'

/** What has been read: records, which have ids, and rows, which are yet to get them. */
export interface Input {
  readonly records: readonly Sourced[]
  readonly rows: readonly Row[]
  readonly findings: Findings
}

export interface ImportOptions extends RowOptions {
  readonly dryRun?: boolean
  readonly skipBad?: boolean
  readonly progress?: Progress
}

/** The outcome, as `--json` prints it. */
export interface Report {
  readonly written: boolean
  /** If nothing was written, `new` is what would have been. */
  readonly counts: { readonly kind: Kind; readonly new: number; readonly present: number }[]
  readonly columns: readonly ColumnUse[]
  readonly subnets: readonly SubnetReport[]
  readonly notes: { readonly note: string; readonly kind: NoteKind; readonly where: readonly string[] }[]
  readonly faults: Findings['faults']
}

/** Checks all of the input against itself and the deployment, and only then writes what is new. */
export async function runImport(client: BerthClient, input: Input, options: ImportOptions = {}): Promise<Report> {
  const { findings } = input
  const { dryRun, skipBad, progress } = options
  const existing = await Existing.read(client)
  const { records, updatedSubnets } = await recordsOf(input.rows, options, existing, findings)
  const plan = await makePlan(client, { records: [...input.records, ...records], updatedSubnets }, existing, findings)
  for (const { where, record } of plan.updatedSubnets) {
    findings.note(`${where} (${record.cidr})`, 'Gives a subnet of the deployment new pools or a gateway')
  }
  const written = !dryRun && (skipBad === true || findings.faults.length === 0)
  const fresh = written ? await applyPlan(client, plan, existing, findings, progress).catch(interrupted) : plan.fresh
  const count = (list: readonly Sourced[], kind: Kind): number =>
    list.filter(({ record }) => record.kind === kind).length
  return {
    written,
    counts: KINDS.map((kind) => ({ kind, new: count(fresh, kind), present: count(plan.present, kind) })).filter(
      (each) => each.new + each.present > 0,
    ),
    columns: findings.columns,
    subnets: subnetsIn({ ...plan, fresh }, existing),
    notes: [...findings.notes].map(([note, { kind, where }]) => ({ note, kind, where })),
    faults: findings.faults.toSorted((a, b) => naturalOrder(a.where, b.where)),
  }
}

function interrupted(error: unknown): never {
  if (error instanceof Error) error.message += '\nWhat was imported stays. Run the same command again to go on.'
  throw error
}
