import type { FixedIp } from '../../core/network/model.ts'

/** What a request asked for, as far as the checks need to know. */
export interface Asked {
  /** The ids that it names, by kind. */
  readonly about?: Readonly<Record<string, string | undefined>>
  /** The names of what it creates. No other request uses them, except a repeat under the same idempotency key. */
  readonly creates?: { readonly kind: string; readonly names: readonly string[] }
  /** The kind of the resource in `about` that it changes, or deletes. */
  readonly changes?: string
  readonly deletes?: string
  /** A list of ports with these values. */
  readonly lists?: Readonly<Partial<Record<'networkId' | 'subnetId' | 'name' | 'host' | 'address', string>>>
  readonly projectId?: string
  readonly host?: string
  readonly address?: string
  readonly mac?: string
  readonly vlan?: string
  readonly revision?: number
  /** Refusals that it may meet, and whose truth is not checked. */
  readonly may?: readonly string[]
}

/** A resource as an answer showed it. */
export interface Seen {
  readonly kind: string
  readonly id: string
  readonly revision: number
  readonly fixedIps?: readonly FixedIp[]
}

/** One request, as its client knows it. Times are the scheduler's moments. */
export interface Operation extends Asked {
  readonly requestId: string
  readonly type: string
  readonly start: number
  /** When the first request under the same idempotency key started. */
  readonly since: number
  readonly end: number
  /** 'ok', a refusal's code, or 'died'. */
  readonly outcome: string
  readonly saw: readonly Seen[]
}

/** After these a client cannot know whether its request took effect. */
export function isOpen({ outcome }: Pick<Operation, 'outcome'>) {
  return outcome === 'died' || outcome === 'overloaded'
}

export type Rule =
  | 'one holder'
  | 'no orphan'
  | 'no lost update'
  | 'quota'
  | 'binding'
  | 'true answer'
  | 'complete list'
  | 'true refusal'
  | 'all or nothing'
  | 'at most once'
  | 'feed'
  | 'following'
  | 'consistent read'
  | 'no crash'
  | 'settles'
  | 'stored state'

export interface Violation {
  readonly rule: Rule
  readonly detail: string
}

export type Report = (rule: Rule, detail: string) => void
