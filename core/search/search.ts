import { parseMac } from '../ip/mac.ts'
import { type Port, ports } from '../network/model.ts'
import { isAdmin, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import type { Collection } from '../platform/store/collection.ts'
import { keyPart, type Row } from '../platform/store/item.ts'
import { queryPages } from '../platform/store/read.ts'
import { type Share, shares } from '../share/model.ts'
import { type Findable, type PastHolder, partitionsOf, pastHolderPartition } from './indexing.ts'
import { phraseKey, phrasesOf } from './words.ts'

export interface Query {
  readonly text: string
  readonly limit: number
  /** Leaves out shares, and the ports of other networks. */
  readonly networkId?: string
}

export interface Matches<T> {
  readonly found: readonly T[]
  /** There may be others. */
  readonly more: boolean
}

export interface Results {
  readonly ports: Matches<Port>
  readonly shares: Matches<Share>
  readonly pastHolders: readonly PastHolder[]
}

/** Of each partition, when matches may be on other networks than the one asked for. */
const MOST_HINTS = 250

/** Finds ports and shares by the beginning of their id or of a word of their name. Members find their project's. */
export async function search(ctx: Context, query: Query): Promise<Results> {
  requireRole(ctx, 'reader', 'Searching')
  const { text, limit, networkId } = query
  const projectId = isAdmin(ctx) ? undefined : ctx.caller.projectId
  const onNetwork = (port: Port): boolean => port.networkId === (networkId ?? port.networkId)
  const [foundPorts, foundShares, pastHolders] = await Promise.all([
    matching(ctx, ports, projectId, { text, limit, hints: networkId ? MOST_HINTS : limit + 1, keep: onNetwork }),
    networkId ? { found: [], more: false } : matching(ctx, shares, projectId, { text, limit, hints: limit + 1 }),
    pastHoldersOf(ctx, parseMac(text), projectId, limit),
  ])
  return { ports: foundPorts, shares: foundShares, pastHolders }
}

async function matching<T extends Findable, I extends string>(
  ctx: Context,
  collection: Collection<T, I | 'project'>,
  projectId: string | undefined,
  { text, limit, hints, keep = () => true }: Omit<Query, 'networkId'> & { hints: number; keep?(resource: T): boolean },
): Promise<Matches<T>> {
  const [phrase] = phrasesOf(text)
  const start = text.toLowerCase()
  const lists = await Promise.all([
    /^[\da-f]{8}[\da-f-]*$/.test(start) ? idsBeginning(ctx, collection, projectId, start) : [],
    ...(phrase ? partitionsOf(collection.kind, projectId) : []).map((pk) =>
      firstRows<string>(ctx, pk, phraseKey(phrase ?? ''), hints),
    ),
  ])
  const matches = ({ id, name }: T): boolean =>
    id.startsWith(start) || phrasesOf(name ?? '').some((each) => phrase !== undefined && each.startsWith(phrase))
  const found = (await collection.getMany(ctx, [...new Set(lists.flat())]))
    .map(({ data }) => data)
    .filter((each) => each.projectId === (projectId ?? each.projectId) && matches(each) && keep(each))
    .sort((a, b) => ((a.name ?? '') < (b.name ?? '') ? -1 : 1))
  return { found: found.slice(0, limit), more: found.length > limit || lists.some((list) => list.length >= hints) }
}

/** Eight digits are seldom the beginning of more than one. */
const MOST_WITH_ID = 4

async function idsBeginning<T extends Findable, I extends string>(
  ctx: Context,
  collection: Collection<T, I | 'project'>,
  projectId: string | undefined,
  start: string,
): Promise<string[]> {
  const walk = { after: start, pageSize: MOST_WITH_ID }
  // A walk begins beyond its marker, which may itself be a whole id.
  const ids = [start]
  for await (const { data } of projectId ? collection.by(ctx, 'project', projectId, walk) : collection.all(ctx, walk)) {
    if (!data.id.startsWith(start) || ids.push(data.id) > MOST_WITH_ID) break
  }
  return ids
}

async function pastHoldersOf(
  ctx: Context,
  mac: string | undefined,
  projectId: string | undefined,
  limit: number,
): Promise<PastHolder[]> {
  const prefix = projectId && `${keyPart(projectId)}#`
  const holders = mac ? await firstRows<PastHolder>(ctx, pastHolderPartition(mac), prefix, limit) : []
  return holders.sort((a, b) => b.until - a.until)
}

async function firstRows<T>(ctx: Context, pk: string, prefix: string | undefined, count: number): Promise<T[]> {
  const { value: rows = [] } = await queryPages<T>(ctx, pk, { prefix, pageSize: count }).next()
  return (rows as Row<T>[]).filter(({ expiresAt = Infinity }) => expiresAt > ctx.clock.now()).map(({ data }) => data)
}
