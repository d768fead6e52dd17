import pMap from 'p-map'
import { address } from '../../ip/address.ts'
import { holds, hostRange, prefix } from '../../ip/prefix.ts'
import { contains } from '../../ip/range.ts'
import { Allocator } from '../../network/allocation/allocator.ts'
import { claimMac } from '../../network/allocation/claims.ts'
import { geometryOf, laneOf } from '../../network/allocation/lane.ts'
import { networkError } from '../../network/errors.ts'
import { DHCP_OWNER, type FixedIp, type Port, ports, type Subnet } from '../../network/model.ts'
import { chargeAddresses } from '../../network/ports/address-quota.ts'
import { MAX_NEW_ADDRESSES } from '../../network/ports/addressing.ts'
import { tally } from '../../network/ports/plans.ts'
import { subnetIn } from '../../network/ports/release.ts'
import { planGroups, requireConsistent } from '../../network/ports/security.ts'
import { guarded } from '../../network/topology/guard.ts'
import { requireVisible, type Topology, viewOf } from '../../network/topology/topology.ts'
import { type Context, nearDeadline } from '../../platform/context.ts'
import { idTaken, isRefusal, refusal } from '../../platform/errors.ts'
import { groupBy } from '../../platform/group-by.ts'
import { newResource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { MAX_WRITES } from '../../platform/store/write.ts'
import type { Outcome, PortEntry } from './model.ts'
import { outcomeOfError } from './outcome.ts'

// An imported port is stored as it was elsewhere. Nothing is drawn or worked out for it: it may be bound to a host that
// has since left its rack, or hold a router's address on a SLAAC subnet. Only uniqueness is enforced, by the same claims
// and lanes as for any port.

/** Transactions in flight. Each stream keeps to lanes of its own, so they do not conflict. */
const STREAMS = 8

/** A port with more addresses gets them in several transactions. */
const ADDRESSES_PER_STEP = MAX_NEW_ADDRESSES / 2

/** A migration under way, and a host's last complaint, do not travel. */
const AT_REST = { inactiveBindings: [], downReason: null }

/** An entry with what is worked out once, however often its transaction is planned. */
interface Draft {
  readonly entry: PortEntry
  /** Without its MAC, and with a subnet of its own for each address. */
  readonly port: Port
  readonly lane: number
  /** The same for ports whose first addresses are likely to be in one lane of one subnet. */
  readonly neighbourhood: string
}

/** Creates the ports whose ids are new, as many to a transaction as fit. A port without an outcome ran out of time. */
export async function importPorts(ctx: Context, entries: readonly PortEntry[]): Promise<Map<PortEntry, Outcome>> {
  const outcomes = new Map<PortEntry, Outcome>()

  /** A group that is refused is halved, until the refusal is one port's. */
  async function commit(group: readonly Draft[]): Promise<void> {
    const [only, second] = group
    if (!only || nearDeadline(ctx)) return
    if (!second) return void outcomes.set(only.entry, await importPort(ctx, only).catch(outcomeOfError))
    try {
      await transact(ctx, async (tx) => {
        for (const draft of group) await planImport(tx, draft)
      })
      for (const { entry } of group) outcomes.set(entry, { outcome: 'created' })
    } catch (error) {
      if (outcomeOfError(error).outcome === 'unfinished') return
      await commit(group.slice(0, group.length >> 1))
      await commit(group.slice(group.length >> 1))
    }
  }

  await pMap(streamsOf(entries.map((entry) => draftOf(ctx, entry))), async (stream) => {
    for (const group of groupsOf(stream)) await commit(group)
  })
  return outcomes
}

function draftOf(ctx: Context, entry: PortEntry): Draft {
  const { kind: _, addresses, ...fields } = entry
  const port: Port = {
    chargedAddresses: 0,
    ...newResource(ctx, entry.id),
    ...fields,
    ...AT_REST,
    plugged: entry.plugged && entry.adminStateUp && entry.boundSegmentId !== null,
    projectId: entry.projectId ?? ctx.caller.projectId,
    mac: '',
    fixedIps: addresses.map((text) => ({ subnetId: text, address: text })),
  }
  // It assumes a subnet of 256. A wrong guess costs only a write.
  const value = addresses[0] === undefined ? 0n : address(addresses[0]).value
  const lane = laneOf(value)
  return { entry, port, lane, neighbourhood: `${entry.networkId} ${value >> 8n} ${lane}` }
}

/** Ports that share a subnet and a lane lie side by side, so that one write of a lane or a counter serves them all. */
function streamsOf(drafts: readonly Draft[]): Draft[][] {
  const neighbours = [...groupBy(drafts, ({ neighbourhood }) => neighbourhood).values()].flat()
  return [...groupBy(neighbours, ({ lane }) => lane % STREAMS).values()]
}

/** Fills transactions by an estimate of their writes. */
function* groupsOf(drafts: readonly Draft[]): Generator<Draft[]> {
  let group: Draft[] = []
  let shared = new Set<string>()
  let own = 0
  for (const draft of drafts) {
    const { networkId, projectId, securityGroups, fixedIps } = draft.port
    // Guards, a usage counter and a lane may be shared.
    const groups = securityGroups.map((id) => `${id} ${projectId}`)
    const common = [networkId, `usage ${projectId}`, draft.neighbourhood, ...groups]
    const writes = fixedIps.length > ADDRESSES_PER_STEP ? MAX_WRITES : ownWrites(draft)
    const added = writes + common.filter((item) => !shared.has(item)).length
    if (group.length > 0 && own + shared.size + added > MAX_WRITES) {
      yield group
      ;[group, shared, own] = [[], new Set(), 0]
    }
    group.push(draft)
    for (const item of common) shared.add(item)
    own += writes
  }
  yield group
}

/** The port, the claim of its MAC, its index rows, a claim for each address and a lane for each but the first. */
function ownWrites({ entry, port }: Draft): number {
  return 2 + ports.countIndexRows(port) + Math.max(2 * entry.addresses.length - 1, 0)
}

async function importPort(ctx: Context, draft: Draft): Promise<Outcome> {
  const { entry } = draft
  let outcome: 'created' | 'present' = 'created'
  try {
    await transact(ctx, (tx) => planImport(tx, draft))
  } catch (error) {
    if (!isRefusal(error) || (await ports.get(ctx, entry.id))?.data.networkId !== entry.networkId) throw error
    outcome = 'present'
  }
  while (entry.addresses.length > ADDRESSES_PER_STEP && (await transact(ctx, (tx) => planNextStep(tx, entry)))) {
    if (nearDeadline(ctx)) return { outcome: 'unfinished' }
    outcome = 'created'
  }
  return { outcome }
}

function planImport(tx: Transaction, { entry, port: drafted }: Draft): Promise<void> {
  const { ctx } = tx
  const { id, networkId, boundSegmentId } = entry
  return guarded(tx, networkId, async (guard) => {
    const topology = requireVisible(ctx, networkId, await viewOf(ctx, guard.members))
    if (boundSegmentId !== null && !(entry.host && topology.segments.some((each) => each.id === boundSegmentId))) {
      throw refusal('invalid', `A bound segment needs a host, and must be one of network ${networkId}.`)
    }
    const mac = claimMac(tx, networkId, entry.mac, id)
    const now = ctx.clock.now()
    const fixedIps = placed(topology, entry.addresses).slice(0, ADDRESSES_PER_STEP)
    const port: Port = { ...drafted, mac, fixedIps, createdAt: now, updatedAt: now }
    await take(tx, topology, port, port.fixedIps)
    requireConsistent(port, port, port)
    await planGroups(tx, port, [], port.securityGroups)
    ports.insert(tx, { ...port, chargedAddresses: chargeAddresses(tx, port) }, idTaken(ports.kind, id))
    tally(tx, guard, port, 1)
  })
}

/** Adds to a port that has the first of its addresses and no others. Returns whether there was anything to add. */
async function planNextStep(tx: Transaction, entry: PortEntry): Promise<boolean> {
  const row = await ports.require(tx.ctx, entry.id)
  const port = row.data
  const held = port.fixedIps.map((ip) => ip.address)
  if (port.networkId !== entry.networkId || !isPartWay(held, entry.addresses)) return false
  return guarded(tx, port.networkId, async (guard) => {
    const topology = requireVisible(tx.ctx, port.networkId, await viewOf(tx.ctx, guard.members))
    const more = placed(topology, entry.addresses).slice(port.fixedIps.length).slice(0, ADDRESSES_PER_STEP)
    await take(tx, topology, port, more)
    const next = { ...port, fixedIps: [...port.fixedIps, ...more] }
    ports.update(tx, row, { ...next, chargedAddresses: chargeAddresses(tx, next, port) })
    return true
  })
}

/** Whether a port's addresses are what an import of `wanted` leaves between two of its transactions. */
export function isPartWay(held: readonly string[], wanted: readonly string[]): boolean {
  const atStep = held.length > 0 && held.length % ADDRESSES_PER_STEP === 0
  return atStep && held.length < wanted.length && held.every((text, n) => text === wanted[n])
}

async function take(tx: Transaction, { subnets }: Topology, port: Port, fixedIps: readonly FixedIp[]): Promise<void> {
  const holder = { portId: port.id, dhcp: port.deviceOwner === DHCP_OWNER }
  for (const ip of fixedIps) await Allocator.of(tx).take(subnetIn(subnets, ip.subnetId), ip.address, holder)
}

function placed({ network, subnets }: Topology, addresses: readonly string[]): FixedIp[] {
  const segmentIds = new Set<string>()
  const fixedIps = addresses.map((text) => {
    const parsed = address(text)
    const subnet = subnets.find((each: Subnet) => holds(geometryOf(each).block, parsed))
    if (!subnet || !mayImport(subnet, text)) {
      throw networkError('address_not_on_network', `${text} is no host address of a subnet of network ${network.id}.`)
    }
    if (subnet.segmentId !== null) segmentIds.add(subnet.segmentId)
    return { subnetId: subnet.id, address: text }
  })
  if (segmentIds.size <= 1) return fixedIps
  throw networkError('addresses_on_several_segments', "All of a port's addresses must come from one segment.")
}

/** Whether a port can keep this address of a subnet. Neutron puts an IPv6 router on the first, which is no host's. */
export function mayImport(
  { cidr, gateway, tags }: Pick<Subnet, 'cidr' | 'tags'> & { readonly gateway?: string | null },
  text: string,
): boolean {
  return contains(hostRange(prefix(cidr)), address(text).value) || text === gateway || isAddressPool(tags)
}

/** NetBox and Nautobot mark so a prefix of loopbacks or NAT addresses, whose first and last are usable too. */
export function isAddressPool(tags: readonly string[]): boolean {
  return tags.some((tag) => /^((is_(a_)?)?pool:(true|yes|1)|type:pool)$/i.test(tag))
}
