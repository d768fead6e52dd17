import { DOMAINS } from '../../domains.ts'
import type { Finding } from '../../platform/check/finding.ts'
import { Scan } from '../../platform/check/scan.ts'
import type { AnyCollection, Domain } from '../../platform/domain.ts'
import type { Row } from '../../platform/store/item.ts'
import { familyOf } from '../../platform/store/item.ts'
import { migrationKey, type Progress } from '../../platform/tasks/migrations.ts'
import { checkIndexes, checkShapes, checkUnfinished } from './collections.ts'

export function everyCollection(): AnyCollection[] {
  return DOMAINS.flatMap((domain) => domain.collections ?? [])
}

/** What is wrong with a table whose rows were all read at one instant. For one that is in use, see live.ts. */
export function check(rows: Iterable<Row>, checked: readonly Domain[] = DOMAINS): Finding[] {
  const scan = new Scan()
  for (const row of rows) scan.add(row)
  return runChecks(scan, checked)
}

/** {@link check}, for rows that are already in a {@link Scan}. */
export function runChecks(scan: Scan, checked: readonly Domain[] = DOMAINS): Finding[] {
  const collections = checked.flatMap((domain) => domain.collections ?? [])
  // Resources are the source of truth. Each rule derives from them what other items must hold, and compares.
  const generic: Domain['checks'] = {
    resources: () => checkShapes(scan, collections),
    indexes: () => checkIndexes(scan, collections),
    'unfinished work': () => checkUnfinished(scan, collections),
  }
  for (const [name, rule] of [generic, ...checked.map(({ checks = {} }) => checks)].flatMap(Object.entries)) {
    try {
      rule(scan, { domains: checked })
    } catch (error) {
      const message = `The check of ${name} stopped at an item that makes no sense: ${(error as Error).message}`
      scan.report('unreadable', { pk: name, sk: '' }, message, [])
    }
  }
  const unfinished = checked
    .flatMap((domain) => domain.migrations ?? [])
    .flatMap(({ name, builds }) => (scan.get<Progress>(migrationKey(name))?.data.done ? [] : builds))
  const findings = scan.findings.filter(({ key }) => !unfinished.includes(familyOf(key)))
  // An item that looks orphaned may belong to the unreadable resource, so no repair is offered.
  const blind = findings.some(({ code }) => code === 'unreadable')
  return blind ? findings.map((finding) => ({ ...finding, repair: undefined })) : findings
}
