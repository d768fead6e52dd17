import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { backUp, restore } from '../../../../cli/commands/admin/backup.ts'
import { Draft, readBackup } from '../../../../cli/commands/admin/backup-file.ts'
import { showHost } from '../../../../core/hosts/reports.ts'
import { ensureFirstAdmin } from '../../../../core/identity/admins.ts'
import { createNetwork } from '../../../../core/network/networks.ts'
import { createPort, updatePort } from '../../../../core/network/ports/ports.ts'
import { topologyCache } from '../../../../core/network/topology/topology.ts'
import { isBackedUp, PAUSE_LEASE_MS } from '../../../../core/operations/backup/pause.ts'
import { check } from '../../../../core/operations/check/check.ts'
import { familyOf, type Row } from '../../../../core/platform/store/item.ts'
import { CACHE_MS } from '../../../../core/platform/store/mode.ts'
import { logIn, MODULES, PASSWORDS, populate } from '../../../formats/site.ts'
import { outcome } from '../../../support/network.ts'
import { scratchFolder } from '../../../support/server.ts'
import { settle } from '../../../support/worker.ts'
import { ADMIN, createWorld, openWorld, type World } from '../../../support/world.ts'
import { progressIn } from './table.ts'

const folder = mkdtempSync(join(tmpdir(), 'berth-'))
const FILE = join(folder, 'site.backup')
let source: World
let site: Awaited<ReturnType<typeof populate>>
let original: Row[]

beforeAll(async () => {
  source = await openWorld({ modules: MODULES })
  site = await populate(source)
  original = await source.rows()
  await backUp(logIn(source.runtime).admin, FILE, progressIn(source))
})

afterAll(async () => {
  await source.close()
  rmSync(folder, { recursive: true })
})

/** A new deployment. */
async function target(password = PASSWORDS.admin) {
  const world = await createWorld({ modules: MODULES, seed: 2 })
  await ensureFirstAdmin(world.admin, password)
  const load = (file = FILE, tap?) => {
    const progress = progressIn(world)
    return restore(logIn(world.runtime, 'admin', password, tap).admin, file, progress).then(() =>
      progress.lines.join(''),
    )
  }
  return { world, load }
}

/** What a restore must reproduce. The admin's password is the one thing that it does not. */
function contents(rows: Row[]) {
  return rows
    .filter(isBackedUp)
    .map(({ stamp: _, kind: __, ...row }) => JSON.stringify(row))
    .map((text) => (text.includes('"name":"admin"') ? text.replace(/"passwordHash":"[^"]*"/, '') : text))
}

/** Breaks the connection once the deployment has handled the first request to a path that ends so. */
const brokenAfter = (end: string) => (send) => async (url: string, init) => {
  const body = end === '/rows' && url.endsWith(end) && JSON.parse(init.body)
  const response = await send(
    url,
    body ? { ...init, body: JSON.stringify({ ...body, rows: body.rows.slice(0, 250) }) } : init,
  )
  if (url.endsWith(end)) throw new Error('The line broke.')
  return response
}

test("a backup is its owner's alone, and writes resume after it", async () => {
  expect([readdirSync(folder), statSync(FILE).mode & 0o777]).toEqual([['site.backup'], 0o600])
  await createNetwork(source.admin, {})
})

test('a restore gives the same data, makes no event, and the deployment goes on from there', async () => {
  const { world, load } = await target('another password')
  await world.configure({ quotas: { port: '1' } })
  await settle(world)
  world.advance(3600_000)
  await load()
  await settle(world)
  const rows = await world.rows()
  expect(contents(rows)).toEqual(contents(original))
  expect(check(rows)).toEqual([])
  expect((await showHost(world.admin, 'h1')).alive).toBe(true)

  await logIn(world.runtime, 'alice').identity.whoami()
  await expect(logIn(world.runtime).identity.whoami()).rejects.toMatchObject({ status: 401 })
  const { connection } = logIn(world.runtime, 'admin', 'another password')
  const feed = (after: string) =>
    connection.request<{ next: string; events: object[] }>('GET', '/v1/events', { query: { after } })
  const { next } = await feed('now')
  await updatePort(world.admin, site.bound.id, { name: 'renamed' })
  await settle(world)
  expect((await feed(next)).events).toMatchObject([{ type: 'port.updated' }])
  await createPort(world.admin, { networkId: site.networkId })
  expect(check(await world.rows())).toEqual([])
})

test('other instances forget what they knew', async () => {
  const { world, load } = await target()
  const other = world.instance()
  const { config } = logIn(other)
  expect((await config.show()).sections).toEqual({})
  const before = topologyCache(world.as(ADMIN, other))
  await load()
  expect((await config.show()).sections).toHaveProperty('alpha')
  expect(topologyCache(world.as(ADMIN, other))).not.toBe(before)
})

test('an interrupted restore keeps the deployment closed, and resumes where it stopped', async () => {
  const { world, load } = await target()
  await expect(load(FILE, brokenAfter('/rows'))).rejects.toThrow('The line broke')
  world.advance(10 * PAUSE_LEASE_MS)
  expect(await outcome(createNetwork(world.admin, {}))).toBe('overloaded')
  await expect(backUp(logIn(world.runtime).admin, join(scratchFolder(), 'b'), progressIn(world))).rejects.toThrow(
    'restore',
  )

  const withoutEnd = (send) => (url: string, init) =>
    url.endsWith('/end') ? Promise.reject(new Error('Gone.')) : send(url, init)
  await expect(load(FILE, withoutEnd)).rejects.toThrow('Gone')
  await expect(logIn(world.runtime, 'alice').identity.whoami()).rejects.toMatchObject({
    status: expect.toBeOneOf([401, 503]),
  })
  expect(await load()).toMatch(/Resuming after \d+/)
  expect(contents(await world.rows())).toEqual(contents(original))
})

test('another file replaces a restore that was never finished', async () => {
  const empty = await target()
  const file = join(scratchFolder(), 'empty.backup')
  await backUp(logIn(empty.world.runtime).admin, file, progressIn(empty.world))
  const { world, load } = await target()
  await expect(load(FILE, brokenAfter('/rows'))).rejects.toThrow('The line broke')
  await load(file)
  expect(contents(await world.rows())).toEqual(contents(await empty.world.rows()))
})

test('a deployment that holds more than its first admin is refused, and left as it was', async () => {
  const { world, load } = await target()
  const { network } = await createNetwork(world.admin, {})
  const before = contents(await world.rows())
  await expect(load()).rejects.toMatchObject({ status: 409, message: expect.stringContaining(`network ${network.id}`) })
  expect(contents(await world.rows())).toEqual(before)
  await createNetwork(world.admin, {})
})

test('so is one that another instance wrote to before it saw the restore begin', async () => {
  const { world, load } = await target()
  const other = world.as(ADMIN, world.instance())
  let raced = false
  const racing = (send) => async (url: string, init) => {
    if (raced || !url.includes('/restores/')) return send(url, init)
    raced = true
    await logIn(other.runtime).config.show()
    return send(url, init).finally(() => createNetwork(other, {}))
  }
  await expect(load(FILE, racing)).rejects.toMatchObject({ code: 'deployment_not_empty' })
  expect((await world.rows()).filter((row) => familyOf(row) === 'network')).toHaveLength(1)
  world.advance(CACHE_MS)
  await createNetwork(world.admin, {})
})

test.each([
  ['pause_lost', true],
  ['snapshot_lost', false],
])('a backup fails with %s when its lease has run out, and leaves the earlier file alone', async (code, pause) => {
  const { world } = await target()
  const file = join(scratchFolder(), 'nightly.backup')
  writeFileSync(file, 'of yesterday')
  const stalling = (send) => async (url: string, init) => {
    if (url.endsWith('/rows')) {
      world.advance(PAUSE_LEASE_MS)
      await createNetwork(world.admin, {})
    }
    return send(url, init)
  }
  const { admin } = logIn(world.runtime, 'admin', undefined, stalling)
  await expect(backUp(admin, file, progressIn(world), { pause })).rejects.toMatchObject({ code })
  expect([readdirSync(join(file, '..')), readFileSync(file, 'utf8')]).toEqual([['nightly.backup'], 'of yesterday'])
})

test('rows of the largest size, in more requests than one, come through', async () => {
  const rows: Parameters<Parameters<typeof readBackup>[1]>[0][] = []
  await readBackup(FILE, (row) => rows.push(row))
  const large = Array.from({ length: 5 }, (_, n) => ({
    pk: 'letter#large',
    sk: `${n}`,
    data: JSON.stringify('é"'.repeat(95_000)),
  }))
  const file = join(scratchFolder(), 'large.backup')
  const draft = await Draft.open(file)
  await draft.write(
    { format: 1, taken_at: 0 },
    (async function* () {
      yield [...large, ...rows]
    })(),
  )
  await draft.commit()
  const { world, load } = await target()
  await load(file)
  const copy = join(scratchFolder(), 'copy.backup')
  expect((await backUp(logIn(world.runtime).admin, copy, progressIn(world))).rows).toBe(rows.length + large.length)
})

const edited = (edit: (text: string) => string) => (bytes: Buffer) => gzipSync(edit(gunzipSync(bytes).toString()))

test.each<[string, (bytes: Buffer) => Buffer, RegExp]>([
  ['cut short', (bytes) => bytes.subarray(0, -9), /is damaged/],
  ['with a bit flipped', (bytes) => Buffer.from(bytes.map((byte, at) => byte ^ Number(at === 5000))), /is damaged/],
  ['with a value changed', edited((text) => text.replace('10.8.0.9', '10.8.0.8')), /checksum does not match/],
  ['with a row left out', edited((text) => text.replace(/\n.*/, '')), /checksum does not match/],
  ['without its trailer', edited((text) => text.replace(/.*\n$/, '')), /end is missing/],
  ['joined to another', (bytes) => Buffer.concat([bytes, bytes]), /goes on after its end/],
  ['that is empty', () => Buffer.alloc(0), /is damaged|not a Berth backup/],
  ['that was unpacked', (bytes) => gunzipSync(bytes), /not a Berth backup.*still compressed/],
  ['of something else', () => gzipSync('name,cidr\n'), /not a Berth backup/],
  [
    'of a newer layout',
    edited((text) => text.replace('"berth_backup":1', '"berth_backup":2')),
    /backup format 2.*Upgrade/,
  ],
  ['of a newer table', edited((text) => text.replace('"format":1', '"format":7')), /table format 7.*Upgrade/],
])('a file %s is refused before anything is sent', async (_, damage, message) => {
  const file = join(scratchFolder(), 'bad.backup')
  writeFileSync(file, damage(readFileSync(FILE)))
  const { admin } = logIn(source.runtime, 'admin', undefined, () => () => expect.unreachable())
  await expect(restore(admin, file, progressIn(source))).rejects.toThrow(message)
})
