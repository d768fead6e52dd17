import type { Context } from '../context.ts'
import { refusal } from '../errors.ts'

const FIRST_WAIT_MS = 4
const LONGEST_WAIT_MS = 400

/**
 * Thrown by a plan that saw another transaction half applied, or must wait for one. The plan is retried. If that lasts
 * until the deadline the caller sees the reason, so it should name the resource, and nothing hidden from the caller.
 */
export class Retry extends Error {}

/**
 * Logs why an attempt failed, and waits a random time so that competing requests spread out. Throws once the deadline
 * has passed. A cause given as a string appears only in the log.
 */
export async function backOff(ctx: Context, attempt: number, cause: string | Error): Promise<void> {
  const about = { requestId: ctx.requestId, attempt, reason: typeof cause === 'string' ? cause : cause.message }
  if (ctx.clock.now() >= ctx.deadline) {
    ctx.log.warn(about, 'gave up retrying')
    throw refusal('overloaded', explain(ctx, cause), { cause })
  }
  ctx.log.info(about, 'retrying')
  await ctx.clock.sleep(ctx.random.below(Math.min(FIRST_WAIT_MS * 2 ** (attempt - 1), LONGEST_WAIT_MS)))
}

function explain({ requestId }: Context, cause: string | Error): string {
  if (isFault(cause)) {
    return `Berth's table is failing, or its disk is full. The log has the cause under ${requestId}. Try again shortly.`
  }
  if (!(cause instanceof Retry)) return 'Berth is too busy to finish this request in time. Try again shortly.'
  return `Berth could not finish in time: ${cause.message}. Try again shortly. If it lasts, an admin can run: berth check`
}

const TRANSIENT_ERRORS = new Set([
  'ThrottlingException',
  'ProvisionedThroughputExceededException',
  'RequestLimitExceeded',
  'TransactionInProgressException',
  'TimeoutError',
])

/** A fault of the service, or of the network on the way to it. */
function isFault(error: unknown): boolean {
  const { code, $metadata } = (error ?? {}) as { code?: unknown; $metadata?: { httpStatusCode?: number } }
  const network = typeof code === 'string' && /^E[A-Z_]+$/.test(code) && !code.startsWith('ERR_')
  return network || ($metadata?.httpStatusCode ?? 0) >= 500
}

/** Whether the same request may succeed if it is sent again. */
function isTransient(error: unknown): boolean {
  return TRANSIENT_ERRORS.has((error as Error).name) || isFault(error)
}

/** Sends one request until DynamoDB answers it. The SDK's own retries are off: they know nothing of the deadline. */
export async function withRetries<T>(ctx: Context, send: (attempt: number) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send(attempt)
    } catch (error) {
      if (!isTransient(error)) throw error
      await backOff(ctx, attempt + 1, error as Error)
    }
  }
}
