import { execFile } from 'node:child_process'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { parseJson } from '../../contract/json.ts'
import { openApi } from '../support/api.ts'
import { ADMIN, member, openWorld } from '../support/world.ts'

export const TENANT = 'be'.repeat(16)

/** The physical networks of each host. */
export const HOSTS = { a1: ['rack1'], a2: ['rack1'], b1: ['rack2'], c1: ['rack3'], d1: ['rack4'] }

/** One of the two servers that are compared. */
export interface Side {
  send(method: string, path: string, body: unknown, asMember: boolean): Promise<{ status: number; body: unknown }>
  close(): Promise<void>
}

const callerOf = (asMember: boolean) => (asMember ? member(TENANT) : ADMIN)

export async function openBerth(): Promise<Side> {
  const world = await openWorld()
  const api = openApi(world)
  for (const [name, racks] of Object.entries(HOSTS)) {
    const bridge_mappings = Object.fromEntries(racks.map((rack) => [rack, `br-${rack}`]))
    await api.admin.put(`/v1/hosts/${name}`, { host: { bridge_mappings } })
  }
  return {
    send: (method, path, body, asMember) => api.as(callerOf(asMember)).request(method, `/network/v2.0/${path}`, body),
    close: () => world.close(),
  }
}

/** Debian's Neutron, on loopback, with a MariaDB of its own. `running` is the folder of one that `neutron-peer` has started. */
export async function openNeutron(running = process.env.NEUTRON_PEER): Promise<Side> {
  const env = { ...process.env, PEER_EXTENSIONS: 'port_security,dns_domain_ports' }
  const script = fileURLToPath(new URL('neutron-peer', import.meta.url))
  const peer = (...args: string[]) => promisify(execFile)(script, args, { env })
  const folder = running ?? (await mkdtemp(join(tmpdir(), 'neutron-')))
  if (!running) await peer('start', folder, String(await freePort()))
  const [, port] = /^bind_port = (\d+)/m.exec(await readFile(join(folder, 'neutron.conf'), 'utf8'))
  for (const [name, racks] of Object.entries(HOSTS)) await peer('agent', folder, name, racks.join())
  return {
    async send(method, path, body, asMember) {
      const { userId, projectId, roles } = callerOf(asMember)
      const response = await fetch(`http://127.0.0.1:${port}/v2.0/${path}`, {
        method,
        body: JSON.stringify(body),
        headers: {
          'Content-Type': 'application/json',
          'X-User-Id': userId,
          'X-Project-Id': projectId,
          'X-Roles': roles.join(),
        },
      })
      const text = await response.text()
      return { status: response.status, body: text === '' ? undefined : parseJson(text) }
    },
    async close() {
      if (running) return
      await peer('stop', folder)
      await rm(folder, { recursive: true })
    },
  }
}

function freePort() {
  return new Promise<number>((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address() as { port: number }
      server.close(() => resolve(port))
    })
  })
}
