import { reportHost } from '../core/hosts/reports.ts'
import { createNetwork } from '../core/network/networks.ts'
import type { NewPort } from '../core/network/ports/plans.ts'
import { createPort } from '../core/network/ports/ports.ts'
import { createSubnet } from '../core/network/subnets/subnets.ts'
import type { Context } from '../core/platform/context.ts'
import { ensureTable } from '../core/platform/store/table.ts'
import { systemRandom } from '../core/platform/system.ts'
import { createHandlers } from '../functions/events/handlers.ts'
import { type Engine, type ObservedCall, openEngine } from '../local/engine/engine.ts'
import { type Figure, rounded } from './figure.ts'
import { deliver, instanceOn, LAMBDA, observing, request, usage } from './in-memory.ts'
import { drive } from './timing.ts'

const CREATES = 1000
const EVENT_BATCH = 10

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

/** What AWS would bill, counted by the engine. */
export function units(): Promise<Figure[]> {
  return withNetwork(async (engine, networkId) => {
    const runtime = instanceOn(engine)
    const handlers = createHandlers(runtime, {})
    const port = (): NewPort => ({
      networkId,
      host: 'h1',
      name: `port-${systemRandom.below(1e6)}`,
      deviceId: systemRandom.uuid(),
    })
    const keyed = (): Context => request(runtime, { key: systemRandom.uuid(), fingerprint: 'f'.repeat(43) })
    await createPort(request(runtime), port())
    await deliver(engine, runtime)

    const [creates, events]: [ObservedCall[], ObservedCall[]] = [[], []]
    for (let n = 1; n <= CREATES; n++) {
      creates.push(...(await observing(engine, () => createPort(keyed(), port()))))
      if (n % EVENT_BATCH === 0) events.push(...(await observing(engine, () => deliver(engine, runtime))))
    }
    await createPort(request(runtime), port())
    const lone = await observing(engine, () => deliver(engine, runtime))
    await handlers.sweep(undefined, LAMBDA)
    const sweep = await observing(engine, () => handlers.sweep(undefined, LAMBDA))
    const one = usage(creates, CREATES)
    return [
      {
        name: 'DynamoDB work for one create with a host, name, device, default group and idempotency key, mean',
        measured: one.text,
        target: '3 calls, 32 write units',
        met: Math.round(one.calls) <= 3 && one.writes <= 32,
      },
      { name: `Its event, in batches of ${EVENT_BATCH}`, measured: usage(events, CREATES).text },
      { name: 'Its event, alone', measured: usage(lone, 1).text },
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
