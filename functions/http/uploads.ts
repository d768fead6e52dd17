import { setImmediate } from 'node:timers/promises'
import { perInstance } from '../../core/platform/context.ts'
import { type BerthError, refusal } from '../../core/platform/errors.ts'
import type { Exchange } from './env.ts'

/** What the bodies that are still arriving may hold on one instance. */
const MOST_HELD = 32 * 1024 * 1024

// An upload and each of its chunks take memory of their own, so very small ones are charged more than their length.
const UPLOAD_COST = 32 * 1024
const LEAST_CHUNK_COST = 256

interface Upload {
  held: number
  readonly stop: AbortController
}

/** One user, or everybody who has no token. */
interface Sender {
  held: number
  /** Oldest first. */
  readonly uploads: Set<Upload>
}

/** Refusing new uploads when memory is short would let stalled ones keep everybody out, so old ones give way. */
class Uploads {
  readonly #senders = new Map<string, Sender>()
  #held = 0

  charge(userId: string, upload: Upload, bytes: number): void {
    if (upload.stop.signal.aborted) return
    const sender = this.#senders.get(userId) ?? { held: 0, uploads: new Set() }
    this.#senders.set(userId, sender)
    sender.uploads.add(upload)
    upload.held += bytes
    sender.held += bytes
    this.#held += bytes
    while (this.#held > MOST_HELD) this.#dropOldestOfLargest()
  }

  release(userId: string, upload: Upload): void {
    const sender = this.#senders.get(userId)
    if (!sender?.uploads.delete(upload)) return
    sender.held -= upload.held
    this.#held -= upload.held
    if (sender.uploads.size === 0) this.#senders.delete(userId)
  }

  #dropOldestOfLargest(): void {
    const [userId, { uploads }] = [...this.#senders].reduce((a, b) => (b[1].held > a[1].held ? b : a))
    const oldest = uploads.values().next().value as Upload
    this.release(userId, oldest)
    oldest.stop.abort(refusal('overloaded', 'Too many uploads are under way. Send fewer at a time, or try again.'))
  }
}

const uploadsOf = perInstance(() => new Uploads())

/** Reads a body until it ends, or is longer than `limit`. It must arrive by the request's deadline. */
export async function receive(c: Exchange, limit: number): Promise<Uint8Array> {
  // That cannot stall, and a stream would take longer to make than the body takes to read.
  if (await cameWithHeaders(c)) return new Uint8Array(await c.req.raw.arrayBuffer())
  const { ctx } = c.var
  const reader = c.req.raw.body?.getReader()
  if (!reader) return new Uint8Array()
  const [uploads, { userId }] = [uploadsOf(ctx), ctx.caller]
  const upload: Upload = { held: 0, stop: new AbortController() }
  const { signal } = upload.stop
  // This fails the read that is waiting. Cancelling would end the connection before the answer could be sent.
  signal.addEventListener('abort', () => reader.releaseLock())
  const timer = setTimeout(() => upload.stop.abort(tooSlow()), Math.max(ctx.deadline - ctx.clock.now(), 0))
  const chunks: Uint8Array[] = []
  try {
    uploads.charge(userId, upload, UPLOAD_COST)
    for (let size = 0; size <= limit; ) {
      const { done, value } = await reader.read()
      if (done) break
      chunks.push(value)
      size += value.length
      uploads.charge(userId, upload, Math.max(value.length, LEAST_CHUNK_COST))
    }
    return Buffer.concat(chunks)
  } catch (cause) {
    c.header('Connection', 'close')
    signal.throwIfAborted()
    throw refusal('invalid', 'The body broke off before its end. Send the request again.', { cause })
  } finally {
    // The refusal's stack keeps this scope reachable for as long as the request is.
    chunks.length = 0
    clearTimeout(timer)
    uploads.release(userId, upload)
  }
}

async function cameWithHeaders({ env }: Exchange): Promise<boolean> {
  if (!env?.incoming) return false
  // Node starts the app before it parses the rest of what it has received.
  await setImmediate()
  return env.incoming.complete === true
}

function tooSlow(): BerthError {
  return refusal('invalid', "The body did not arrive by the request's deadline. Send it again, or in smaller requests.")
}
