import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { backlogDone } from './feed.ts'
import { type Figure, rounded } from './figure.ts'
import { type Berth, command, startBerth, using } from './servers.ts'
import { timeOf } from './timing.ts'

const SUBNETS = 200
const PER_SUBNET = 250
const TARGET_SECONDS = 30

/** Imports a NetBox export with the real command, exports it, and imports that into a second deployment. */
export async function moving(): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-moving-'))
  const [source, first, second] = [join(folder, 'netbox.csv'), join(folder, 'first.csv'), join(folder, 'second.csv')]
  const figures: Figure[] = []
  async function timed(server: Berth, name: string, work: () => Promise<unknown>, most?: number): Promise<void> {
    const seconds = (await timeOf(work)) / 1000
    const measured = `${rounded(seconds)} s; the server's memory peaks at ${rounded(server.memory().peak)} MB`
    figures.push({ name, measured, ...(most && { target: `${most} s`, met: seconds < most }) })
  }
  const move = (name: string, from: string, to: string, most?: number): Promise<void> =>
    using(startBerth(), async (server) => {
      await timed(server, name, () => command(server, 'import', from), most)
      await timed(server, 'Then, until its events are made', () => backlogDone(server))
      await timed(server, 'Export', () => command(server, 'export', '-o', to))
    })
  try {
    writeFileSync(source, netboxExport())
    await move(`Import of ${rounded(SUBNETS * PER_SUBNET)} addresses`, source, first, TARGET_SECONDS)
    await move('Import of that export', first, second)
    const [before, after] = [readFileSync(first, 'utf8'), readFileSync(second, 'utf8')]
    const same = before === after && before.split('\n').length > SUBNETS * PER_SUBNET
    return [...figures, { name: 'The two exports', measured: same ? 'equal' : 'differ', target: 'equal', met: same }]
  } finally {
    rmSync(folder, { recursive: true })
  }
}

function netboxExport(): string {
  const rows = Array.from({ length: SUBNETS * PER_SUBNET }, (_, n) => {
    const subnet = Math.floor(n / PER_SUBNET)
    return `10.0.${subnet}.${(n % PER_SUBNET) + 1}/24,site-${subnet % 4},Active,,team-${subnet % 10},True,m${n}.example.org,Machine ${n}`
  })
  return ['IP Address,VRF,Status,Role,Tenant,Assigned,DNS Name,Description', ...rows].join('\n')
}
