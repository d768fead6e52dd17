import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openEngine } from '../../../local/engine/engine.ts'
import { documented } from '../../functions/events/fixtures.ts'
import { BERTH, createServer, run, scratchFolder } from '../../support/server.ts'

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 })

async function create({ client }, kind, fields) {
  return (await client.connection.request('POST', `/network/v2.0/${kind}s`, { body: { [kind]: fields } }))[kind]
}

async function announced({ client }, id) {
  await eventually(async () => expect((await client.events.page({ resource_id: id })).events).not.toEqual([]))
}

test('after kill -9 between a write and its event, the event arrives on restart', async () => {
  const data = join(scratchFolder(), 'data')
  const written = []
  // The worker may win the race with the kill. The data folder shows whether it did.
  for (let caught = false; !caught; ) {
    const server = await createServer({ data })
    for (let n = 0; n < 3; n++) written.push((await create(server, 'network', {})).id)
    await server.stop('SIGKILL')
    const engine = await openEngine({ path: join(data, 'table') })
    const pending = await engine.changes.read(engine.changes.checkpoint(), 10_000)
    const keys = pending.map(({ record }) => `${record.dynamodb.Keys.pk.S} ${record.dynamodb.Keys.sk.S}`)
    const write = keys.indexOf(`network#0 ${written.at(-1)}`)
    caught = write >= 0 && !keys.slice(write).some((key) => key.startsWith('feed'))
    await engine.close()
    expect(written.length).toBeLessThan(30)
  }
  const server = await createServer({ data })
  for (const id of written) await announced(server, id)
}, 90_000)

test('the documented local trigger works and resumes, and the commands show history and tasks', async () => {
  const [server, folder] = [await createServer(), scratchFolder()]
  writeFileSync(join(folder, 'dns.mjs'), documented('// dns.mjs'))
  const words = ['events', '--json', '--type', 'port.*', '--cursor-file', join(folder, 'dns.cursor')]
  const trigger = async (input) => (await run(process.execPath, ['dns.mjs'], { cwd: folder, input })).stdout
  const follower = spawn(process.execPath, [BERTH, ...words, '--follow'], { env: server.env })
  onTestFinished(() => void follower.kill())
  let followed = ''
  follower.stdout.on('data', (chunk) => {
    followed += chunk
  })

  const network_id = (await create(server, 'network', {})).id
  await create(server, 'subnet', { network_id, ip_version: 4, cidr: '192.0.2.0/24', enable_dhcp: false })
  const port = await create(server, 'port', { network_id, name: 'web\n1', fixed_ips: [{ ip_address: '192.0.2.10' }] })
  await announced(server, port.id)
  const { next } = await server.client.events.page()
  await eventually(() => expect([followed !== '', readFileSync(words[5], 'utf8').trim()]).toEqual([true, next]))
  follower.kill()
  await once(follower, 'close')
  expect(await trigger(followed)).toBe('add "web\\n1" 192.0.2.10\n')

  await server.client.connection.request('DELETE', `/network/v2.0/ports/${port.id}`)
  await eventually(async () => expect((await server.client.events.history('192.0.2.10')).history[0].until).toBeTruthy())
  expect(await trigger((await server.berth(...words)).stdout)).toBe('remove "web\\n1" 192.0.2.10\n')

  const [history, events, tasks, letters, unwritable] = await Promise.all([
    server.berth('history', '192.0.2.10'),
    server.berth('events', '--resource', port.id),
    server.berth('tasks', '--state', 'failed', '--json'),
    server.berth('dead-letters', 'replay', '--all'),
    server.berth('events', '--cursor-file', join(folder, 'missing', 'cursor')),
  ])
  expect(unwritable).toMatchObject({ code: 1, stderr: expect.stringMatching(/Cannot keep the cursor in .*missing/) })
  expect(history.stdout).toContain(`${port.id}  web\\u000a1`)
  expect(events.stdout).toMatch(/^\S+ {2}port\.created .*\n\S+ {2}port\.deleted .*\n$/)
  expect([tasks.stdout, letters.code]).toEqual(['[]\n', 0])
}, 90_000)
