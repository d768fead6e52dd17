import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { berth, createServer, run, type Server, scratchFolder, startServer } from '../support/server.ts'

let server: Server
beforeAll(async () => {
  // YAML 1.1 would read this password as a number.
  server = await startServer({ env: { BERTH_ADMIN_PASSWORD: '1_000' } })
})
afterAll(() => server.stop())

/** Runs `openstack` with these variables, and answers its JSON if it prints any. */
function shell(env: Record<string, string>) {
  return async (line: string) => {
    const prints = / (create|list|show|issue)\b/.test(line)
    const { code, stdout, stderr } = await run('openstack', [...line.split(' '), ...(prints ? ['-f', 'json'] : [])], {
      env,
    })
    if (code !== 0) throw new Error(stderr)
    return prints ? JSON.parse(stdout) : undefined
  }
}

test('openstack manages projects, users, roles and application credentials', async () => {
  const admin = shell(server.env)
  const project = await admin('project create --domain Default --tag shop web')
  const user = await admin('user create --project web --password first --email ann@example.com ann')
  expect(user).toMatchObject({ default_project_id: project.id, email: 'ann@example.com' })
  await admin('role add --project web --user ann member')
  expect(await admin('role assignment list --names --project web')).toMatchObject([
    { Role: 'member', User: 'ann@Default', Project: 'web@Default' },
  ])
  await expect(admin('project create web')).rejects.toThrow('A project named web exists')

  const login = {
    OS_AUTH_URL: `${server.url}/identity`,
    OS_USERNAME: 'ann',
    OS_PROJECT_NAME: 'web',
    OS_DEFAULT_DOMAIN: 'default',
  }
  await shell({ ...login, OS_PASSWORD: 'first' })('user password set --original-password first --password second')
  const ann = shell({ ...login, OS_PASSWORD: 'second' })
  expect(await ann('project list')).toEqual([{ ID: project.id, Name: 'web' }])
  const made = await ann('application credential create --role reader --expiration 2099-01-01T00:00:00 ci')
  const ci = shell({
    OS_AUTH_URL: `${server.url}/identity/v3`,
    OS_AUTH_TYPE: 'v3applicationcredential',
    OS_APPLICATION_CREDENTIAL_ID: made.id,
    OS_APPLICATION_CREDENTIAL_SECRET: made.secret,
  })
  const token = await ci('token issue')
  expect(token).toMatchObject({ project_id: project.id, user_id: user.id })
  await admin(`token revoke ${token.id}`)
  await ann('application credential delete ci')
  await expect(ci('token issue')).rejects.toThrow('HTTP 401')

  await admin('role remove --project web --user ann member')
  await expect(ann('token issue')).rejects.toThrow('no role in project web')
  await admin('user delete ann')
  await admin('project delete web')
  expect(await admin('user list')).toMatchObject([{ Name: 'admin' }])
  await expect(admin('user delete admin')).rejects.toThrow('no admin who can log in')
})

test('openstack lists the catalog, the endpoints and the roles', async () => {
  const admin = shell(server.env)
  const [catalog, endpoints, roles] = await Promise.all(
    ['catalog list', 'endpoint list --service network', 'role list'].map(admin),
  )
  expect(catalog.map((service) => service.Type)).toEqual(['identity', 'network', 'sharev2', 'shared-file-system'])
  expect(endpoints.map((endpoint) => endpoint.URL)).toEqual(Array(3).fill(`${server.url}/network`))
  expect(roles.map((role) => role.Name)).toEqual(['admin', 'observer', 'member', 'reader'])
})

test('both commands trust a self-signed certificate through clouds.yaml, and not otherwise', async () => {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(scratchFolder(), name))
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=berth -addext subjectAltName=IP:127.0.0.1'
  await run('openssl', [...request.split(' '), '-keyout', key, '-out', cert])
  const secure = await createServer({ args: ['--tls-cert', cert, '--tls-key', key] })
  expect((await secure.berth('whoami')).stdout).toContain('https://127.0.0.1')
  expect(await shell(secure.env)('project list')).toMatchObject([{ Name: 'admin' }])
  const untrusting = await berth(['whoami'], { env: { OS_AUTH_URL: secure.url, OS_TOKEN: 't' } })
  expect(untrusting).toMatchObject({ code: 3, stderr: expect.stringMatching(/self.signed/) })
})
