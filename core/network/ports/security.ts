import { owns } from '../../platform/access.ts'
import { refusal } from '../../platform/errors.ts'
import { Hook } from '../../platform/hooks.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { networkError } from '../errors.ts'
import { MAX_GROUPS, type Network, type Port } from '../model.ts'

export type PortSecurity = Pick<Port, 'portSecurity' | 'securityGroups'>

/** What a port's plan needs of security groups. */
export interface Membership {
  /** Joins the project's default group, which is made if there is none, and returns its id. */
  joinDefault(tx: Transaction, projectId: string): Promise<string>
  /** Moves one of the project's ports between groups. It refuses a group that the caller may not use. */
  move(tx: Transaction, projectId: string, from: readonly string[], to: readonly string[]): Promise<void>
}

export const groupMembership = new Hook<Membership>()

const UNFILTERED: PortSecurity = { portSecurity: null, securityGroups: [] }

type Subject = Pick<Port, 'projectId' | 'deviceOwner' | 'addressPairs'>

/** A new port takes its network's setting, and with that the default group, unless the request says otherwise. */
export async function planNewSecurity(
  tx: Transaction,
  network: Network,
  port: Subject,
  request: Partial<PortSecurity>,
): Promise<PortSecurity> {
  if (isInfrastructure(port) || request.portSecurity === null) return UNFILTERED
  const { securityGroups = [] } = request
  const portSecurity = request.portSecurity ?? network.portSecurity ?? impliedBy(securityGroups)
  if (network.portSecurity && !portSecurity) requireMayTurnOff(tx, network)
  requireConsistent(port, { portSecurity, securityGroups }, request)
  const [membership] = groupMembership.all(tx.ctx)
  if (portSecurity && !request.securityGroups && membership) {
    return { portSecurity, securityGroups: [await membership.joinDefault(tx, port.projectId)] }
  }
  await planGroups(tx, port, [], securityGroups)
  return { portSecurity, securityGroups }
}

/** `port` is the port as it will be, apart from its security. */
export async function planChangedSecurity(
  tx: Transaction,
  network: Network,
  port: Subject & PortSecurity,
  request: Partial<PortSecurity>,
): Promise<PortSecurity> {
  const securityGroups = (isInfrastructure(port) ? undefined : request.securityGroups) ?? port.securityGroups
  // A port that was never filtered shows false. A client that sends that back has chosen nothing.
  const echoed = port.portSecurity === null && !request.portSecurity && securityGroups.length === 0
  const portSecurity = echoed ? null : (request.portSecurity ?? port.portSecurity ?? impliedBy(securityGroups))
  if (port.portSecurity && !portSecurity) requireMayTurnOff(tx, network)
  requireConsistent(port, { portSecurity, securityGroups }, request)
  await planGroups(tx, port, port.securityGroups, securityGroups)
  return { portSecurity, securityGroups }
}

export async function planGroups(
  tx: Transaction,
  { projectId }: Pick<Port, 'projectId'>,
  from: readonly string[],
  to: readonly string[],
): Promise<void> {
  if (to.length > MAX_GROUPS) {
    throw refusal('invalid', `A port may be in up to ${MAX_GROUPS} security groups, not ${to.length}.`)
  }
  if (from.length === to.length && to.every((id) => from.includes(id))) return
  await groupMembership.all(tx.ctx)[0]?.move(tx, projectId, from, to)
}

/** Routers and DHCP servers send from addresses that are not their own. */
function isInfrastructure({ deviceOwner }: Subject): boolean {
  return deviceOwner.startsWith('network:')
}

/** Where nobody has chosen, asking for a group is the choice. */
function impliedBy(securityGroups: readonly string[]): true | null {
  return securityGroups.length > 0 ? true : null
}

/** An unfiltered port can send from any address, which concerns everyone on the network. */
function requireMayTurnOff({ ctx }: Transaction, network: Network): void {
  if (owns(ctx, network)) return
  throw refusal('forbidden', `Turning port security off on network ${network.id} is for its owner, or an admin.`)
}

export function requireConsistent({ addressPairs }: Subject, next: PortSecurity, request: Partial<PortSecurity>): void {
  if (next.portSecurity) return
  if (next.portSecurity === false && addressPairs.length > 0) {
    throw networkError(
      'pairs_need_port_security',
      'Allowed address pairs need port security. Turn it on, or drop them.',
    )
  }
  if (next.securityGroups.length === 0) return
  if (request.securityGroups) {
    throw networkError('groups_need_port_security', 'Security groups need port security. Turn it on, or name no group.')
  }
  throw networkError(
    'port_has_groups',
    'Port security must stay on while the port has security groups. Remove them too.',
  )
}
