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

interface Polling {
  sent: number
  failed: number
  stopped: boolean
}

/** Has a host send heartbeats at an agent's pace. */
async function poll(host: ComputeHost, polling: Polling): Promise<void> {
  for (let wait = Math.random() * HEARTBEAT_MS; ; ) {
    await setTimeout(wait)
    if (polling.stopped) return
    polling.sent++
    await host.heartbeat().catch(() => polling.failed++)
    wait = pauseMs({ chosenMs: null, heartbeatMs: HEARTBEAT_MS, prompt: false, failures: 0 })
  }
}

export function fleet(): Promise<Figure[]> {
  return using(startBerth(), async (berth) => {
    const { networkId } = await slash16(berth.network)
    const creates = (seconds: number): Promise<number> => rate(16, seconds, () => newPort(berth.network, networkId))
    await creates(3)
    const alone = await creates(CREATE_SECONDS)
    const polling = { sent: 0, failed: 0, stopped: false }
    const loops: Promise<void>[] = []
    await drive(
      16,
      (n) => n < HOSTS,
      async (n) => loops.push(poll(await enrol(berth, n), polling)),
    )
    await caughtUp(berth)
    await setTimeout(HEARTBEAT_MS)

    const [sentBefore, cpuBefore] = [polling.sent, berth.cpuSeconds()]
    await setTimeout(QUIET_SECONDS * 1000)
    const [perSecond, cores] = [
      (polling.sent - sentBefore) / QUIET_SECONDS,
      (berth.cpuSeconds() - cpuBefore) / QUIET_SECONDS,
    ]
    const memory = berth.memory()
    const beside = await creates(CREATE_SECONDS)
    polling.stopped = true
    await Promise.all(loops)
    return [
      {
        name: `${rounded(HOSTS)} quiet hosts poll one \`berth serve\``,
        measured: `${rounded(perSecond)} requests a second, ${polling.failed} failed; ${rounded(cores)} cores; ${rounded(memory.now)} MB, peak ${rounded(memory.peak)}`,
        target: 'one core, 400 MB',
        met: cores < 1 && memory.peak < 400 && polling.failed === 0,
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
