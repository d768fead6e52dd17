import type { Context } from '../context.ts'
import type { Change, Reaction, Sweep } from '../domain.ts'
import type { Key } from '../store/item.ts'
import { getRow } from '../store/read.ts'
import { newResource } from '../store/resource.ts'
import { transact } from '../store/transaction.ts'
import { transactGetRow } from '../store/transactional-read.ts'
import { NOTICE, subjectOf } from './changes.ts'
import { batched } from './reactions.ts'

// Only the stream's handler knows how far behind it is, and one that has stopped says nothing. So each minute the sweeper
// sends a notice through the stream, and the handler records its arrival.

interface Pulse {
  readonly sweptAt: number
  /** Of the oldest notice that has not arrived. */
  readonly awaitedSince?: number
  /** How long the last one took. */
  readonly lagMs: number
}

export const PULSE_KEY: Key = { pk: 'pulse', sk: 'pulse' }

const PULSE_ID = 'pulse'
const EVERY_MS = 50_000

export const pulseSweep: Sweep = {
  name: 'events.pulse',
  run: (ctx) =>
    transact(ctx, async (tx) => {
      const [row, now] = [await getRow<Pulse>(ctx, PULSE_KEY), ctx.clock.now()]
      if (row && now - row.data.sweptAt < EVERY_MS) return
      tx.save<Pulse>(PULSE_KEY, row, {
        sweptAt: now,
        awaitedSince: row?.data.awaitedSince ?? now,
        lagMs: row?.data.lagMs ?? 0,
      })
      tx.overwrite({ ...PULSE_KEY, sk: NOTICE }, newResource(ctx, PULSE_ID), { kind: NOTICE })
    }),
}

export function isPulse(change: Change): boolean {
  return subjectOf(change).id === PULSE_ID
}

export const pulseReaction: Reaction = batched({
  name: 'events.pulse',
  kinds: [NOTICE],
  async reactAll(ctx, changes) {
    const sentAt = changes.findLast(isPulse)?.at
    if (sentAt === undefined) return
    await transact(ctx, async (tx) => {
      const row = await transactGetRow<Pulse>(ctx, PULSE_KEY)
      const awaitedSince = row && row.data.sweptAt > sentAt + EVERY_MS / 2 ? sentAt + EVERY_MS : undefined
      if (row) tx.replace<Pulse>(row, { ...row.data, awaitedSince, lagMs: ctx.clock.now() - sentAt })
    })
  },
})

/** Undefined until the first sweep. */
export async function readPulse(ctx: Context): Promise<{ sweptAt: number; lagMs: number } | undefined> {
  const pulse = (await getRow<Pulse>(ctx, PULSE_KEY))?.data
  const waited = pulse?.awaitedSince === undefined ? 0 : ctx.clock.now() - pulse.awaitedSince
  return pulse && { sweptAt: pulse.sweptAt, lagMs: Math.max(pulse.lagMs, waited, 0) }
}
