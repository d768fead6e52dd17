import { setTimeout } from 'node:timers/promises'
import { DOMAINS } from '../core/domains.ts'
import { reportHost } from '../core/hosts/reports.ts'
import { createNetwork } from '../core/network/networks.ts'
import type { NewPort } from '../core/network/ports/plans.ts'
import { createPort } from '../core/network/ports/ports.ts'
import { createSubnet } from '../core/network/subnets/subnets.ts'
import { type Context, createContext, type Runtime } from '../core/platform/context.ts'
import { ensureTable } from '../core/platform/store/table.ts'
import { systemClock, systemRandom } from '../core/platform/system.ts'
import { createHandlers } from '../functions/events/handlers.ts'
import { type Engine, type ObservedCall, openEngine } from '../local/engine/engine.ts'
import { inProcessClient } from '../local/engine/transport.ts'
import { OpenStack } from '../openstack/cloud.ts'
import { type Figure, rounded } from './figure.ts'
import { drive } from './timing.ts'

const CREATES = 1000
const EVENT_BATCH = 10
const ignore = (): void => {}

/** An instance of Berth whose every call takes `delayMs` longer: half on the way there, half on the way back. */
function instanceOn(engine: Engine, delayMs = 0): Runtime {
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
function request(runtime: Runtime, idempotency?: Context['idempotency']): Context {
  const caller = { userId: 'a'.repeat(32), projectId: 'b'.repeat(32), roles: ['admin', 'member', 'reader'] } as const
  return createContext(runtime, caller, { idempotency })
}

/** An engine that holds a routed network with one /16, which host `h1` reaches. */
async function withNetwork<T>(use: (engine: Engine, networkId: string) => Promise<T>): Promise<T> {
  const engine = await openEngine()
  const runtime = instanceOn(engine)
  await ensureTable(runtime)
  const { network, segments } = await createNetwork(request(runtime), {
    segments: [{ type: 'flat', physicalNetwork: 'rack1' }],
  })
  await createSubnet(request(runtime), {
    networkId: network.id,
    segmentId: segments[0]?.id,
    family: 4,
    cidr: '10.0.0.0/16',
  })
  await reportHost(request(runtime), 'h1', { bridgeMappings: { rack1: 'br-ex' } })
  return use(engine, network.id).finally(() => engine.close())
}

async function observing(engine: Engine, work: () => Promise<unknown>): Promise<ObservedCall[]> {
  const calls: ObservedCall[] = []
  const stop = engine.observe((call) => calls.push(call))
  await work().finally(stop)
  return calls
}

function usage(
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

/** What AWS would bill, counted by the engine. */
export function units(): Promise<Figure[]> {
  return withNetwork(async (engine, networkId) => {
    const runtime = instanceOn(engine)
    const handlers = createHandlers(runtime, {})
    const lambda = { awsRequestId: 'bench', getRemainingTimeInMillis: () => 60_000 }
    const deliver = async (): Promise<void> => {
      const batch = await engine.changes.read(engine.changes.checkpoint(), 10_000)
      await handlers.events({ Records: batch.map(({ record }) => record) }, lambda)
      await engine.changes.advance(batch.at(-1)?.sequence ?? engine.changes.checkpoint())
    }
    const port = (): NewPort => ({
      networkId,
      host: 'h1',
      name: `port-${systemRandom.below(1e6)}`,
      deviceId: systemRandom.uuid(),
    })
    const keyed = (): Context => request(runtime, { key: systemRandom.uuid(), fingerprint: 'f'.repeat(43) })
    await createPort(request(runtime), port())
    await deliver()

    const [creates, events]: [ObservedCall[], ObservedCall[]] = [[], []]
    for (let n = 1; n <= CREATES; n++) {
      creates.push(...(await observing(engine, () => createPort(keyed(), port()))))
      if (n % EVENT_BATCH === 0) events.push(...(await observing(engine, deliver)))
    }
    await handlers.sweep(undefined, lambda)
    const sweep = await observing(engine, () => handlers.sweep(undefined, lambda))
    const one = usage(creates, CREATES)
    return [
      {
        name: 'DynamoDB work for one create with a host, name, device and idempotency key, mean',
        measured: one.text,
        target: '3 calls, 30 write units',
        met: Math.round(one.calls) <= 3 && one.writes <= 30,
      },
      { name: `Its event, in batches of ${EVENT_BATCH}`, measured: usage(events, CREATES).text },
      { name: 'One sweep with nothing to do', measured: usage(sweep, 1).text },
    ]
  })
}

export function contention(): Promise<Figure[]> {
  const [instances, each] = [64, 100]
  return withNetwork(async (engine, networkId) => {
    const drain = setInterval(async () => {
      const batch = await engine.changes.read(engine.changes.checkpoint(), 100_000)
      await engine.changes.advance(batch.at(-1)?.sequence ?? engine.changes.checkpoint())
    }, 1000)
    let [attempts, failures] = [0, 0]
    engine.observe(({ operation }) => {
      attempts += Number(operation === 'TransactWriteItems')
    })
    const client = (): Promise<number> => {
      const runtime = instanceOn(engine, 10)
      const one = (): Promise<unknown> =>
        createPort(request(runtime), { networkId, host: 'h1' }).catch(() => failures++)
      return drive(1, (n) => n < each, one)
    }
    await Promise.all(Array.from({ length: instances }, client)).finally(() => clearInterval(drain))
    const mean = attempts / (instances * each)
    return [
      {
        name: `${instances} cold instances make ${each} ports each on one /16, 10 ms added to each call`,
        measured: `${rounded(mean)} attempts a create, ${failures} failures`,
        target: '1.5 attempts, no failure',
        met: mean <= 1.5 && failures === 0,
      },
    ]
  })
}
