import { setTimeout } from 'node:timers/promises'
import { DOMAINS } from '../core/domains.ts'
import { type Context, createContext, type Runtime } from '../core/platform/context.ts'
import { systemClock, systemRandom } from '../core/platform/system.ts'
import { createHandlers } from '../functions/events/handlers.ts'
import type { Engine, ObservedCall } from '../local/engine/engine.ts'
import { inProcessClient } from '../local/engine/transport.ts'
import { OpenStack } from '../openstack/cloud.ts'
import { rounded } from './figure.ts'

// Berth on the in-memory engine, which counts units as AWS bills them.

const ignore = (): void => {}

/** An instance of Berth whose every call takes `delayMs` longer: half on the way there, half on the way back. */
export function instanceOn(engine: Engine, delayMs = 0): Runtime {
  const distant = inProcessClient(async (operation, body) => {
    await setTimeout(delayMs / 2)
    const answer = await engine.handle(operation, body)
    await setTimeout(delayMs / 2)
    return answer
  })
  const table = { client: delayMs > 0 ? distant : engine.client(), name: 'berth' }
  return {
    table,
    clock: systemClock,
    random: systemRandom,
    log: { info: ignore, warn: ignore, error: ignore },
    modules: [],
    domains: DOMAINS,
    openstack: new OpenStack(),
  }
}

/** With ids as long as real ones, since they are stored. */
export function request(runtime: Runtime, idempotency?: Context['idempotency']): Context {
  const caller = { userId: 'a'.repeat(32), projectId: 'b'.repeat(32), roles: ['admin', 'member', 'reader'] } as const
  return createContext(runtime, caller, { idempotency })
}

export async function observing(engine: Engine, work: () => Promise<unknown>): Promise<ObservedCall[]> {
  const calls: ObservedCall[] = []
  const stop = engine.observe((call) => calls.push(call))
  await work().finally(stop)
  return calls
}

export function usage(
  calls: readonly ObservedCall[],
  times: number,
): { calls: number; reads: number; writes: number; text: string } {
  const mean = (of: (call: ObservedCall) => number): number => calls.reduce((sum, call) => sum + of(call), 0) / times
  const [count, reads, writes] = [mean(() => 1), mean((call) => call.readUnits), mean((call) => call.writeUnits)]
  return {
    calls: count,
    reads,
    writes,
    text: `${rounded(count)} calls, ${rounded(reads)} read and ${rounded(writes)} write units`,
  }
}

export const LAMBDA = { awsRequestId: 'bench', getRemainingTimeInMillis: (): number => 60_000 }

/** Hands the stream handler all that has been written, and all that it then writes itself. */
export async function deliver(engine: Engine, runtime: Runtime): Promise<void> {
  const handlers = createHandlers(runtime, {})
  for (;;) {
    const batch = await engine.changes.read(engine.changes.checkpoint(), 1000)
    const last = batch.at(-1)
    if (!last) return
    await handlers.events({ Records: batch.map(({ record }) => record) }, LAMBDA)
    await engine.changes.advance(last.sequence)
  }
}
