import { ApiError } from '../../../client/errors.ts'
import type { InventoryRecord, Kind } from '../../../client/inventory.ts'
import { SHARED_PROJECT_TAG } from '../../../core/identity/model.ts'
import { groupBy } from '../../../core/platform/group-by.ts'
import { derivedId } from '../../../core/platform/store/resource.ts'
import { Findings, type Sourced } from '../findings.ts'
import type { Input } from '../import.ts'
import type { SourceCloud } from './access.ts'
import { copied, listIn, type Shown } from './fields.ts'
import { hostsOf } from './hosts.ts'
import { portSecurityFields, ruleFields } from './security.ts'
import { flagsBy, keptPolicies } from './sharing.ts'

/** Collections that are only counted, so that nobody believes they came over. */
const LEFT_BEHIND = ['routers', 'floatingips', 'trunks', 'qos/policies']

/** Everything that a running Neutron holds, as records. */
export async function readCloud(source: Pick<SourceCloud, 'list' | 'projects'>): Promise<Input> {
  const findings = new Findings()
  const list = async (collection: string): Promise<Shown[]> => (await source.list<Shown>(collection)) ?? []
  // From the ports down, so that what a port depends on is seen even if it was made meanwhile.
  const policies = keptPolicies(await list('rbac-policies'), findings)
  const [ports, subnets, listed] = [await list('ports'), await list('subnets'), await source.list<Shown>('segments')]
  const networks = await source.list<Shown>('networks')
  if (!networks) throw new Error("The cloud's network endpoint has no /v2.0/networks. Is that Neutron's address?")
  if (networks.length > 0 && !networks.some((each) => 'provider:network_type' in each || 'segments' in each)) {
    throw new Error('The cloud hides its segments, so it would hide ports too. Log in to it as an admin.')
  }

  const convert = (
    kind: Parameters<typeof copied>[0],
    all: readonly Shown[],
    more?: (shown: Shown) => object,
  ): Sourced[] =>
    all.flatMap((shown) =>
      findings.record(`${kind} ${shown.id}`, { ...copied(kind, shown, findings), ...more?.(shown) }),
    )
  const hosts = hostsOf(await list('agents'), findings)
  const segments = convert('segment', segmentsOf(networks, listed, findings))
  const flags = flagsBy(policies)
  const pools = await list('subnetpools')
  const siblings = grouped(subnets)
  const groups = await list('security-groups')
  const placed = portFields(subnets, only('segment', segments), only('host', hosts))
  const records = [
    ...hosts,
    ...convert('segment_range', storedRanges(await list('network_segment_ranges'), findings), (range) => ({
      project_id: range.shared ? null : range.project_id,
      physical_network: range.physical_network || null,
    })),
    ...convert('address_scope', await list('address-scopes'), flags),
    ...convert('subnet_pool', pools, flags),
    ...convert('network', networks, (network) => ({ mtu: network.mtu || undefined, ...flags(network) })),
    ...segments,
    ...convert('subnet', oldestFirst(subnets), (subnet) => ({ host_routes: ownRoutes(subnet, siblings) })),
    ...convert('address_group', await list('address-groups')),
    ...convert('security_group', groups),
    ...convert(
      'security_group_rule',
      groups.flatMap((group) => listIn(group, 'security_group_rules') as Shown[]),
      ruleFields,
    ),
    ...convert('rbac_policy', policies),
    ...convert('port', ports, (port) => ({ ...placed(port), ...portSecurityFields(port, findings) })),
  ]
  await countLeftBehind(source, findings)
  return { records: [...projectsOf(records, await source.projects<Shown>(), findings), ...records], rows: [], findings }
}

function only<K extends Kind>(kind: K, all: readonly Sourced[]): InventoryRecord<K>[] {
  return all.map(({ record }) => record).filter((record) => record.kind === kind) as InventoryRecord<K>[]
}

function grouped<T extends { readonly [field: string]: unknown }>(members: readonly T[]): Map<unknown, T[]> {
  return groupBy(members, (member) => member.network_id)
}

function oldestFirst(all: readonly Shown[]): Shown[] {
  return all.toSorted((a, b) => String(a.created_at).localeCompare(String(b.created_at)))
}

/** In each network's own order. Without the segments extension they have no ids, so those are derived. */
function segmentsOf(networks: readonly Shown[], listed: readonly Shown[] | undefined, findings: Findings): Shown[] {
  const byNetwork = grouped(listed ?? [])
  return networks.flatMap((network) => {
    const wirings = network['provider:network_type'] ? [network] : listIn(network, 'segments')
    const all = wirings.map((wiring, n): Shown => {
      const fields = ['network_type', 'physical_network', 'segmentation_id'].map(
        (it) => [it, wiring[`provider:${it}`]] as const,
      )
      const same = (segment: Shown): boolean =>
        fields.every(([name, value]) => (segment[name] ?? null) === (value ?? null))
      const id = derivedId('imported segment', network.id, String(n))
      return byNetwork.get(network.id)?.find(same) ?? { id, network_id: network.id, ...Object.fromEntries(fields) }
    })
    const wired = all.filter((segment) => segment.network_type !== 'local')
    if (wired.length === 0)
      findings.note(`network ${network.id}`, 'It has no segment but a local one, so Berth gives it one')
    return wired
  })
}

function storedRanges(ranges: readonly Shown[], findings: Findings): Shown[] {
  for (const range of ranges.filter((each) => each.default)) {
    const what = `${range.network_type} ${range.physical_network ? `${range.physical_network}:` : ''}${range.minimum}:${range.maximum}`
    findings.note(what, "A segment range from Neutron's configuration. Put it in Berth's, under [segments]")
  }
  return ranges.filter((range) => !range.default)
}

/** Neutron stores the routes between a routed network's segments. Berth derives them, and would keep stale copies. */
function ownRoutes(subnet: Shown, siblings: Map<unknown, Shown[]>): unknown[] {
  const isDerived = ({ destination, nexthop }: Record<string, unknown>): boolean =>
    nexthop === subnet.gateway_ip &&
    (siblings.get(subnet.network_id) ?? []).some((it) => it.cidr === destination && it.segment_id !== subnet.segment_id)
  return listIn(subnet, 'host_routes').filter((route) => !isDerived(route))
}

function portFields(
  subnets: readonly Shown[],
  segments: readonly InventoryRecord<'segment'>[],
  hosts: readonly InventoryRecord<'host'>[],
): (port: Shown) => object {
  const segmentOfSubnet = new Map<unknown, unknown>(subnets.map((subnet) => [subnet.id, subnet.segment_id]))
  const byNetwork = grouped(segments)
  const byName = new Map<unknown, InventoryRecord<'host'>>(hosts.map((host) => [host.name, host]))

  /** Neutron does not show it. It is the segment of the addresses, or else the first that the host reaches. */
  function boundSegment(port: Shown): unknown {
    if (!port['binding:host_id'] || ['unbound', 'binding_failed'].includes(String(port['binding:vif_type'])))
      return null
    const host = byName.get(port['binding:host_id'])
    const own = byNetwork.get(port.network_id) ?? []
    const reached = own.find(({ type, physical_network: physical }) =>
      physical === null ? host?.tunnel_types.includes(type) : Object.hasOwn(host?.bridge_mappings ?? {}, physical),
    )
    const pinned = listIn(port, 'fixed_ips').map((each) => segmentOfSubnet.get(each.subnet_id))
    return pinned.find(Boolean) ?? (reached ?? own[0])?.id
  }

  return (port) => ({
    addresses: listIn(port, 'fixed_ips').map((each) => each.ip_address),
    bound_segment_id: boundSegment(port),
    dhcp_options: listIn(port, 'extra_dhcp_opts').map((it) => ({
      name: it.opt_name,
      value: it.opt_value,
      family: it.ip_version ?? 4,
    })),
    address_pairs: listIn(port, 'allowed_address_pairs').map((it) => ({ address: it.ip_address, mac: it.mac_address })),
  })
}

/** Those that own something. One that Keystone does not name is named after its id. */
function projectsOf(records: readonly Sourced[], known: readonly Shown[], findings: Findings): Sourced[] {
  const ids = new Set(records.flatMap(({ record }) => ('project_id' in record && record.project_id) || []))
  const byId = new Map(known.map((project) => [project.id, project]))
  return [...ids].flatMap((id) => {
    const where = `project ${id}`
    if (!/^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/.test(id)) {
      findings.note(where, 'Its id is no UUID, so no project is made. Its resources keep the id')
      return []
    }
    const { name = id, description, enabled, tags: own }: Shown = byId.get(id) ?? { id }
    // It keeps its id, so the cloud's Keystone can go on to stand for it. A project has at most 80 tags.
    const tags = [...new Set([SHARED_PROJECT_TAG, ...((own ?? []) as string[])])].slice(0, 80)
    findings.note(where, 'Users, their roles and quotas are not imported')
    return findings.record(where, { kind: 'project', id, name, description: description ?? '', enabled, tags })
  })
}

async function countLeftBehind(source: Pick<SourceCloud, 'list'>, findings: Findings): Promise<void> {
  for (const collection of LEFT_BEHIND) {
    try {
      const all = (await source.list<Shown>(collection, { fields: 'id' })) ?? []
      for (const { id } of all) findings.note(id, `Not imported: ${collection}`)
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      findings.note(`${error.status}`, `Not imported, and the cloud would not list them: ${collection}`)
    }
  }
}
