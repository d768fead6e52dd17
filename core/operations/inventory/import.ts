import { noteHostChange } from '../../hosts/fabric-cache.ts'
import { type Heartbeat, heartbeatKey } from '../../hosts/heartbeats.ts'
import { hostId, hosts } from '../../hosts/model.ts'
import { projects } from '../../identity/model.ts'
import { prefix } from '../../ip/prefix.ts'
import { networks, type Port, ports, segments, subnets } from '../../network/model.ts'
import { createNetwork } from '../../network/networks.ts'
import { addressScopes, subnetPools } from '../../network/pools/model.ts'
import { createSubnetPool } from '../../network/pools/pools.ts'
import { createAddressScope } from '../../network/pools/scopes.ts'
import { segmentRanges } from '../../network/segments/ranges/model.ts'
import { createSegmentRange } from '../../network/segments/ranges/ranges.ts'
import { createSegment } from '../../network/segments/segments.ts'
import { createSubnet } from '../../network/subnets/subnets.ts'
import { requireRole } from '../../platform/access.ts'
import { type Context, nearDeadline } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { idTaken, isRefusal } from '../../platform/errors.ts'
import { asImport } from '../../platform/events/backlog.ts'
import { rbacPolicies } from '../../platform/rbac/model.ts'
import { createPolicy } from '../../platform/rbac/policies.ts'
import { newResource } from '../../platform/store/resource.ts'
import { transact } from '../../platform/store/transaction.ts'
import { createAddressGroup } from '../../security/address-groups.ts'
import { addressGroups, rules, securityGroups } from '../../security/model.ts'
import { type Entry, type HostEntry, MANY_PORTS, type Outcome, type PortEntry } from './model.ts'
import { outcomeOfError } from './outcome.ts'
import { importPorts } from './ports.ts'
import { importGroup, importRule } from './security.ts'

type Structure = Exclude<Entry, PortEntry>

const COLLECTIONS = {
  project: projects,
  host: hosts,
  segment_range: segmentRanges,
  address_scope: addressScopes,
  rbac_policy: rbacPolicies,
  subnet_pool: subnetPools,
  network: networks,
  segment: segments,
  subnet: subnets,
  address_group: addressGroups,
  security_group: securityGroups,
  security_group_rule: rules,
}

/**
 * Creates the entries whose ids are new: in order, but with the ports last. Each commits by itself and none is ever
 * changed, so a request that is cut short or repeated needs no undoing. The outcomes are in the order of the entries.
 */
export async function importEntries(caller: Context, entries: readonly Entry[]): Promise<Outcome[]> {
  requireRole(caller, 'admin', 'Importing')
  // One key cannot stand for many creates, and their ids make them repeatable anyway.
  const ctx = { ...caller, idempotency: undefined }
  const outcomes = new Map<Entry, Outcome>()
  const inOrder = (): Outcome[] => entries.map((entry) => outcomes.get(entry) ?? { outcome: 'unfinished' })
  for (const entry of entries) {
    if (entry.kind === 'port') continue
    const outcome = nearDeadline(ctx) ? undefined : await importOne(ctx, entry).catch(outcomeOfError)
    // What follows may depend on it.
    if (!outcome || outcome.outcome === 'unfinished') return inOrder()
    outcomes.set(entry, outcome)
  }
  const portEntries = entries.filter((entry) => entry.kind === 'port')
  const store = (): Promise<Map<PortEntry, Outcome>> => importPorts(ctx, portEntries)
  const stored = await (portEntries.length < MANY_PORTS ? store() : asImport(ctx, isUnboundPort, store))
  for (const [port, outcome] of stored) outcomes.set(port, outcome)
  return inOrder()
}

/** An agent or Nova may be waiting to hear of a port that is bound. */
function isUnboundPort({ kind, after }: Change): boolean {
  return kind === ports.kind && (after as Port | undefined)?.host === ''
}

async function importOne(ctx: Context, entry: Structure): Promise<Outcome> {
  const id = entry.kind === 'host' ? hostId(entry.name) : entry.id
  try {
    await create(ctx, entry)
    return { outcome: 'created' }
  } catch (error) {
    const found = isRefusal(error) && (await COLLECTIONS[entry.kind].get(ctx, id))?.data
    if (!found) throw error
    // What is being deleted still holds its id, but will not for long.
    const network = 'networkId' in found ? (await networks.get(ctx, found.networkId))?.data : undefined
    const leaving = [found, network].some((resource) => resource && 'retiring' in resource && resource.retiring)
    if (!leaving) return { outcome: 'present' }
    return {
      outcome: 'refused',
      detail: `The ${entry.kind} ${id} is still being deleted. Import it again in a minute.`,
    }
  }
}

function create(ctx: Context, entry: Structure): Promise<unknown> {
  switch (entry.kind) {
    case 'project': {
      const { kind, ...project } = entry
      return transact(ctx, (tx) =>
        projects.insert(tx, { ...newResource(ctx, entry.id), ...project }, idTaken(kind, entry.id)),
      )
    }
    case 'host':
      return createSilentHost(ctx, entry)
    case 'segment_range':
      return createSegmentRange(ctx, entry)
    case 'address_scope':
      return createAddressScope(ctx, entry)
    case 'rbac_policy':
      return createPolicy(ctx, entry)
    case 'subnet_pool':
      return createSubnetPool(ctx, entry)
    case 'network':
      return createNetwork(ctx, { ...entry, segments: entry.firstSegment && [entry.firstSegment] })
    case 'segment':
      return createSegment(ctx, entry)
    case 'address_group':
      return createAddressGroup(ctx, entry)
    case 'security_group':
      return importGroup(ctx, entry)
    case 'security_group_rule':
      return importRule(ctx, entry)
    case 'subnet':
      return createSubnet(ctx, {
        ...entry,
        family: prefix(entry.cidr).family,
        anyNameServers: true,
        anyServiceTypes: true,
      })
  }
}

/** An import is not a heartbeat. The host takes ports at once, but DHCP servers only after its agent has reported. */
function createSilentHost(ctx: Context, { kind, ...host }: HostEntry): Promise<void> {
  const id = hostId(host.name)
  const tunnelTypes = [...new Set(host.tunnelTypes)].sort()
  return transact(ctx, (tx) => {
    hosts.insert(tx, { ...newResource(ctx, id), ...host, tunnelTypes }, idTaken(kind, id))
    noteHostChange(tx, { id })
    tx.overwrite<Heartbeat>(heartbeatKey(id), { host: host.name, at: 0, dhcp: host.dhcp, missed: true })
  })
}
