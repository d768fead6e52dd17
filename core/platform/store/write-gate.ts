import type { Context, Runtime } from '../context.ts'
import { BerthError } from '../errors.ts'
import { familyOf, type Key } from './item.ts'
import { JOURNAL, journaled } from './journal.ts'
import { MODE_KEY, type Mode, readControls, readMode } from './mode.ts'
import { backOff } from './retry.ts'
import { type Action, commitWrites, newStamp } from './write.ts'

/** Writes are paused. Callers and retry loops treat this like any other overload. */
export class Paused extends BerthError {
  constructor({ restoring }: Mode) {
    const cause = restoring ? 'A backup is being restored' : 'Writes are paused for a backup or a check'
    super('unavailable', 'overloaded', `${cause}. Try again shortly.`)
  }
}

/** Heartbeats, failed logins, watches and request tokens. No other item depends on them, so a pause lets them pass. */
const UNPAUSED = new Set(['login', 'heartbeat', 'attendance', 'topic', 'topic_watch', 'topic_wake', 'token', JOURNAL])

const sending = new WeakMap<Runtime, Set<Promise<unknown>>>()

/** Whether background work should wait. It also ends a pause whose holder has died. */
export async function isPaused(ctx: Context): Promise<boolean> {
  return (await pauseInForce(ctx)) !== undefined
}

/** Whether the latest pause took up any of the time between two moments. */
export async function wasPaused(ctx: Context, from: number, to: number): Promise<boolean> {
  const mode = await readMode(ctx)
  return mode !== undefined && mode.since <= to && (mode.holder !== undefined || from <= mode.until)
}

/**
 * Sends one copy of a transaction, unless writes are paused. A transaction that also writes the mode is the pause's
 * own. A copy that is not the `first` waits instead of being refused, because an earlier one may have committed.
 */
export async function throughGate<T>(
  ctx: Context,
  keys: readonly Key[],
  first: boolean,
  send: () => Promise<T>,
): Promise<T> {
  if (keys.some(({ pk }) => pk === MODE_KEY.pk) || keys.every((key) => UNPAUSED.has(familyOf(key)))) return send()
  const underWay = sending.get(ctx.runtime) ?? new Set()
  sending.set(ctx.runtime, underWay)
  for (let attempt = 1; ; attempt++) {
    const sent = pauseInForce(ctx).then((pause) =>
      pause ? Promise.reject(new Paused(pause)) : journaled(ctx, keys, send),
    )
    underWay.add(sent)
    try {
      return await sent
    } catch (error) {
      if (first || !(error instanceof Paused)) throw error
    } finally {
      underWay.delete(sent)
    }
    await backOff(ctx, attempt, 'writes are paused')
  }
}

/** When this returns, the instance has seen the mode as it is now, and all that it sent before has been answered. */
export async function drain(ctx: Context): Promise<void> {
  await readControls(ctx, { fresh: true })
  await Promise.allSettled(sending.get(ctx.runtime) ?? [])
}

/** An expired pause is ended in the table before anything else is written, so its holder is sure to notice. */
async function pauseInForce(ctx: Context): Promise<Mode | undefined> {
  const expired = (mode: Mode): boolean => !!mode.holder && !mode.restoring && ctx.clock.now() >= mode.until
  let row = (await readControls(ctx)).mode
  for (let attempt = 0; row && expired(row.data); attempt++) {
    if (attempt > 0) await backOff(ctx, attempt, 'an expired pause could not be ended')
    const data: Mode = { ...row.data, holder: undefined, until: ctx.clock.now() }
    const action: Action = { type: 'put', data, labels: {}, counts: {} }
    await commitWrites(ctx, newStamp(ctx), [{ key: MODE_KEY, action, expect: { stamp: row.stamp } }], throughGate)
    row = (await readControls(ctx, { fresh: true })).mode
  }
  return row?.data.holder ? row.data : undefined
}
