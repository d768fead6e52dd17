import { isDeepStrictEqual } from 'node:util'
import { type Key, keyId, type Row } from '../store/item.ts'
import type { Resource } from '../store/resource.ts'
import { drop, type FindingCode, put } from './finding.ts'
import { type Kind, nameOf, type Scan, sentence } from './scan.ts'

// The three shapes that most rules have: an item that mirrors a resource, a count of resources, and a reference.

/** A derived item that must exist because `owner` does. */
export interface Mirror {
  readonly key: Key
  readonly data: unknown
  readonly owner: Row<Pick<Resource, 'id'>>
  /** For messages: `address 10.0.0.5`. */
  readonly what: string
}

/** The items of these families must be exactly those wanted, and no two resources may want the same one. */
export function requireMirrors(
  scan: Scan,
  code: FindingCode,
  families: readonly string[],
  wanted: Iterable<Mirror>,
): void {
  const owners = new Map<string, Mirror['owner']>()
  const contested = new Set<string>()
  const amiss: Mirror[] = []
  for (const mirror of wanted) {
    const { key, data, owner, what } = mirror
    const rival = owners.get(keyId(key))
    if (rival) {
      contested.add(keyId(key))
      const message = `Both ${nameOf(rival)} and ${nameOf(owner)} have ${what}. Change or delete one of them.`
      scan.report('duplicate', key, message, [rival, owner])
      continue
    }
    owners.set(keyId(key), owner)
    if (!isDeepStrictEqual(scan.get(key)?.data, data)) amiss.push(mirror)
  }
  for (const { key, data, owner, what } of amiss) {
    if (contested.has(keyId(key))) continue
    const message = `The record that ${nameOf(owner)} has ${what} is ${scan.get(key) ? 'wrong' : 'missing'}.`
    scan.report(code, key, message, [owner, key], [put(key, data)])
  }
  for (const row of families.flatMap((family) => scan.family(family))) {
    if (owners.has(keyId(row))) continue
    scan.report(code, row, `No resource accounts for this record of ${JSON.stringify(row.data)}.`, [row], [drop(row)])
  }
}

/** What some counting items should hold, added up from the resources that they count. */
export class Totals {
  private readonly sums = new Map<string, { key: Key; counts: Record<string, number> }>()

  add(key: Key, counts: Readonly<Record<string, number>>): void {
    const sum = this.sums.get(keyId(key)) ?? { key, counts: {} }
    for (const [name, amount] of Object.entries(counts)) sum.counts[name] = (sum.counts[name] ?? 0) + amount
    this.sums.set(keyId(key), sum)
  }

  /** Compares the named counts of every item of a family. One that is not stored counts as zero. */
  require(scan: Scan, family: string, names: readonly string[]): void {
    for (const row of scan.family(family)) this.add(row, {})
    for (const { key, counts } of this.sums.values()) {
      const stored = scan.get(key)?.counts ?? {}
      const right = Object.fromEntries(names.map((name) => [name, counts[name] ?? 0]))
      const faults = differences(stored, right)
      if (faults) scan.report('count', key, faults, [key], [put(key, undefined, { ...stored, ...right })])
    }
  }
}

/** Says which counts are not as they should be. It is empty if all are. */
export function differences(stored: Row['counts'], right: Row['counts']): string {
  return Object.entries(right)
    .filter(([name, count]) => (stored[name] ?? 0) !== count)
    .map(([name, count]) => `The count "${name}" is ${stored[name] ?? 0}, and should be ${count}.`)
    .join(' ')
}

/** The resource that `from` refers to must exist, unless a task is cleaning up after it. Returns it if it does. */
export function requireTarget<T extends Resource>(
  scan: Scan,
  from: Row<Resource>,
  collection: Kind<T>,
  id: string | null | undefined,
): Row<T> | undefined {
  if (!id) return undefined
  const target = scan.find(collection, id)
  if (!target && !scan.underWay(id)) {
    const message = `${sentence(nameOf(from))} names ${collection.kind.replaceAll('_', ' ')} ${id}, which does not exist.`
    scan.report('dangling', from, message, [from, collection.key(id)])
  }
  return target
}
