import { once } from 'node:events'
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { BerthClient } from '../../../client/client.ts'
import { openLog } from '../../../local/log-file.ts'
import { loadPlugin } from '../../../local/plugins.ts'
import { berth, createServer, scratchFolder } from '../../support/server.ts'

test('a restart keeps the data, the password and the tokens, and follows the port', async () => {
  const data = scratchFolder()
  const first = await createServer({ data, env: { BERTH_ADMIN_PASSWORD: '' } })
  const { id } = JSON.parse((await first.berth('host-credential', 'create', 'h1', '--json')).stdout)
  const password = /password: "?(\w+)/.exec(readFileSync(join(data, 'clouds.yaml'), 'utf8'))[1]
  const credentials = { user: { name: 'admin' }, password }
  const token = await new BerthClient({ url: first.url, credentials }).connection.token()
  expect(await first.stop('SIGINT')).toBe(0)
  expect(first.output()).toContain(`export OS_CLIENT_CONFIG_FILE=${data}/clouds.yaml OS_CLOUD=berth`)
  expect(first.output()).not.toMatch(/requestId|Warning/)
  const log = readFileSync(join(data, 'berth.log'), 'utf8')
  expect(log).toContain('"path":"/v1/hosts/h1/credentials","status":201')
  expect(log + first.output()).not.toMatch(new RegExp(`${password}|berth1\\.`))
  for (const file of ['clouds.yaml', 'token.key']) expect(statSync(join(data, file)).mode & 0o777).toBe(0o600)

  const second = await createServer({ data })
  expect((await second.berth('whoami')).stdout).toContain(second.url)
  expect(
    await new BerthClient({ url: second.url, credentials: { token } }).identity.listHostCredentials(),
  ).toMatchObject([{ id }])
})

test('a lost password is replaced with --reset-admin', async () => {
  const data = scratchFolder()
  await (await createServer({ data })).stop()
  rmSync(join(data, 'clouds.yaml'))
  const server = await createServer({ data, args: ['--reset-admin'], env: { BERTH_ADMIN_PASSWORD: 'on: #1' } })
  expect((await server.berth('whoami')).code).toBe(0)
  expect((await server.client.identity.whoami()).user.name).toBe('admin')
})

test('a start that cannot work says why in one line', async () => {
  const { url, data } = await createServer()
  const failures = [
    [['--port', new URL(url).port], 'the port is in use'],
    [['--data', data], 'in use by another process'],
    [['--data', join(data, 'token.key')], 'as the data folder'],
    [['--config', 'missing.conf'], 'no such file'],
    [['--plugin', './missing.js'], 'no such file'],
    [['--tls-cert', 'cert.pem'], 'both --tls-cert and --tls-key'],
  ]
  for (const [args, cause] of failures) {
    const ending = await berth(['serve', '--port', '0', ...args], { cwd: scratchFolder() })
    expect(ending).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(new RegExp(`^berth: .*${cause}.*\n$`)),
    })
  }
})

test('a configuration is in force from the first request, and a faulty one stops the start', async () => {
  const { client } = await createServer({ config: '[identity]\ntoken_lifetime_seconds = 600\n' })
  const { issued_at, expires_at } = await client.identity.whoami()
  expect(Date.parse(expires_at) - Date.parse(issued_at)).toBe(600_000)
  await expect(createServer({ config: '[identity]\ntoken_lifetime_seconds = soon\n' })).rejects.toThrow(
    /ended with 1: .*line 2: .*token_lifetime_seconds/s,
  )
})

test('a request under way is answered before the server stops', async () => {
  const server = await createServer()
  const headers = { 'X-Auth-Token': await server.client.connection.token(), Expect: '100-continue' }
  const slow = request(`${server.url}/identity/v3/projects`, { method: 'POST', headers })
  await once(slow, 'continue')
  const stopped = server.stop()
  await expect
    .poll(
      () =>
        fetch(`${server.url}/healthz`).then(
          () => 'open',
          () => 'closed',
        ),
      { timeout: 10_000 },
    )
    .toBe('closed')
  const [answer] = await once(slow.end('{"project": {"name": "late"}}'), 'response')
  expect(answer.resume().statusCode).toBe(201)
  expect(await stopped).toBe(0)
})

test('a plug-in is the default export of its file', async () => {
  const folder = scratchFolder()
  writeFileSync(join(folder, 'good.mjs'), "export default { name: 'good' }")
  writeFileSync(join(folder, 'bare.mjs'), 'export const name = 1')
  expect(await loadPlugin(join(folder, 'good.mjs'))).toEqual({ name: 'good' })
  await expect(loadPlugin(join(folder, 'bare.mjs'))).rejects.toThrow('no default export')
})

test('the log is rotated, and keeps one older file', () => {
  const path = join(scratchFolder(), 'berth.log')
  const { log, flush } = openLog(path, 10)
  for (const message of ['first', 'second', 'third']) {
    log.info({}, message)
    flush()
  }
  expect([`${path}.1`, path].map((file) => JSON.parse(readFileSync(file, 'utf8')).msg)).toEqual(['second', 'third'])
})
