import pMap from 'p-map'
import { formatAddress, parseAddress } from '../../ip/address.ts'
import { parseMac } from '../../ip/mac.ts'
import { holds } from '../../ip/prefix.ts'
import { isAdmin } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import type { Key } from '../../platform/store/item.ts'
import { ITEMS_PER_CALL, indexable, type Wanted, within } from '../../platform/store/lookup.ts'
import { FAN_OUT, getRows, queryPages } from '../../platform/store/read.ts'
import { addressKey, macKey } from '../allocation/claims.ts'
import { geometryOf } from '../allocation/lane.ts'
import { networks, type Port, ports } from '../model.ts'
import { findTopologies } from '../topology/topology.ts'

// Every project may use 10.0.0.2, and a claim's key names no project. So a member who reads an address's claims also
// pays for ports that they cannot see. Reading their own project's ports instead may cost even more. The two ways are
// tried alternately with a growing budget, so the cost follows the cheaper one.

const FIRST_BUDGET = 16
const GROWTH = 8
/** Following a claim also reads a topology, while a port of the caller's own project is one item. */
const OWN_PER_HOLDER = 8

/** Addresses or MACs that are looked for. */
export interface ClaimQuery {
  /** The partitions of their claims. */
  readonly partitions: readonly string[]
  /** Where their claims on these networks would be. */
  keysOn(ctx: Context, networkIds: readonly string[]): Promise<Key[]>
  heldBy(port: Port): boolean
}

export function addressQuery(texts: readonly string[]): ClaimQuery {
  const wanted = new Map(texts.flatMap((text) => parseAddress(text) ?? []).map((each) => [formatAddress(each), each]))
  return {
    partitions: [...wanted.keys()].map((text) => addressKey('', text).pk),
    async keysOn(ctx, networkIds) {
      const subnets = [...(await findTopologies(ctx, networkIds)).values()].flatMap((topology) => topology.subnets)
      return [...wanted].flatMap(([text, address]) =>
        subnets.filter((subnet) => holds(geometryOf(subnet).block, address)).map(({ id }) => addressKey(id, text)),
      )
    },
    heldBy: (port) => port.fixedIps.some(({ address }) => wanted.has(address)),
  }
}

export function macQuery(texts: readonly string[]): ClaimQuery {
  const wanted = [...new Set(texts.flatMap((text) => parseMac(text) ?? []))]
  return {
    partitions: wanted.map((mac) => macKey('', mac).pk),
    async keysOn(ctx, networkIds) {
      const found = await networks.getMany(ctx, networkIds)
      return found.flatMap(({ data }) => wanted.map((mac) => macKey(data.id, mac)))
    },
    heldBy: (port) => wanted.includes(port.mac),
  }
}

/** The ids of the holders that the caller can see, on the given networks or on any. It may include hidden ones. */
export async function findHolders(ctx: Context, query: ClaimQuery, networkIds: Wanted): Promise<string[]> {
  if (indexable(networkIds)) return holdersOn(ctx, query, networkIds)
  // Each value's claims cost a call, so with many values the project comes first.
  const calls = query.partitions.length
  const own = !isAdmin(ctx) && calls > FAN_OUT && (await ownHolders(ctx, query, calls * ITEMS_PER_CALL))
  if (own) return own
  for (let budget = isAdmin(ctx) ? Number.POSITIVE_INFINITY : FIRST_BUDGET; ; budget *= GROWTH) {
    const found = (await everyHolder(ctx, query, budget)) ?? (await ownHolders(ctx, query, budget * OWN_PER_HOLDER))
    if (found) return found
  }
}

async function holdersOn(ctx: Context, query: ClaimQuery, networkIds: readonly string[]): Promise<string[]> {
  return (await getRows<string>(ctx, await query.keysOn(ctx, networkIds))).flatMap((claim) => claim?.data ?? [])
}

/** Undefined if an address or MAC has more holders than the budget. */
async function everyHolder(ctx: Context, { partitions }: ClaimQuery, budget: number): Promise<string[] | undefined> {
  async function* claims(pk: string, pageSize?: number): AsyncGenerator<string> {
    for await (const page of queryPages<string>(ctx, pk, { pageSize })) yield* page.map((claim) => claim.data)
  }
  const lists = await pMap(partitions, (pk) => within(budget, (pageSize) => claims(pk, pageSize)), {
    concurrency: FAN_OUT,
  })
  return lists.every((ids) => ids !== undefined) ? lists.flat() : undefined
}

/** A member sees their project's ports, and any port on its networks. Undefined if it has more of either than the budget. */
async function ownHolders(ctx: Context, query: ClaimQuery, budget: number): Promise<string[] | undefined> {
  const { projectId } = ctx.caller
  async function* held(pageSize?: number): AsyncGenerator<string[]> {
    const rows = ports.by(ctx, 'project', projectId, { pageSize })
    for await (const { data } of rows) yield query.heldBy(data) ? [data.id] : []
  }
  // Every value is looked for on every network.
  const mostNetworks = Math.min(budget, Math.ceil((budget * ITEMS_PER_CALL) / query.partitions.length))
  const networkIds = await within(mostNetworks, (pageSize) => networks.idsBy(ctx, 'project', projectId, { pageSize }))
  const own = networkIds && (await within(budget, held))
  return own && [...own.flat(), ...(await holdersOn(ctx, query, networkIds))]
}
