import { type Key, keyPart, type Row } from '../store/item.ts'
import { SLOTS } from '../store/slots.ts'
import { COUNTED_LATER, type CountedResource, UNLIMITED } from './model.ts'

// A project's usage is split over counters, so that its creates do not all write one item. Each has three counts:
//   used    its part of the usage, which may be negative
//   room    its part of what the limit still allows; the rooms and the usage add up to the limit
//   basis   which limit that was: a default (its value), OWN, or VOID. A counter that was never split has none.
// The counters of addresses lie in the items of those of ports, under longer names, so a create writes one for both.

/** Split from the project's own quota. */
export const OWN = -2
/** The quota has changed since. */
export const VOID = -3

/** What one project has of one resource. */
export interface Account {
  readonly projectId: string
  readonly resource: CountedResource
}

export type Counter = Partial<Record<'used' | 'room' | 'basis', number>>

/** The sort key of a resource's counters. */
export function itemOf(resource: CountedResource): CountedResource {
  return resource === 'ipv4_address' ? 'port' : resource
}

export function counterKeys(account: Account): Key[] {
  return Array.from({ length: counterCount(account) }, (_, slot) => counterKey(account, slot))
}

export function counterKey(account: Account, slot: number): Key {
  return { pk: `usage#${keyPart(account.projectId)}#${slot % counterCount(account)}`, sk: itemOf(account.resource) }
}

function counterCount({ resource }: Account): number {
  return itemOf(resource) === 'port' ? SLOTS : 4
}

/** The name under which one of an account's counts is stored. */
export function countName({ resource }: Account, name: keyof Counter): string {
  return itemOf(resource) === resource ? name : `${resource}_${name}`
}

export function countsOf(account: Account, counter: Counter): Record<string, number> {
  return Object.fromEntries(Object.entries(counter).map(([name, n]) => [countName(account, name as keyof Counter), n]))
}

export function counterIn(account: Account, row: Row | undefined): Required<Counter> {
  const count = (name: keyof Counter): number | undefined => row?.counts[countName(account, name)]
  return { used: count('used') ?? 0, room: count('room') ?? 0, basis: count('basis') ?? unsplitBasis(account) }
}

/** What it means that a counter has no basis. */
export function unsplitBasis({ resource }: Account): number {
  return COUNTED_LATER.includes(resource) ? VOID : UNLIMITED
}
