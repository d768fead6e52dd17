import { isAdmin, requireRole } from '../../platform/access.ts'
import type { Actor, Context } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { subjectOf } from '../../platform/events/changes.ts'
import { byResource, type Consumer } from '../../platform/events/consumer.ts'
import { DAY_MS, eventSettings } from '../../platform/events/settings.ts'
import { groupBy } from '../../platform/group-by.ts'
import { type Key, keyId, keyPart } from '../../platform/store/item.ts'
import { chunks, getRows, queryRows } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { type FixedIp, type Port, ports } from '../model.ts'

// There is one item for each address and each port that has held it. Its marks are ordered by the port's revision, so
// the order of arrival does not matter. A delete is streamed from another item, and may arrive before the create.

type Holder = Pick<Port, 'name' | 'mac' | 'deviceId' | 'deviceOwner'> & { readonly dnsName?: string }

interface Mark {
  readonly revision: number
  readonly at: number
  readonly actor: Actor
  /** Whether the port held the address from this revision on. */
  readonly held: boolean
  readonly holder: Holder
}

interface HistoryItem extends FixedIp {
  readonly portId: string
  readonly projectId: string
  readonly networkId: string
  readonly marks: readonly Mark[]
}

/** A time during which one port, with one name, MAC and device, held an address. */
export interface Holding extends Omit<HistoryItem, 'marks'>, Holder {
  /** Null if the beginning is not on record. */
  readonly from: number | null
  readonly fromActor: Actor | null
  /** Null while it lasts. */
  readonly until: number | null
  readonly untilActor: Actor | null
  /** It has ended because the port gave the address up, and not because the port was changed. */
  readonly released: boolean
}

/** These two limits keep an item and a transaction within DynamoDB's, however long the names are. */
const MOST_MARKS = 64
const PER_TRANSACTION = 10
/** New ports' items have one mark each, so those of a whole batch fit. If not, the batch fails and is halved. */
const PORTS_PER_BATCH = 50

export const history: Consumer = {
  name: 'history',
  batches(changes) {
    const marking = changes.filter((change) => change.kind === ports.kind && marksOf(change as Change<Port>).length > 0)
    return byResource(marking, PORTS_PER_BATCH)
  },
  async consume(ctx, batch) {
    const marked = (batch as Change<Port>[]).flatMap(marksOf)
    const byItem = [...groupBy(marked, ({ key }) => keyId(key)).values()]
    const merged = byItem.flatMap((all) =>
      all.slice(0, 1).map((one) => ({ ...one, marks: all.flatMap((x) => x.marks) })),
    )
    for (const some of chunks(merged, merged.every(isFirst) ? PORTS_PER_BATCH : PER_TRANSACTION))
      await record(ctx, some)
    return []
  },
}

type Keyed = HistoryItem & { readonly key: Key }

function marksOf(change: Change<Port>): Keyed[] {
  const { before, after, at, actor } = change
  const port = subjectOf(change)
  const revision = after ? port.revision : port.revision + 1
  const mark = ({ subnetId, address }: FixedIp, held: boolean): Keyed => ({
    // An id can be used again, and its revisions then start over.
    key: { pk: partition(address), sk: `${keyPart(port.projectId)}#${port.id}#${port.createdAt}#${subnetId}` },
    address,
    subnetId,
    portId: port.id,
    projectId: port.projectId,
    networkId: port.networkId,
    marks: [{ revision, at, actor, held, holder: holderOf(port) }],
  })
  const sameHolder = before && JSON.stringify(holderOf(before)) === JSON.stringify(holderOf(port))
  return [
    ...(before?.fixedIps ?? []).filter((ip) => !holds(after, ip)).map((ip) => mark(ip, false)),
    ...(after?.fixedIps ?? []).filter((ip) => !sameHolder || !holds(before, ip)).map((ip) => mark(ip, true)),
  ]
}

function isFirst({ marks }: HistoryItem): boolean {
  return marks[0]?.revision === 1
}

async function record(ctx: Context, news: readonly Keyed[]): Promise<void> {
  const retention = await retentionOf(ctx)
  const horizon = ctx.clock.now() - retention
  const keys = news.map(({ key }) => key)
  // A new port has no history, unless its change comes late or twice. Then the first attempt fails.
  const likelyNew = news.every((item) => isFirst(item) && item.marks.every(({ at }) => at >= horizon))
  await transact(ctx, async (tx) => {
    const rows = likelyNew && tx.attempt === 1 ? [] : await getRows<HistoryItem>(ctx, keys)
    for (const [n, { key, ...item }] of news.entries()) {
      const row = rows[n]
      const byRevision = new Map([...(row?.data.marks ?? []), ...item.marks].map((mark) => [mark.revision, mark]))
      const marks = [...byRevision.values()].sort((a, b) => a.revision - b.revision).slice(-MOST_MARKS)
      const last = marks.at(-1)
      if (!last) continue
      // A dead letter may be replayed so late that the release which followed it has been forgotten.
      if (!row && last.at < horizon && !holds((await ports.get(ctx, item.portId))?.data, item)) continue
      const kept = marks.filter((_, index) => (marks[index + 1]?.at ?? horizon) >= horizon)
      tx.save(key, row, { ...item, marks: kept }, { expiresAt: last.held ? undefined : last.at + retention })
    }
  })
}

/** Who held an address, latest first. Members see only their own project's ports. */
export async function addressHistory(
  ctx: Context,
  address: string,
  { networkId, at }: { networkId?: string; at?: number } = {},
): Promise<Holding[]> {
  requireRole(ctx, 'reader', "Reading an address's history")
  const horizon = ctx.clock.now() - (await retentionOf(ctx))
  const prefix = isAdmin(ctx) ? undefined : `${keyPart(ctx.caller.projectId)}#`
  const ended = ({ until }: Holding): number => until ?? Number.MAX_SAFE_INTEGER
  return (await queryRows<HistoryItem>(ctx, partition(address), { prefix }))
    .flatMap((row) => holdingsOf(row.data))
    .filter((holding) => ended(holding) >= horizon && (networkId === undefined || holding.networkId === networkId))
    .filter((holding) => at === undefined || ((holding.from ?? 0) <= at && at < ended(holding)))
    .sort((a, b) => ended(b) - ended(a) || (b.from ?? 0) - (a.from ?? 0))
}

function holdingsOf({ marks, ...item }: HistoryItem): Holding[] {
  return marks.flatMap((mark, index) => {
    if (!mark.held && marks[index - 1]?.held) return []
    const [first, last] = mark.held ? [mark, marks[index + 1]] : [undefined, mark]
    const times = { from: first?.at ?? null, until: last?.at ?? null, released: last?.held === false }
    return { ...item, ...mark.holder, ...times, fromActor: first?.actor ?? null, untilActor: last?.actor ?? null }
  })
}

function partition(address: string): string {
  return `history#${keyPart(address)}`
}

function holderOf({ name, mac, deviceId, deviceOwner, dnsName }: Port): Holder {
  return { name, mac, deviceId, deviceOwner, dnsName: dnsName || undefined }
}

function holds(port: Port | undefined, { subnetId, address }: FixedIp): boolean {
  return port?.fixedIps.some((ip) => ip.subnetId === subnetId && ip.address === address) ?? false
}

async function retentionOf(ctx: Context): Promise<number> {
  return (await eventSettings.read(ctx)).history_retention_days * DAY_MS
}
