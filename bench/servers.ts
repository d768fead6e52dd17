import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { Figure } from './figure.ts'
import { type Api, api, send } from './http.ts'

const run = promisify(execFile)
const PASSWORD = 'a password for one run'
/** A server that the benchmark has lost track of ends by itself. */
const LONGEST_LIFE_MS = 60 * 60_000
const TICKS_PER_SECOND = 100
const MANILA = { 'X-OpenStack-Manila-API-Version': '2.72' }

export interface Stoppable {
  stop(): Promise<void>
}

/** Runs `use` with a server, and stops the server however that ends. */
export async function using<S extends Stoppable, T>(starting: Promise<S>, use: (server: S) => Promise<T>): Promise<T> {
  const server = await starting
  const stop = (): void => void server.stop().finally(() => process.exit(130))
  process.once('SIGINT', stop)
  try {
    return await use(server)
  } finally {
    process.off('SIGINT', stop)
    await server.stop()
  }
}

/** What Berth and the Neutron peer can both be asked. */
export interface NetworkService extends Stoppable {
  readonly network: Api
  addHost(name: string, physicalNetwork: string): Promise<unknown>
}

export interface Berth extends NetworkService {
  readonly url: string
  readonly share: Api
  readonly native: Api
  /** What the `berth` command needs to find this server. */
  readonly env: Readonly<Record<string, string>>
  /** Resident memory, now and at its highest, in megabytes. */
  memory(): { now: number; peak: number }
  /** The processor time of all its threads so far. */
  cpuSeconds(): number
}

/** The real `berth serve` on disk, with its worker, called over HTTP with a token. */
export async function startBerth(config = '', nodeFlags: readonly string[] = [], checkout = '.'): Promise<Berth> {
  const folder = mkdtempSync(join(tmpdir(), 'berth-bench-'))
  writeFileSync(join(folder, 'berth.conf'), config)
  const options = [
    '--port',
    '0',
    '--data',
    join(folder, 'data'),
    ...(config ? ['--config', join(folder, 'berth.conf')] : []),
  ]
  const profile = process.env.BERTH_BENCH_PROFILE
    ? ['--cpu-prof', '--cpu-prof-dir', process.env.BERTH_BENCH_PROFILE]
    : []
  const child = spawn(
    process.execPath,
    [...nodeFlags, ...profile, join(checkout, 'scripts/berth.mjs'), 'serve', '--json', ...options],
    {
      env: { PATH: process.env.PATH, BERTH_ADMIN_PASSWORD: PASSWORD },
      stdio: ['ignore', 'pipe', 'inherit'],
      timeout: LONGEST_LIFE_MS,
    },
  )
  const ended = once(child, 'close').finally(() => rmSync(folder, { recursive: true }))
  const died = ended.then(() => Promise.reject(new Error('berth serve has ended.')))
  const { url } = JSON.parse(String(await Promise.race([once(child.stdout, 'data'), died])))
  const domain = { name: 'Default' }
  const identity = { methods: ['password'], password: { user: { name: 'admin', domain, password: PASSWORD } } }
  const auth = { identity, scope: { project: { name: 'admin', domain } } }
  const login = await send(`${url}/identity/v3/auth/tokens`, 'POST', {}, { auth })
  const token = { 'X-Auth-Token': String(login.headers['x-subject-token']) }
  const native = api(`${url}/v1`, token)
  const megabytes = (field: string): number =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024
  return {
    url,
    native,
    cpuSeconds() {
      const [user, system] = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ').slice(13, 15)
      return (Number(user) + Number(system)) / TICKS_PER_SECOND
    },
    env: { OS_CLIENT_CONFIG_FILE: join(folder, 'data', 'clouds.yaml') },
    network: api(`${url}/network/v2.0`, token),
    share: api(`${url}/share/v2`, { ...token, ...MANILA }),
    addHost: (name, physical) =>
      native('PUT', `/hosts/${name}`, { host: { bridge_mappings: { [physical]: 'br-ex' } } }),
    memory: () => ({ now: megabytes('VmRSS'), peak: megabytes('VmHWM') }),
    async stop() {
      child.kill()
      await ended
    },
  }
}

/** Runs a checkout of this release and one of an earlier, named by BERTH_BENCH_BASELINE. Without that it gives no figure. */
export async function besideBaseline(compare: (own: Berth, baseline: Berth) => Promise<Figure[]>): Promise<Figure[]> {
  const checkout = process.env.BERTH_BENCH_BASELINE
  if (!checkout) return []
  return using(startBerth(), (own) => using(startBerth('', [], checkout), (baseline) => compare(own, baseline)))
}

/** Runs the `berth` command against a server. */
export function command(server: Berth, ...words: string[]): Promise<{ stdout: string }> {
  return run(process.execPath, ['scripts/berth.mjs', ...words], { env: { PATH: process.env.PATH, ...server.env } })
}

export interface Neutron extends NetworkService {
  sql(statement: string): Promise<unknown>
}

export async function startNeutron(): Promise<Neutron> {
  const { url, peer, stop } = await startPeer('test/differential/neutron-peer')
  return {
    network: api(`${url}/v2.0`),
    addHost: (name, physical) => peer('agent', name, physical),
    sql: (statement) => peer('sql', statement),
    stop,
  }
}

export async function startManila(): Promise<Stoppable & { readonly share: Api }> {
  const { url, stop } = await startPeer('bench/peers/manila-peer')
  return { share: api(`${url}/v2`, { 'X-Auth-Token': `admin:${'a'.repeat(32)}`, ...MANILA }), stop }
}

async function startPeer(
  script: string,
): Promise<Stoppable & { url: string; peer(action: string, ...words: string[]): Promise<unknown> }> {
  const folder = mkdtempSync(join(tmpdir(), 'peer-'))
  const peer = (action: string, ...words: string[]): Promise<unknown> => run(script, [action, folder, ...words])
  const port = await freePort()
  await peer('start', String(port))
  const stop = async (): Promise<void> => {
    await peer('stop')
    rmSync(folder, { recursive: true })
  }
  return { url: `http://127.0.0.1:${port}`, peer, stop }
}

async function freePort(): Promise<number> {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
