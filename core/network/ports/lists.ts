import { isAdmin, owns, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import {
  byAny,
  ITEMS_PER_CALL,
  indexable,
  narrowest,
  type Scope,
  type Wanted,
  within,
} from '../../platform/store/lookup.ts'
import { getRows } from '../../platform/store/read.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { guardKey } from '../allocation/keys.ts'
import { type Network, networks, type Port, ports } from '../model.ts'
import { hostedEntries, ownEntries, withTopologies } from '../topology/listing.ts'
import { type Root, rootKey } from '../topology/topology.ts'
import { addressQuery, findHolders, macQuery } from './by-address.ts'
import { canSeePort } from './policy.ts'
import { type PortView, portView } from './view.ts'

/** Only the most selective filter is applied, to choose what is read. The caller must filter the result again. */
export interface PortFilter {
  readonly id?: Wanted
  readonly address?: Wanted
  readonly mac?: Wanted
  readonly deviceId?: Wanted
  readonly name?: Wanted
  readonly host?: Wanted
  readonly groupId?: Wanted
  readonly networkId?: Wanted
  readonly subnetId?: Wanted
  readonly projectId?: Wanted
}

export async function* listPorts(ctx: Context, filter: PortFilter = {}, walk: Walk = {}): AsyncGenerator<PortView> {
  requireRole(ctx, 'reader', 'Listing ports')
  const filters = [
    ['id', filter.id ?? (await claimants(ctx, filter))],
    ['device', filter.deviceId],
    ['name', filter.name],
    ['host', filter.host],
    ['group', filter.groupId],
    ['subnet', filter.subnetId],
    ['network', filter.networkId],
    ['project', filter.projectId],
  ] as const
  const rows = isAdmin(ctx)
    ? (narrowest(ctx, ports, filters, walk) ?? ports.all(ctx, walk))
    : (narrowest(ctx, ports, filters.slice(0, 2), walk, memberScope(ctx)) ?? (await forMember(ctx, filter, walk)))
  for await (const [port, topology] of withTopologies(ctx, rows, ({ networkId }) => networkId, walk)) {
    if (canSeePort(ctx, topology.network, port)) yield portView(topology, port)
  }
}

async function claimants(ctx: Context, { address, mac, networkId }: PortFilter): Promise<Wanted> {
  const query = address ? addressQuery(address) : mac && macQuery(mac)
  return query && findHolders(ctx, query, networkId)
}

/**
 * The project's own ports, and other projects' on the networks that it shares. A network's own list is read only for its
 * owner, since anyone else would pay for ports that they cannot see.
 */
async function forMember(
  ctx: Context,
  { name, networkId }: PortFilter,
  walk: Walk,
): Promise<AsyncGenerator<Row<Port>>> {
  const scope = memberScope(ctx)
  const own = (network: Network): boolean => owns(ctx, network)
  if (!indexable(name) && indexable(networkId)) {
    const asked = await networks.getMany(ctx, networkId)
    const entries = asked.map(({ data }) => ['network', data.id] as const)
    if (asked.every(({ data }) => own(data))) return byAny(ctx, ports, entries, walk, scope)
  }
  const hosted = await hostedEntries(ctx)
  const byName = hosted.length > 0 ? narrowest(ctx, ports, [['name', name]], walk, scope) : undefined
  return byName ?? byAny(ctx, ports, [...ownEntries(ctx, name), ...hosted], walk, indexable(name) ? scope : undefined)
}

/** Where every port that a member can see is listed: their project, and those of its networks that hold others' ports. */
function memberScope(ctx: Context): Scope<'project' | 'network'> {
  const { projectId } = ctx.caller
  return async (budget) => {
    const ids = await within(budget / ITEMS_PER_CALL, (pageSize) =>
      networks.idsBy(ctx, 'project', projectId, { pageSize }),
    )
    return ids && [['project', projectId], ...(await withGuests(ctx, ids)).map((id) => ['network', id] as const)]
  }
}

/** Those networks on which another project has a port. */
async function withGuests(ctx: Context, networkIds: readonly string[]): Promise<string[]> {
  const roots = await getRows<Root>(ctx, networkIds.map(rootKey))
  const keys = networkIds.map((id, n) => (roots[n]?.data.slots ?? []).map((slot) => guardKey(id, slot)))
  const guards = await getRows(ctx, keys.flat())
  // The guards are not read at one instant, so their sum could wrongly be zero. Any nonzero count is enough.
  return networkIds.filter((_, n) => guards.splice(0, keys[n]?.length ?? 0).some((guard) => guard?.counts.guests))
}
