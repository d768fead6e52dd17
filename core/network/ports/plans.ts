import { isSharedWith, projectFor, requireOwner, requireRole } from '../../platform/access.ts'
import { idTaken, notFound } from '../../platform/errors.ts'
import { charge } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource, patched, requireRevision } from '../../platform/store/resource.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { Allocator } from '../allocation/allocator.ts'
import { claimMac, releaseMac } from '../allocation/claims.ts'
import { networkError } from '../errors.ts'
import { DHCP_OWNER, type FixedIp, type Port, ports } from '../model.ts'
import { type Guard, guarded } from '../topology/guard.ts'
import { isRouted, requireVisible, viewOf } from '../topology/topology.ts'
import { chargeAddresses } from './address-quota.ts'
import type { AddressRequest } from './address-requests.ts'
import { Addressing } from './addressing.ts'
import { bind, rebind } from './bindings/bind.ts'
import { bindingsOf } from './bindings/binding.ts'
import { homeSegment } from './eligibility.ts'
import { canSeePort, requireListLimits, requireMaySet } from './policy.ts'
import { planRelease, subnetIn } from './release.ts'
import { type PortSecurity, planChangedSecurity, planGroups, planNewSecurity } from './security.ts'
import { type PortView, portView } from './view.ts'

// Each plan lists a port's writes in the caller's transaction, so that other domains can commit a port together with
// their own rows. Several may share one transaction; await them in turn.

type Plain = 'name' | 'description' | 'tags' | 'adminStateUp' | 'deviceId' | 'deviceOwner' | 'host' | 'vnicType'

export interface PortChange
  extends Partial<Pick<Port, Plain | 'profile' | 'dhcpOptions' | 'dnsName' | 'dnsDomain'>>,
    Partial<PortSecurity> {
  /** Null asks for a new random one. */
  readonly mac?: string | null
  /** Replaces the port's addresses. On a new port, leaving it out asks for the defaults and an empty list for none. */
  readonly fixedIps?: readonly AddressRequest[]
  /** A pair without a MAC takes the port's. */
  readonly addressPairs?: readonly { readonly address: string; readonly mac?: string }[]
}

export interface NewPort extends PortChange, Partial<Pick<Port, 'id' | 'projectId'>> {
  readonly networkId: string
  readonly mac?: string
}

export function planCreatePort(tx: Transaction, input: NewPort & { readonly id: string }): Promise<PortView> {
  const { ctx } = tx
  const { id, networkId, fixedIps: requests } = input
  return guarded(tx, networkId, async (guard) => {
    const projectId = projectFor(ctx, input.projectId, 'Creating a port')
    const topology = requireVisible(ctx, networkId, await viewOf(ctx, guard.members))
    if (!isSharedWith(topology.network, ctx.caller.projectId))
      requireOwner(ctx, topology.network, 'Adding a port to a network')
    requireMaySet(ctx, topology.network, input)
    requireListLimits(input)
    const mac = claimMac(tx, networkId, input.mac, id)
    const { host = '', deviceOwner = '' } = input
    const addressing = new Addressing(tx, topology, { id, mac, deviceOwner, host, boundSegmentId: null, fixedIps: [] })
    const deferred = !requests && !host && isRouted(topology)
    if (host && isRouted(topology)) await addressing.requireConnected()
    if (!deferred) await (requests ? addressing.set(requests) : addressing.drawDefaults())
    const { adminStateUp = true, vnicType = 'normal', profile = {} } = input
    const addressed = { id, mac, deviceOwner, adminStateUp, fixedIps: addressing.fixedIps }
    const addressPairs = pairsFor(mac, input.addressPairs) ?? []
    const port: Port = {
      projectId,
      ...newResource(ctx, id),
      networkId,
      name: input.name ?? '',
      description: input.description ?? '',
      tags: input.tags ?? [],
      mac,
      fixedIps: addressing.fixedIps,
      allocation: deferred ? 'deferred' : requests?.length === 0 ? 'none' : 'immediate',
      adminStateUp,
      deviceId: input.deviceId ?? '',
      deviceOwner,
      ...(await bind(tx, topology, addressed, { host, vnicType, profile })),
      inactiveBindings: [],
      dhcpOptions: input.dhcpOptions ?? [],
      dnsName: input.dnsName ?? '',
      dnsDomain: input.dnsDomain ?? '',
      chargedAddresses: chargeAddresses(tx, { projectId, ...addressed }),
      addressPairs,
      ...(await planNewSecurity(tx, topology.network, { projectId, deviceOwner, addressPairs }, input)),
    }
    ports.insert(tx, port, idTaken('port', id))
    tally(tx, guard, port, 1)
    return portView(topology, port)
  })
}

export interface UpdateOptions {
  readonly revision?: number
  /** Adds or drops addresses for subnets that are new or being deleted, even if nothing else changes. */
  readonly refresh?: boolean
}

export function planUpdatePort(
  tx: Transaction,
  row: Row<Port>,
  change: PortChange,
  { revision, refresh = false }: UpdateOptions = {},
): Promise<PortView> {
  const { ctx } = tx
  const before = row.data
  return guarded(tx, before.networkId, async (guard) => {
    const topology = await viewOf(ctx, guard.members)
    if (!topology || !canSeePort(ctx, topology.network, before)) throw notFound('port', before.id)
    requireOwner(ctx, before, 'Changing a port')
    requireMaySet(ctx, topology.network, change, before)
    requireListLimits(change)
    requireRevision(before, revision)
    const current = portView(topology, before)
    const asked = Object.values(change).some((value) => value !== undefined)
    if (!asked && !refresh) return current

    const { fixedIps: requests, mac: _, addressPairs, portSecurity, securityGroups, ...plain } = change
    const mac = changeMac(tx, current, change)
    const next = patched(before, {
      ...plain,
      mac,
      fixedIps: current.fixedIps,
      addressPairs: pairsFor(mac, addressPairs),
    })
    const security = await planChangedSecurity(tx, topology.network, next, { portSecurity, securityGroups })
    const retired = before.fixedIps.filter((fixedIp) => !current.fixedIps.includes(fixedIp))
    await releaseAll(tx, guard, before, retired)
    await recount(tx, guard, before, next)

    const addressing = new Addressing(tx, topology, next)
    const landing = !before.host && next.host && before.allocation === 'deferred' && next.fixedIps.length === 0
    if (requests) await addressing.set(requests)
    else if (landing) await addressing.drawDefaults()
    else if (refresh) await addressing.selfAddress(homeSegment(topology, current))
    if (mac !== before.mac) await addressing.followMac()
    const { fixedIps } = addressing
    if (!asked && JSON.stringify(fixedIps) === JSON.stringify(before.fixedIps)) return current
    const causes = { readdressed: requests !== undefined, namedHost: change.host }
    const bound = await rebind(tx, topology, current, { ...next, ...security, fixedIps }, causes)
    return portView(
      topology,
      ports.update(tx, row, { ...bound, chargedAddresses: chargeAddresses(tx, bound, before) }).data,
    )
  })
}

export interface DeleteOptions {
  readonly revision?: number
  /** For a staged port that was never committed: it leaves no trace, and its addresses need not rest. */
  readonly erase?: boolean
}

export function planDeletePort(
  tx: Transaction,
  row: Row<Port>,
  { revision, erase }: DeleteOptions = {},
): Promise<void> {
  const { ctx } = tx
  const port = row.data
  return guarded(tx, port.networkId, async (guard) => {
    if (!canSeePort(ctx, guard.members.network.data, port)) throw notFound('port', port.id)
    requireRole(ctx, 'member', 'Deleting a port')
    requireRevision(port, revision)
    await releaseAll(tx, guard, port, port.fixedIps, !erase)
    releaseMac(tx, port.networkId, port.mac)
    await planGroups(tx, port, port.securityGroups, [])
    ports[erase ? 'erase' : 'remove'](tx, row)
    tally(tx, guard, port, -1)
    chargeAddresses(tx, { ...port, fixedIps: [] }, port)
  })
}

function changeMac(tx: Transaction, port: Port, { mac: requested, host }: PortChange): string {
  if (requested === undefined || requested === port.mac) return port.mac
  const bound = bindingsOf(port).find(({ boundSegmentId }) => boundSegmentId !== null)
  if (bound && host !== '') {
    throw networkError(
      'port_bound',
      `Port ${port.id} is bound to host ${bound.host}. Unbind it to change its MAC address.`,
    )
  }
  releaseMac(tx, port.networkId, port.mac)
  return claimMac(tx, port.networkId, requested ?? undefined, port.id)
}

function pairsFor(mac: string, pairs: PortChange['addressPairs']): Port['addressPairs'] | undefined {
  return pairs?.map((pair) => ({ address: pair.address, mac: pair.mac ?? mac }))
}

async function releaseAll(
  tx: Transaction,
  guard: Guard,
  port: Port,
  fixedIps: readonly FixedIp[],
  rest = true,
): Promise<void> {
  const subnets = guard.members.subnets.map((row) => row.data)
  await planRelease(tx, subnets, { portId: port.id, dhcp: isDhcp(port), networkId: port.networkId, fixedIps }, { rest })
}

/** Updates the counts when a port becomes a DHCP port, or stops being one. */
async function recount(tx: Transaction, guard: Guard, before: Port, next: Port): Promise<void> {
  if (isDhcp(before) === isDhcp(next)) return
  tally(tx, guard, before, -1)
  tally(tx, guard, next, 1)
  const subnets = guard.members.subnets.map((row) => row.data)
  for (const { subnetId, address } of next.fixedIps) {
    await Allocator.of(tx).recount(subnetIn(subnets, subnetId), address, isDhcp(next))
  }
}

/** Counts a port in its network and its project. Berth creates DHCP ports itself, so they use no quota. */
export function tally(tx: Transaction, guard: Guard, port: Port, amount: 1 | -1): void {
  const guest = port.projectId !== guard.members.network.data.projectId
  guard.count({ ports: amount, dhcp: isDhcp(port) ? amount : 0, guests: guest ? amount : 0 })
  if (!isDhcp(port)) charge(tx, port.projectId, 'port', amount)
}

function isDhcp(port: Port): boolean {
  return port.deviceOwner === DHCP_OWNER
}
