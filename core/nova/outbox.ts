import type { ServerEvent } from '../../openstack/nova.ts'
import type { Port } from '../network/model.ts'
import { type Context, nearDeadline } from '../platform/context.ts'
import type { Change, Reaction } from '../platform/domain.ts'
import { subjectOf } from '../platform/events/changes.ts'
import { DAY_MS } from '../platform/events/settings.ts'
import { Collection } from '../platform/store/collection.ts'
import { getRow, queryPages } from '../platform/store/read.ts'
import { shardKey } from '../platform/store/shards.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { type CoalescedState, coalesced } from '../platform/tasks/coalesced.ts'
import { eventsOf } from './events.ts'
import { notifiesNova, novaSettings } from './settings.ts'

// Events wait in an outbox, sorted by port and revision, until Nova has taken them. Each shard has at most one task, which
// sends it from the start. That keeps a port's events in order, and an outage costs a retry for each shard, however
// many events wait.

const SHARDS = 16

/** The rows in one request. One transaction then deletes them. */
const BATCH = 50

/** The stream repeats a change for up to a day. */
const REMEMBERED_MS = 2 * DAY_MS

export const outboxStates = new Collection<CoalescedState>({ kind: 'nova_sender', internal: true })

export const queueEvents: Reaction = {
  name: 'nova.notify',
  kinds: ['port'],
  async react(ctx, change: Change<Port>) {
    const events = eventsOf(change)
    if (events.length === 0 || !notifiesNova(await novaSettings.read(ctx))) return
    const shard = shardKey('nova_outbox', SHARDS, subjectOf(change).id)
    await store(ctx, shard, change, events)
    await sendEvents.request(ctx, shard)
  },
}

/**
 * A change can arrive twice, or after a later one. A status that is not the newest is dropped. A late
 * `network-changed` is still needed, and safe: Nova answers it by reading the port.
 */
function store(ctx: Context, shard: string, change: Change<Port>, events: readonly ServerEvent[]): Promise<void> {
  const port = subjectOf(change)
  const revision = change.after ? port.revision : port.revision + 1
  // An import can bring back a deleted port's id.
  const life = `${port.id}#${port.createdAt}`
  const key = { pk: `nova_revision#${life}`, sk: 'revision' }
  const save = (tx: Transaction, part: number, some: readonly ServerEvent[]): void => {
    if (some.length > 0) tx.overwrite({ pk: shard, sk: `${life}#${String(revision).padStart(12, '0')}#${part}` }, some)
  }
  const changed = events.filter(({ name }) => name === 'network-changed')
  const status = events.filter((event) => !changed.includes(event))
  return transact(ctx, async (tx) => {
    save(tx, 0, changed)
    if (status.length === 0) return
    const latest = await getRow<number>(ctx, key)
    if (latest && latest.data >= revision) return
    tx.save(key, latest, revision, { expiresAt: ctx.clock.now() + REMEMBERED_MS })
    save(tx, 1, status)
  })
}

/** It never gives up, and retries soon: a boot that begins as Nova comes back waits only 300 s for its event. */
export const sendEvents = coalesced({
  type: 'nova.send_events',
  maxAttempts: Number.POSITIVE_INFINITY,
  longestRetryMs: 15_000,
  states: outboxStates,
  async run(ctx, shard) {
    const settings = await novaSettings.read(ctx, { fresh: true })
    // Once the section is removed, what waits is discarded.
    const nova = notifiesNova(settings) && ctx.openstack.nova(settings, () => ctx.deadline - ctx.clock.now())
    for await (const rows of queryPages<ServerEvent[]>(ctx, shard, { pageSize: BATCH })) {
      const refused = nova ? await nova.send(rows.flatMap(({ data }) => data)) : []
      // Nova has deleted that server, or it has no host. Nothing there waits for the event.
      if (refused.length > 0) ctx.log.info({ requestId: ctx.requestId, refused }, 'Nova had no use for some events')
      await transact(ctx, (tx) => {
        for (const row of rows) tx.discard(row)
      })
      if (nearDeadline(ctx)) return 'more'
    }
    return 'done'
  },
})
