import type { Follower } from '../client/follower.ts'
import type { BoundPort, EnforcedGroup } from '../contract/native/bound-ports.ts'
import type { Desired } from './desired.ts'
import type { AgentOptions } from './options.ts'

/** The security groups of the host's taps. */
export interface Security {
  /** One that Berth fails to give is missing. */
  readonly groups: Readonly<Record<string, EnforcedGroup>>
  /** The addresses and CIDRs of each remote group and address group that their rules name. */
  readonly members: Readonly<Record<string, readonly string[]>>
}

/** The parts of the desired state that the filters are made from. They change together. */
export type Taps = Pick<Desired, 'plumbing' | 'ports' | 'security'>

type Copies = Pick<Follower, 'values' | 'failures'>

/**
 * Adds the bound ports and all security groups to a host's plumbing. While a group that has just been named is still to
 * be read, everything stays as it was: half of a change could cut connections that both the old and the new rules allow.
 */
export function tapsOf(
  copies: Copies,
  plumbing: Desired['plumbing'],
  last: Taps,
  { host, plugPorts }: Pick<AgentOptions, 'host' | 'plugPorts'>,
): Taps {
  const ports: readonly BoundPort[] | undefined = plugPorts ? (copies.values('ports', host) ?? last.ports) : []
  const failures = copies.failures()
  let waiting = false
  const gather = <T>(
    type: string,
    ids: string[],
    read: (id: string) => T | undefined,
    ifFailed?: T,
  ): Record<string, T> =>
    Object.fromEntries(
      [...new Set(ids)].flatMap((id) => {
        const failed = failures.has(`${type}/${id}`)
        const value = read(id) ?? (failed ? ifFailed : undefined)
        waiting ||= !value && !failed
        return value ? [[id, value]] : []
      }),
    )

  const taps = [...(ports ?? []), ...(plumbing?.segments.flatMap(({ vnics }) => vnics) ?? [])]
  const groupIds = taps.flatMap(({ security_groups }) => security_groups ?? [])
  const groups = gather('rules', groupIds, (id) => groupOf(copies, id) ?? last.security?.groups[id])
  const rules = Object.values(groups).flatMap((group) => group.rules)
  const remoteIds = rules.flatMap((rule) => rule.remote_group_id ?? rule.remote_address_group_id ?? [])
  const members = gather('members', remoteIds, (id) => membersOf(copies, id) ?? last.security?.members[id], [])
  if (waiting) return { plumbing: last.plumbing, ports: last.ports, security: last.security }
  return { plumbing, ports, security: { groups, members } }
}

/** A group that has just been deleted has no entries, and allows nothing. */
function groupOf(copies: Copies, id: string): EnforcedGroup | undefined {
  const pieces = copies.values('rules', id)
  return (
    pieces && { id, stateful: pieces.some(({ stateful }) => stateful), rules: pieces.flatMap(({ rules }) => rules) }
  )
}

/** The same list while the topic is unchanged, so that a quiet pass does no work for each member. */
const addressLists = new WeakMap<object, readonly string[]>()

function membersOf(copies: Copies, id: string): readonly string[] | undefined {
  const entries = copies.values('members', id)
  if (!entries) return undefined
  const list = addressLists.get(entries) ?? entries.flatMap(({ addresses }) => addresses)
  addressLists.set(entries, list)
  return list
}
