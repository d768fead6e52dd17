import { type EventBridgeClient, PutEventsCommand, type PutEventsRequestEntry } from '@aws-sdk/client-eventbridge'
import type { Context } from '../../core/platform/context.ts'
import type { Change } from '../../core/platform/domain.ts'
import type { Consumer, Failure } from '../../core/platform/events/consumer.ts'
import { runsOf } from '../../core/platform/events/packing.ts'
import { chunks } from '../../core/platform/store/read.ts'
import { renderEvent, serialize } from './render.ts'

/** The `source` of Berth's events on the bus. */
export const EVENT_SOURCE = 'berth'

/** What one PutEvents takes. The bytes are those of the details, and leave room for the rest. */
const PER_CALL = { count: 10, bytes: 240_000 }
/** The waits before entries that failed are sent again. After these, a stored delivery takes over. */
const RETRY_MS = [50, 200]

interface Outgoing {
  readonly change: Change
  readonly entry: PutEventsRequestEntry & { Detail: string }
}

/** Puts every event on an EventBridge bus, in full. */
export function eventBridge(client: EventBridgeClient, busName: string): Consumer {
  function outgoing(change: Change): Outgoing {
    const event = renderEvent(change)
    const about = { Source: EVENT_SOURCE, DetailType: event.type, Time: new Date(change.at) }
    return { change, entry: { ...about, EventBusName: busName, Detail: serialize(event) } }
  }

  /** PutEvents can answer 200 and still have failed for some entries. */
  async function put(ctx: Context, chunk: readonly Outgoing[], retry: number): Promise<Failure[]> {
    const { Entries = [] } = await client.send(new PutEventsCommand({ Entries: chunk.map(({ entry }) => entry) }))
    const failed = chunk.flatMap((item, n) => {
      const { EventId, ErrorCode = 'no answer', ErrorMessage = '' } = Entries[n] ?? {}
      return EventId
        ? []
        : { ...item, error: new Error(`EventBridge refused the event: ${ErrorCode}. ${ErrorMessage}`) }
    })
    const wait = RETRY_MS[retry]
    if (failed.length === 0 || wait === undefined) return failed
    await ctx.clock.sleep(wait + ctx.random.below(wait))
    return send(ctx, failed, retry + 1)
  }

  async function send(ctx: Context, chunk: readonly Outgoing[], retry = 0): Promise<Failure[]> {
    try {
      return await put(ctx, chunk, retry)
    } catch (error) {
      // Only then can one entry be to blame, and it is worth finding out which.
      if ((error as Error).name === 'ValidationException') throw error
      return chunk.map(({ change }) => ({ change, error }))
    }
  }

  return {
    name: 'eventbridge',
    batches: (changes) => chunks(changes, PER_CALL.count),
    async consume(ctx, batch) {
      const failures: Failure[] = []
      for (const chunk of runsOf(batch.map(outgoing), PER_CALL, ({ entry }) => Buffer.byteLength(entry.Detail))) {
        failures.push(...(await send(ctx, chunk)))
      }
      return failures
    },
  }
}
