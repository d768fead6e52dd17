import type { Change, Reaction } from '../../platform/domain.ts'
import { NOTICE, subjectOf } from '../../platform/events/changes.ts'
import { isPulse } from '../../platform/events/pulse.ts'
import { batched } from '../../platform/events/reactions.ts'
import { distinctKeys, type Key } from '../../platform/store/item.ts'
import { newResource, type Resource } from '../../platform/store/resource.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { transactGetRows } from '../../platform/store/transactional-read.ts'
import { logChanges } from './log.ts'

interface Notice extends Resource {
  readonly changed: { readonly topic: string; readonly id: string }[]
  /** What must be readable before a host is told. */
  written: Key[]
}

const NOTICE_KEPT_MS = 3600_000

/**
 * Tells a topic's followers of a change to an internal collection, of which the stream says nothing. `written` are the
 * items of this transaction that the topic reads. It adds one item to a transaction, however often it is called.
 */
export function announce(tx: Transaction, topic: string, id: string, ...written: Key[]): void {
  const notice = tx.once('topic notice', (): Notice => {
    const made: Notice = { ...newResource(tx.ctx, tx.stamp), changed: [], written: [] }
    const labels = { kind: NOTICE, expiresAt: made.createdAt + NOTICE_KEPT_MS }
    tx.overwrite({ pk: `topic_notice#${tx.stamp}`, sk: 'notice' }, made, labels)
    return made
  })
  notice.changed.push({ topic, id })
  notice.written = distinctKeys([...notice.written, ...written.map(({ pk, sk }) => ({ pk, sk }))])
}

export const noticeReaction: Reaction = batched({
  name: 'topic.notices',
  kinds: [NOTICE],
  async reactAll(ctx, changes) {
    const notices = (changes as readonly Change<Notice>[]).filter((change) => !isPulse(change)).map(subjectOf)
    await transactGetRows(ctx, distinctKeys(notices.flatMap(({ written }) => written)), 'small')
    await logChanges(
      ctx,
      notices.flatMap(({ changed }) => changed),
    )
  },
})
