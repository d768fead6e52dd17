import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { newPort, slash16 } from './allocation.ts'
import { caughtUp } from './feed.ts'
import { type Figure, rounded } from './figure.ts'
import { type Berth, command, startBerth, using } from './servers.ts'
import { drive, timeOf } from './timing.ts'

const PORTS = 100_000
const AT_ONCE = 8
const CREATES_PER_SECOND = 20

async function backUpUnderCreates(berth: Berth, file: string): Promise<Figure> {
  const networks = [await slash16(berth.network, 0), await slash16(berth.network, 1)].map(({ networkId }) => networkId)
  const group = (n: number): object[] => Array(AT_ONCE).fill({ network_id: networks[n % 2], security_groups: [] })
  await drive(
    4,
    (n) => n < PORTS / AT_ONCE,
    (n) => berth.network('POST', '/ports', { ports: group(n) }),
  )
  await caughtUp(berth)

  let [done, refused] = [false, 0]
  const backup = timeOf(() => command(berth, 'backup', file))
  Promise.allSettled([backup]).then(() => {
    done = true
  })
  const creates: Promise<number>[] = []
  while (!done) {
    creates.push(timeOf(() => newPort(berth.network, networks[0] ?? '').catch(() => refused++)))
    await setTimeout(1000 / CREATES_PER_SECOND)
  }
  const longest = Math.max(...(await Promise.all(creates)))
  const taken = `${rounded((await backup) / 1000)} s, ${rounded(statSync(file).size / 1e6)} MB`
  return {
    name: `A backup of ${rounded(PORTS)} ports, under ${CREATES_PER_SECOND} creates a second`,
    measured: `${taken}; ${refused} of ${rounded(creates.length)} creates refused, the longest ${rounded(longest)} ms`,
    target: 'none refused, none over 2 s',
    met: refused === 0 && longest < 2000,
  }
}

async function restoreAndCheck(berth: Berth, file: string): Promise<Figure[]> {
  const restore = await timeOf(() => command(berth, 'restore', file))
  let clean = true
  const check = await timeOf(() =>
    command(berth, 'check').catch(() => {
      clean = false
    }),
  )
  return [
    { name: 'Its restore', measured: `${rounded(restore / 1000)} s` },
    {
      name: 'The check of that copy',
      measured: `${rounded(check / 1000)} s, ${clean ? 'clean' : 'not clean'}`,
      target: 'clean',
      met: clean,
    },
  ]
}

export async function backup(): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-backup-'))
  const file = join(folder, 'backup.gz')
  try {
    const taken = await using(startBerth(), (berth) => backUpUnderCreates(berth, file))
    return [taken, ...(await using(startBerth(), (berth) => restoreAndCheck(berth, file)))]
  } finally {
    rmSync(folder, { recursive: true })
  }
}
