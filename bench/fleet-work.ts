import { pauseMs } from '../agent/pace.ts'
import { BerthClient } from '../client/client.ts'
import { reportHost, updateHost } from '../core/hosts/reports.ts'
import { ensureFirstAdmin } from '../core/identity/admins.ts'
import { createNetwork } from '../core/network/networks.ts'
import { createPort, createPorts } from '../core/network/ports/ports.ts'
import { createSegment } from '../core/network/segments/segments.ts'
import { createSubnet } from '../core/network/subnets/subnets.ts'
import type { Context, Runtime } from '../core/platform/context.ts'
import { ensureTable } from '../core/platform/store/table.ts'
import { systemClock } from '../core/platform/system.ts'
import { createApp } from '../functions/app.ts'
import { createHandlers } from '../functions/events/handlers.ts'
import { type Engine, openEngine } from '../local/engine/engine.ts'
import type { Credentials } from '../openstack/keystone.ts'
import { computeHost } from './compute-host.ts'
import { type Figure, grown, rounded } from './figure.ts'
import { deliver, instanceOn, LAMBDA, observing, request, usage } from './in-memory.ts'
import { drive, medians } from './timing.ts'

const HEARTBEAT_MS = 20_000
const PASSWORD = 'a password for one run'

interface Site {
  readonly engine: Engine
  readonly runtime: Runtime
  readonly admin: BerthClient
  ctx(): Context
  /** A client with a credential of that host. */
  agent(host: string): Promise<BerthClient>
  /** Moves the clock on. */
  skip(ms: number): void
}

/** The whole app, so that what a token costs is counted too. */
async function openSite(): Promise<Site> {
  const engine = await openEngine()
  let skipped = 0
  const runtime = { ...instanceOn(engine), clock: { ...systemClock, now: (): number => Date.now() + skipped } }
  await ensureTable(runtime)
  await ensureFirstAdmin(request(runtime), PASSWORD)
  const app = createApp(runtime, { tokenKey: 'k'.repeat(32) })
  const client = (credentials: Credentials): BerthClient =>
    new BerthClient({ url: 'http://berth.test', credentials, fetch: async (url, init) => app.request(url, init) })
  const admin = client({ user: { name: 'admin' }, password: PASSWORD, project: { name: 'admin' } })
  return {
    engine,
    runtime,
    admin,
    ctx: () => request(runtime),
    async agent(host) {
      const { id, secret } = await admin.identity.createHostCredential(host)
      return client({ applicationCredential: { id }, secret })
    },
    skip(ms) {
      skipped += ms
    },
  }
}

type Costs = Record<'quiet' | 'peer' | 'lease' | 'member' | 'sweep', ReturnType<typeof usage>>

/** What one host's requests cost among `size` hosts and as many ports, all in one subnet and one security group. */
async function costsAmong(size: number): Promise<Costs> {
  const { engine, runtime, ctx, agent, skip } = await openSite()
  const addHost = (n: number): Promise<unknown> =>
    reportHost(ctx(), `h${n}`, { tunnelTypes: ['vxlan'], tunnelIp: `100.64.${n >> 8}.${n & 255}` })
  await drive(1, (n) => n < size, addHost)
  await reportHost(ctx(), 'h1', { dhcp: true })
  const networkId = (await createNetwork(ctx(), { segments: [{ type: 'vxlan', segmentationId: 1 }] })).network.id
  const subnet = await createSubnet(ctx(), { networkId, family: 4, cidr: '10.0.0.0/16' })
  const [groupId] = (await createPort(ctx(), { networkId })).securityGroups
  await drive(
    1,
    (n) => n < size / 4,
    () => createPorts(ctx(), Array(4).fill({ networkId })),
  )
  await deliver(engine, runtime)

  async function costOf(
    n: number,
    topic: string | undefined,
    change: () => unknown,
    rounds = 1,
  ): Promise<ReturnType<typeof usage>> {
    const client = await agent(`h${n}`)
    const options = { roots: topic ? [topic] : [], report: { dhcp: n === 1 }, now: runtime.clock.now }
    const host = computeHost(n, (body) => client.hosts.sync(`h${n}`, body), options)
    const calls = []
    for (let round = -3; round < rounds; round++) {
      if (round >= 0) await change()
      await deliver(engine, runtime)
      // The second of these leaves a new watch.
      const polls = (): Promise<unknown> => drive(1, (sent) => sent < (topic ? 2 : 1), host.heartbeat)
      const made = await observing(engine, polls)
      if (round >= 0) calls.push(...made)
    }
    return usage(calls, rounds)
  }
  // In a fleet, other hosts' requests keep an instance's settings fresh, and record that Berth is up.
  const pass = async (): Promise<void> => {
    skip(HEARTBEAT_MS)
    await addHost(0)
  }
  const newPort = (): Promise<unknown> => createPort(ctx(), { networkId })
  const costs = {
    lease: await costOf(1, `leases/${subnet.id}`, newPort),
    peer: await costOf(2, 'peers/vxlan', () => addHost(size)),
    member: await costOf(3, `members/${groupId}`, newPort),
  }
  const sweep = (): Promise<unknown> => createHandlers(runtime, {}).sweep(undefined, LAMBDA)
  await sweep()
  const swept = usage(await observing(engine, sweep), 1)
  const quiet = await costOf(4, undefined, pass, 30)
  await engine.close()
  return { ...costs, quiet, sweep: swept }
}

export async function fleetUnits(): Promise<Figure[]> {
  const [few, many] = [await costsAmong(100), await costsAmong(10_000)]
  const perMinute = 60_000 / pauseMs({ chosenMs: null, heartbeatMs: HEARTBEAT_MS, prompt: false, failures: 0 }, 0.5)
  const quiet = (among: string, { quiet: cost }: Costs): Figure => ({
    name: `A quiet host's request, among ${among}`,
    measured: `${rounded(perMinute)} a minute; ${cost.text}`,
    target: '3 a minute; 6 read and 2 write units',
    met: perMinute <= 3 && cost.reads <= 6 && cost.writes <= 2,
  })
  const units = ({ reads, writes }: Costs['quiet']): number => reads + writes
  const changes = { lease: 'A new lease', peer: 'A new tunnel peer', member: 'A new member of a group' } as const
  return [
    quiet('100', few),
    quiet('10,000', many),
    ...(['lease', 'peer', 'member'] as const).map((kind) =>
      grown(
        `${changes[kind]}, for a host that must know, at 10,000 against 100`,
        units(few[kind]),
        units(many[kind]),
        1.5,
        'units',
      ),
    ),
    { name: 'One sweep among 100 hosts', measured: few.sweep.text },
    { name: 'One sweep among 10,000 hosts', measured: many.sweep.text },
  ]
}

/** A routed network with a subnet and a DHCP host in each rack, whose indexes have been migrated. */
async function withRacks(racks: number): Promise<Site> {
  const site = await openSite()
  const { engine, runtime, ctx, skip } = site
  const sweep = (): Promise<unknown> => createHandlers(runtime, {}).sweep(undefined, LAMBDA)
  await sweep()
  skip(6 * 60_000)
  await sweep()
  const networkId = (await createNetwork(ctx(), {})).network.id
  for (let n = 0; n < racks; n++) {
    const { id: segmentId } = await createSegment(ctx(), {
      networkId,
      type: 'flat',
      physicalNetwork: `rack${n}`,
      dhcp: true,
    })
    await createSubnet(ctx(), { networkId, segmentId, family: 4, cidr: `10.${n >> 8}.${n & 255}.0/24` })
  }
  await drive(
    1,
    (n) => n < racks,
    (n) => reportHost(ctx(), `h${n}`, { bridgeMappings: { [`rack${n}`]: 'br-ex' }, dhcp: true }),
  )
  await deliver(engine, runtime)
  return site
}

export async function racks(): Promise<Figure[]> {
  const sites = [await withRacks(100), await withRacks(1000)]
  const steps: Record<string, (site: Site, n: number) => Promise<unknown>> = {
    'One host disabled': ({ ctx }, n) => updateHost(ctx(), `h${n}`, { enabled: false }),
    'One subnet found by CIDR': ({ admin }, n) =>
      admin.connection.request('GET', '/network/v2.0/subnets', { query: { cidr: `10.0.${n}.0/24` } }),
  }
  const figures: Figure[] = []
  for (const [name, step] of Object.entries(steps)) {
    const [small = 0, large = 0] = await medians(50, ...sites.map((site) => (n: number) => step(site, n)))
    const reads: number[] = []
    for (const site of sites) reads.push(usage(await observing(site.engine, () => step(site, 60)), 1).reads)
    figures.push(
      grown(`${name}, at 1,000 racks against 100`, reads[0] ?? 0, reads[1] ?? 0, 1.5, 'read units'),
      grown('The same, in time', small, large, 1.5),
    )
  }
  for (const { engine } of sites) await engine.close()
  return figures
}
