import type { Collection } from '../store/collection.ts'
import { distinctKeys, familyOf, type Key, keyId, type Row } from '../store/item.ts'
import type { Resource } from '../store/resource.ts'
import { HOST_TASKS, OWN_TASKS, type Task } from '../tasks/task.ts'
import type { Finding, FindingCode, RepairWrite } from './finding.ts'

/** What a rule needs of a collection. */
export type Kind<T extends Resource> = Pick<Collection<T>, 'kind' | 'key' | 'get'>

/** The rows of a table, arranged for the rules to look things up, and what the rules have found. */
export class Scan {
  readonly findings: Finding[] = []
  private readonly families = new Map<string, Map<string, Row>>()
  private subjects: Set<string> | undefined

  add(row: Row): void {
    const name = familyOf(row)
    const family = this.families.get(name) ?? new Map<string, Row>()
    this.families.set(name, family.set(keyId(row), row))
  }

  /** Reports an unreadable item, and hides it from the rules that follow. */
  setAside(key: Key, cause: string): void {
    this.report('unreadable', key, `This item cannot be read: ${cause}`, [key])
    this.families.get(familyOf(key))?.delete(keyId(key))
  }

  get<T>(key: Key): Row<T> | undefined {
    return this.families.get(familyOf(key))?.get(keyId(key)) as Row<T> | undefined
  }

  family<T>(name: string): Row<T>[] {
    return [...(this.families.get(name)?.values() ?? [])] as Row<T>[]
  }

  /** Every stored resource of a kind, whether or not readers see it. */
  all<T extends Resource>({ kind }: Kind<T>): Row<T>[] {
    return this.family<T>(kind)
  }

  find<T extends Resource>(collection: Kind<T>, id: string): Row<T> | undefined {
    return this.get<T>(collection.key(id))
  }

  /** Whether a task that has not failed is at work on this id. */
  underWay(subject: string): boolean {
    this.subjects ??= new Set(
      [OWN_TASKS, HOST_TASKS]
        .flatMap(({ set }) => this.family<Task | undefined>(set))
        .flatMap(({ data }) => (data && data.state !== 'failed' ? data.subject : [])),
    )
    return this.subjects.has(subject)
  }

  report(
    code: FindingCode,
    key: Key,
    message: string,
    evidence: readonly Key[],
    repair?: readonly RepairWrite[],
  ): void {
    this.findings.push({
      code,
      key: { pk: key.pk, sk: key.sk },
      message,
      witnesses: distinctKeys(evidence).map(({ pk, sk }) => ({ pk, sk, stamp: this.get({ pk, sk })?.stamp })),
      repair,
    })
  }
}

/** A resource as messages name it: `share server 1f0c…`. */
export function nameOf(row: Row<Pick<Resource, 'id'>>): string {
  return `${familyOf(row).replaceAll('_', ' ')} ${row.data.id}`
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}
