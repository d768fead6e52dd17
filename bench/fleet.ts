import { setTimeout } from 'node:timers/promises'
import { pauseMs } from '../agent/pace.ts'
import { newPort, slash16 } from './allocation.ts'
import { type ComputeHost, computeHost, loginWith } from './compute-host.ts'
import { caughtUp } from './feed.ts'
import { type Figure, rounded } from './figure.ts'
import { api, send } from './http.ts'
import { type Berth, startBerth, using } from './servers.ts'
import { drive, rate } from './timing.ts'

const HOSTS = 10_000
const HEARTBEAT_MS = 20_000
const QUIET_SECONDS = 42
const CREATE_SECONDS = 15

/** A host with a credential and a token of its own, which has read and watches its topics. */
async function enrol({ url, native }: Berth, n: number): Promise<ComputeHost> {
  const { credential } = await native('POST', `/hosts/h${n}/credentials`)
  const login = await send(`${url}/identity/v3/auth/tokens`, 'POST', {}, loginWith(credential))
  const own = api(`${url}/v1`, { 'X-Auth-Token': String(login.headers['x-subject-token']) })
  const host = computeHost(n, (request) => own('POST', `/hosts/h${n}/sync`, request))
  await host.heartbeat()
  return host
}

/** Has every host send heartbeats at an agent's pace. The result stops them, and answers how many failed. */
function poll(hosts: readonly ComputeHost[], counts: { sent: number }): () => Promise<number> {
  let [stopped, failures] = [false, 0]
  const loops = hosts.map(async (host) => {
    for (let wait = Math.random() * HEARTBEAT_MS; ; ) {
      await setTimeout(wait)
      if (stopped) return
      counts.sent++
      await host.heartbeat().catch(() => failures++)
      wait = pauseMs({ chosenMs: null, heartbeatMs: HEARTBEAT_MS, prompt: false, failures: 0 })
    }
  })
  return async () => {
    stopped = true
    await Promise.all(loops)
    return failures
  }
}

export function fleet(): Promise<Figure[]> {
  return using(startBerth(), async (berth) => {
    const { networkId } = await slash16(berth.network)
    const creates = (seconds: number): Promise<number> => rate(16, seconds, () => newPort(berth.network, networkId))
    await creates(3)
    const alone = await creates(CREATE_SECONDS)
    const hosts: ComputeHost[] = []
    await drive(
      16,
      (n) => n < HOSTS,
      async (n) => hosts.push(await enrol(berth, n)),
    )
    await caughtUp(berth)

    const counts = { sent: 0 }
    const stop = poll(hosts, counts)
    // In the first round, hosts that fell silent while the others enrolled come back.
    await setTimeout(HEARTBEAT_MS * 1.25)
    await caughtUp(berth)
    const [sentBefore, cpuBefore] = [counts.sent, berth.cpuSeconds()]
    await setTimeout(QUIET_SECONDS * 1000)
    const [perSecond, cores] = [
      (counts.sent - sentBefore) / QUIET_SECONDS,
      (berth.cpuSeconds() - cpuBefore) / QUIET_SECONDS,
    ]
    const memory = berth.memory()
    const beside = await creates(CREATE_SECONDS)
    const failures = await stop()
    return [
      {
        name: `${rounded(HOSTS)} quiet hosts poll one \`berth serve\``,
        measured: `${rounded(perSecond)} requests a second, ${failures} failed; ${rounded(cores)} cores; ${rounded(memory.now)} MB, peak ${rounded(memory.peak)}`,
        target: 'one core, 400 MB',
        met: cores < 1 && memory.peak < 400 && failures === 0,
      },
      {
        name: 'Creates a second meanwhile',
        measured: `${rounded(beside)} against ${rounded(alone)}: ${rounded(beside / alone)} times`,
        target: '0.5 times',
        met: beside >= alone / 2,
      },
    ]
  })
}
