import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import type { Namespace } from '../../support/namespaces.ts'
import { eventually } from './site.ts'

/** Whether something gets through within so many seconds. */
type Probe = (seconds: number) => Promise<boolean>

const at = (address: string, port: number) => `${address.includes(':') ? `[${address}]` : address}:${port}`

/** On each of these ports, in both families, TCP sends a line ten times a second and UDP echoes. */
export async function serve(machine: Namespace, ...ports: number[]) {
  for (const port of ports) {
    machine.start([
      'socat',
      `TCP6-LISTEN:${port},ipv6only=0,fork,reuseaddr`,
      'SYSTEM:while echo tick; do sleep 0.1; done',
    ])
    machine.start(['socat', '-T1', `UDP6-RECVFROM:${port},ipv6only=0,fork`, 'PIPE'])
  }
  await eventually(async () =>
    expect((await machine.must('ss', '-Hltun')).match(/\*:\d+/g)).toHaveLength(2 * ports.length),
  )
}

export function tcp(from: Namespace, address: string, port: number, options = ''): Probe {
  return async (seconds) =>
    (await from.run(['socat', '-u', '/dev/null', `TCP:${at(address, port)},connect-timeout=${seconds}${options}`]))
      .code === 0
}

export function udp(from: Namespace, address: string, port: number, bytes = 1): Probe {
  return async (seconds) => {
    const argv = ['socat', '-t', String(seconds), '-', `UDP:${at(address, port)},readbytes=${bytes},shut-none`]
    return (await from.run(argv, { input: 'x'.repeat(bytes) })).stdout.length === bytes
  }
}

export function ping(from: Namespace, address: string, ...options: string[]): Probe {
  return (seconds) => from.reaches(address, '-W', String(seconds), ...options)
}

/** Tries all at once. What should pass is given long, so that a busy machine fails nothing. */
export async function expectTraffic({
  passes = {},
  stopped = {},
}: Partial<Record<'passes' | 'stopped', Record<string, Probe>>>) {
  const those = async (probes: Record<string, Probe>, seconds: number, outcome: boolean) => {
    const results = await Promise.all(Object.values(probes).map((probe) => probe(seconds)))
    return Object.keys(probes).filter((_, n) => results[n] === outcome)
  }
  const [blocked, leaked] = await Promise.all([those(passes, 10, false), those(stopped, 1, true)])
  expect({ blocked, leaked }).toEqual({ blocked: [], leaked: [] })
}

/** Opens a connection to a port of {@link serve}, and keeps it. */
export async function connection(from: Namespace, address: string, port: number) {
  const { output } = from.start(['socat', '-u', `TCP:${at(address, port)}`, '-'])
  const flowing = async () => {
    const before = output().length
    await eventually(() => expect(output().length).toBeGreaterThan(before + 5))
  }
  await flowing()
  return {
    flowing,
    async silent() {
      await sleep(300)
      const before = output()
      await sleep(1000)
      expect(output()).toBe(before)
    },
  }
}

/** Counts the packets that reach a machine, so that a check need not depend on the way back. */
export async function arrivals(machine: Namespace, match: string, device = 'eth0') {
  const chain = `c${Math.random().toString(36).slice(2)}`
  const hook = `add chain netdev t ${chain} { type filter hook ingress device "${device}" priority 0; }`
  await machine.must('nft', `add table netdev t; ${hook}; add rule netdev t ${chain} ${match} counter`)
  return async () => Number(/packets (\d+)/.exec(await machine.must('nft', 'list', 'chain', 'netdev', 't', chain))[1])
}
