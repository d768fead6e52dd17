import type { Context } from '../context.ts'
import { collect } from '../store/read.ts'
import { logsFor, MOST_BYTES } from './feed.ts'
import { type Logged, lengthsOf, oldest, readLog } from './log.ts'

/** The latest events that the caller may see, newest first. It reads at most about twice `limit` from each log. */
export async function recentEvents<E>(ctx: Context, limit: number, projectId?: string): Promise<E[]> {
  const logs = logsFor(ctx, projectId)
  const lengths = await lengthsOf(ctx, logs)
  const tails = await Promise.all(logs.map((log, n) => tailOf(ctx, log, lengths[n] ?? 0, limit)))
  const latest = tails
    .flat()
    .reverse()
    .sort((a, b) => b.at - a.at)
  // An event may have been posted twice.
  const events = [...new Map(latest.map(({ event }) => [(event as { id: string }).id, event as E])).values()]
  let bytes = 0
  return events.slice(0, limit).filter((event) => {
    bytes += Buffer.byteLength(JSON.stringify(event))
    return bytes <= MOST_BYTES
  })
}

/** Reads backwards in steps that double, since an entry holds anything from one event to hundreds. */
async function tailOf(ctx: Context, log: string, length: number, wanted: number): Promise<Logged[]> {
  const [expired] = await oldest(ctx, log, length)
  const tail: Logged[] = []
  for (let end = length, step = 1; end > expired && tail.length < wanted; end -= step, step *= 2) {
    tail.unshift(...(await collect(readLog(ctx, log, [Math.max(expired, end - step), 0], end))))
  }
  return tail
}
