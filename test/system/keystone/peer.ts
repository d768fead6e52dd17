import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { KeystoneSession, type Proof } from '../../../openstack/keystone.ts'
import { send } from '../../../openstack/request.ts'

const PASSWORD = 'the-keystone-password'

export type KeystonePeer = Awaited<ReturnType<typeof startKeystone>>

async function serve(folder: string, port: number) {
  const script = fileURLToPath(new URL('serve.py', import.meta.url))
  const child = spawn('/usr/bin/python3', [script, folder, String(port), PASSWORD])
  const [errors, exited] = [text(child.stderr), once(child, 'exit')]
  const [line] = await Promise.race([once(child.stdout, 'data'), exited.then(() => [''])])
  if (!Number(line)) throw new Error(`Keystone did not start. Is python3-keystone installed?\n${await errors}`)
  async function stop() {
    child.stdin.end()
    await exited
  }
  return { port: Number(line), stop }
}

/** Real Keystone on a free port, with an admin, and the user `berth` in the project `service`. The caller stops it. */
export async function startKeystone() {
  const folder = mkdtempSync(join(tmpdir(), 'berth-keystone-'))
  let process = await serve(folder, 0)
  const url = `http://127.0.0.1:${process.port}/v3`
  const session = (proof: Proof) => new KeystoneSession(proof, (body) => send('POST', `${url}/auth/tokens`, { body }))
  const loginOf = (name: string, project: string) => ({
    user: { name },
    password: PASSWORD,
    project: { name: project },
  })
  const envOf = (name: string, project: string) => ({
    OS_AUTH_URL: url,
    OS_USERNAME: name,
    OS_PASSWORD: PASSWORD,
    OS_PROJECT_NAME: project,
    OS_USER_DOMAIN_NAME: 'Default',
    OS_PROJECT_DOMAIN_NAME: 'Default',
  })
  const adminSession = session(loginOf('admin', 'admin'))

  /** A call by Keystone's admin. It throws unless it succeeds. */
  async function admin(method: string, path: string, body?: unknown, headers = {}) {
    const answer = await adminSession.authorized((token) =>
      send(method, url + path, { body, headers: { ...headers, 'X-Auth-Token': token } }),
    )
    return answer.text === '' ? undefined : JSON.parse(answer.text)
  }

  async function ensure(kind: 'project' | 'role' | 'user', name: string, fields = {}): Promise<string> {
    const [found] = (await admin('GET', `/${kind}s?name=${name}`))[`${kind}s`]
    return (found ?? (await admin('POST', `/${kind}s`, { [kind]: { name, ...fields } }))[kind]).id
  }

  /** Makes whichever of the user, the project and the roles are missing. */
  async function user(name: string, project: string, roles: string[]) {
    const [id, projectId] = [await ensure('user', name, { password: PASSWORD }), await ensure('project', project)]
    for (const role of roles)
      await admin('PUT', `/projects/${projectId}/users/${id}/roles/${await ensure('role', role)}`)
    const token = async () => (await session(loginOf(name, project)).login()).token
    return { id, projectId, password: PASSWORD, env: envOf(name, project), token }
  }

  await user('berth', 'service', ['admin', 'service'])
  return {
    url,
    password: PASSWORD,
    env: envOf('admin', 'admin'),
    admin,
    user,
    session,
    /** A section of Berth's configuration that logs in as `berth`. */
    section: (name = 'keystone_authtoken') =>
      `[${name}]\nauth_url = ${url}\nusername = berth\npassword = ${PASSWORD}\nproject_name = service\n`,
    /** Adds a service to the catalog. */
    async endpoint(type: string, address: string) {
      const { service } = await admin('POST', '/services', { service: { type, name: type } })
      for (const side of ['public', 'internal', 'admin']) {
        const endpoint = { service_id: service.id, interface: side, url: address, region_id: 'RegionOne' }
        await admin('POST', '/endpoints', { endpoint })
      }
    },
    /** Keystone is down while `work` runs, and then comes back with its data. */
    async outage(work: () => Promise<void>) {
      await process.stop()
      await work()
      process = await serve(folder, process.port)
    },
    async stop() {
      await process.stop()
      rmSync(folder, { recursive: true })
    },
  }
}
