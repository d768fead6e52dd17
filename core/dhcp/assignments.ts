import { isDeepStrictEqual } from 'node:util'
import type { HostView } from '../hosts/heartbeats.ts'
import { type Host, offersDhcp } from '../hosts/model.ts'
import { fabricOf } from '../network/model.ts'
import type { Context } from '../platform/context.ts'
import { chooseHosts } from './choice.ts'
import { ANY_FABRIC, type Assignment, assignedHosts, type Group } from './model.ts'
import { type Scope, segmentFor } from './scopes.ts'

/** What triggered the scheduler, if it was not a change of topology. */
export interface Trigger {
  /** An admin has added or removed a host and may be about to add another, so vacancies are not filled. */
  readonly byHand?: boolean
  /** This host has just become able to serve DHCP. */
  readonly arrived?: Host
  /** Only the groups of these segments can be affected, so the network's other racks are not read. */
  readonly segmentIds?: readonly string[]
}

/** The inputs, besides the scope, that decide which hosts run a group's servers. */
export interface Rules extends Trigger {
  /** How many live servers a group should have. */
  readonly wanted: number
  readonly pinned: ReadonlySet<string>
  /** Every assigned or pinned host that still exists. */
  readonly hosts: ReadonlyMap<string, HostView>
}

// These two limits keep the write of a group within one transaction.
const MAX_PINNED = 10
const MAX_WANTED_FABRICS = 12

/**
 * The group as it should be. Live servers stay where they are. A pinned host counts towards the wanted number, but
 * never displaces another. A silent host keeps its assignment until it can be replaced, since it may still be serving.
 * A host that is disabled, deleted or out of reach loses its assignment at once.
 */
export async function planAssignments(ctx: Context, scope: Scope, group: Group, rules: Rules): Promise<Group> {
  const { wanted, pinned } = rules
  const eligible = (name: string | null): HostView[] => {
    const host = name === null ? undefined : rules.hosts.get(name)
    return host && offersDhcp(host) && segmentFor(scope, host) ? [host] : []
  }
  const live = (names: readonly string[]): Host[] => names.flatMap(eligible).filter((host) => !host.lost)
  const serving = [
    ...live([...pinned]).slice(0, MAX_PINNED),
    ...live(assignedHosts(group).filter((name) => !pinned.has(name))).slice(0, wanted),
  ]
  const search =
    !rules.byHand &&
    (!group.searched || (rules.arrived !== undefined && segmentFor(scope, rules.arrived) !== undefined))
  if (search) serving.push(...(await chooseHosts(ctx, scope, serving, wanted - serving.length)))

  const names = serving.map((host) => host.name)
  const spare = group.seats
    .filter((assignment) => assignment.host === null || !names.includes(assignment.host))
    .map(({ portId, host }) => ({ portId, host: eligible(host)[0]?.name ?? null }))
    .sort((a, b) => Number(a.host !== null) - Number(b.host !== null))
  const seats: Assignment[] = names.map((host) => {
    const assignment = group.seats.find((held) => held.host === host) ?? spare.shift()
    return { portId: assignment?.portId ?? ctx.random.uuid(), host }
  })
  const short = Math.max(wanted - seats.length, 0)
  const surplus = spare.splice(0, Math.max(spare.length - short, 0))
  const next = {
    ...group,
    seats: [...seats, ...spare].sort((a, b) => (a.portId < b.portId ? -1 : 1)),
    leaving: [...group.leaving, ...surplus.map((assignment) => assignment.portId)],
    wanting: short > 0 ? wantedFabrics(scope) : [],
  }
  // A network that is not routed has one group, whose segments may change; searching for it each time costs little.
  const stillShort = short > 0 && scope.segmentId !== null && isDeepStrictEqual(next, group)
  return { ...next, searched: stillShort && (search || group.searched) }
}

/** Empties a group that has nothing left to serve, and marks its ports for deletion. */
export function withoutAssignments(group: Group): Group {
  const leaving = [...group.leaving, ...group.seats.map((assignment) => assignment.portId)]
  return { ...group, seats: [], leaving, wanting: [], searched: false, starved: false }
}

function wantedFabrics(scope: Scope): string[] {
  const fabrics = [...new Set(scope.segments.map(fabricOf))].sort()
  return fabrics.length > MAX_WANTED_FABRICS ? [ANY_FABRIC] : fabrics
}
