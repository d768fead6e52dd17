// One deployment's life, on the bundles, environment and stream settings that sst.config.ts yields. Each test builds on
// those before it.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { BerthClient } from '../../client/client.ts'
import { CONFIG_CACHE_MS } from '../../core/platform/config/settings.ts'
import { synthesize } from '../infra/synthesize.ts'
import { berth, run } from '../support/server.ts'
import { type Moto, startMoto, tool } from './moto.ts'
import { FUNCTIONS, named, provision, type Stage, startStage } from './stage.ts'

const PASSWORD = 'the admin password'
const LOGIN = { user: { name: 'admin' }, password: PASSWORD, project: { name: 'admin' } }
const SHARES = `
enabled_backends = alpha
default_share_type = default
[alpha]
driver = simulated
mode = single_svm
`

const folder = mkdtempSync(join(tmpdir(), 'berth-aws-'))
const output: string[] = []
let moto: Moto
let stack: Awaited<ReturnType<typeof synthesize>>
let made: { table: string; queue: string }
let stage: Stage
let client: BerthClient
let network: { id: string }
let overlay: { id: string }
let port: { id: string }

async function start(table: string) {
  stage = await startStage(moto, stack, table, output)
  client = new BerthClient({ url: stage.url, credentials: LOGIN })
}

/** A request as any OpenStack client sends it, without the header that Berth's own adds. */
async function plain(method: string, path: string, body?: object) {
  const headers = {
    'X-Auth-Token': await client.connection.token(),
    'Content-Type': 'application/json',
    'X-OpenStack-Manila-API-Version': '2.72',
  }
  const response = await fetch(stage.url + path, { method, headers, body: JSON.stringify(body) })
  return { status: response.status, body: JSON.parse((await response.text()) || 'null') }
}

async function check(...flags: string[]) {
  const env = {
    OS_AUTH_URL: `${stage.url}/identity/v3`,
    OS_USERNAME: 'admin',
    OS_PASSWORD: PASSWORD,
    OS_PROJECT_NAME: 'admin',
  }
  const { code, stdout, stderr } = await berth(['check', ...flags], { env, cwd: folder })
  return { code, said: stdout + stderr }
}

async function fromBus() {
  const { Messages = [] } = await moto.call('sqs', 'ReceiveMessage', {
    QueueUrl: made.queue,
    MaxNumberOfMessages: 10,
    VisibilityTimeout: 3600,
  })
  return Messages.length === 0 ? [] : [...Messages.map(({ Body }) => JSON.parse(Body).detail), ...(await fromBus())]
}

/** Asks for more DHCP servers, which is left to a task, and answers how to count those of a network. */
async function wantDhcpServers(count: number) {
  for (const n of [1, 2, 3]) await client.hosts.report(`dhcp${n}`, { dhcp: true, tunnel_types: ['vxlan'] })
  await client.config.apply(`${SHARES}\n[dhcp]\nagents_per_segment = ${count}`)
  await sleep(CONFIG_CACHE_MS)
  // The sweeper notices the change, and stores a task that is due when every instance has it.
  await stage.sweep()
  await sleep(CONFIG_CACHE_MS)
  return async () => (await client.networks.dhcpServers(overlay.id)).length
}

const logged = () => output.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line))

beforeAll(async () => {
  expect((await run(tool('node'), ['--version'])).stdout, 'See docs/internals/testing.md for Node 24.').toMatch(
    /^v24\./,
  )
  moto = await startMoto()
  const settings = {
    BERTH_AWS_DOMAIN: 'cloud.example.com/berth',
    BERTH_AWS_CERTIFICATE: 'arn:aws:acm:us-east-1:123456789012:certificate/0a1b',
  }
  stack = await synthesize('production', { settings, keepIn: folder })
  made = await provision(moto, stack)
  await start(made.table)
})

afterEach(({ task }) => {
  if (task.result.state === 'fail') console.error(output.filter((line) => /"(reason|err)"|^[^{]/.test(line)).slice(-20))
})

afterAll(() => {
  stage?.stop()
  moto?.stop()
  rmSync(folder, { recursive: true, force: true })
})

test("the first login makes the admin from the encrypted secret, and the catalog has the domain's path", async () => {
  const stranger = new BerthClient({ url: stage.url, credentials: { ...LOGIN, password: 'another' } })
  await expect(stranger.connection.token()).rejects.toMatchObject({ status: 401 })
  const headers = { 'X-Subject-Token': await client.connection.token() }
  const { token } = await client.connection.request('GET', '/identity/v3/auth/tokens', { headers })
  const { endpoints } = token.catalog.find(({ type }) => type === 'network')
  expect(endpoints[0].url).toBe('https://cloud.example.com/berth/network')
})

test('the console comes out of the bundle', async () => {
  const page = await (await fetch(`${stage.url}/console`)).text()
  const script = await fetch(new URL(/src="([^"]+)"/.exec(page)[1], stage.url))
  expect([script.status, script.headers.get('Content-Encoding')]).toEqual([200, 'gzip'])
  expect(await script.text()).toContain('/identity/v3/auth/tokens')
})

test("on a routed network a port gets its address when it is bound, from its host's rack", async () => {
  const flat = { 'provider:network_type': 'flat', 'provider:physical_network': 'rack1' }
  network = await client.networks.create({ name: 'dc', ...flat })
  const network_id = network.id
  const [first] = await client.segments.list({ network_id })
  const second = await client.segments.create({ network_id, network_type: 'flat', physical_network: 'rack2' })
  for (const [n, segment] of [first, second].entries()) {
    await client.hosts.report(`rack${n + 1}/h1`, { bridge_mappings: { [`rack${n + 1}`]: 'br-ex' } })
    await client.subnets.create({ network_id, segment_id: segment.id, ip_version: 4, cidr: `10.${n + 1}.0.0/24` })
  }
  port = await client.ports.create({ network_id, name: 'web' })
  expect(port).toMatchObject({ ip_allocation: 'deferred', fixed_ips: [] })
  expect((await client.ports.bind(port.id, 'rack2/h1')).fixed_ips[0].ip_address).toMatch(/^10\.2\.0\./)
})

test('ports made at once by several sandboxes, and in bulk, each have an address of their own', async () => {
  const wanted = { network_id: network.id, 'binding:host_id': 'rack1/h1' }
  const singles = await Promise.all([1, 2, 3].map(() => client.ports.create(wanted)))
  const ports = [...singles, ...(await client.ports.createMany(Array(20).fill(wanted)))]
  expect(new Set(ports.map(({ fixed_ips }) => fixed_ips[0].ip_address)).size).toBe(23)
  await client.ports.delete(singles[0].id)
  expect(await client.ports.list({ network_id: network.id, limit: 10 })).toHaveLength(23)
})

test('awkward tags pass the gateway, and one that it cuts is refused', async () => {
  const path = (tag: string) => `/network/v2.0/ports/${port.id}/tags/${encodeURIComponent(tag)}`
  const tags = ['#x', 'ticket#42', 'k8s.io/cluster', '100%', '%23', 'a b', 'zoë', '../..', 'a\\b', 'a.json']
  for (const tag of ['a', ...tags]) expect((await plain('PUT', path(tag))).status, tag).toBe(201)
  await client.connection.request('PUT', path('a?b'))
  expect((await client.ports.get(port.id)).tags.sort()).toEqual(['a', 'a?b', ...tags].sort())
  for (const tag of ['?x', 'a?b']) expect((await plain('DELETE', path(tag))).status, tag).toBe(400)
  for (const tag of tags) expect((await plain('DELETE', path(tag))).status, tag).toBe(204)
  expect((await client.ports.get(port.id)).tags.sort()).toEqual(['a', 'a?b'])
})

test('each change is one event in the feed, and the same on the bus', async () => {
  await stage.drain()
  const { events } = await client.events.page({ limit: 1000 })
  const count = (wanted: string) => events.filter(({ type }) => type === wanted).length
  expect(['network.created', 'subnet.created', 'port.created', 'port.deleted'].map(count)).toEqual([1, 2, 24, 1])
  // What is slow to deliver goes on as a task, which the sweeper may have to start.
  const delivered = new Set()
  const missing = async () => {
    await stage.sweep()
    for (const { id } of await fromBus()) delivered.add(id)
    return events.filter(({ id }) => !delivered.has(id))
  }
  await expect.poll(missing).toEqual([])
  const [{ ip_address }] = (await client.ports.get(port.id)).fixed_ips
  expect(JSON.stringify(await client.events.history(ip_address))).toContain(port.id)
})

test('a share is made, and an awkward key of its metadata passes the gateway', async () => {
  await client.config.apply(SHARES)
  await sleep(CONFIG_CACHE_MS)
  const { body } = await plain('POST', '/share/v2/shares', { share: { share_proto: 'NFS', size: 1 } })
  const path = `/share/v2/shares/${body.share.id}`
  await plain('POST', `${path}/metadata`, { metadata: { 'k8s.io/a#b': '1', kept: '2' } })
  expect((await plain('DELETE', `${path}/metadata/k8s.io%2Fa%23b`)).status).toBe(200)
  const { status, metadata } = (await plain('GET', path)).body.share
  expect([status, metadata]).toEqual(['available', { kept: '2' }])
})

test('the stream starts a task', async () => {
  await client.hosts.report('dhcp1', { dhcp: true, tunnel_types: ['vxlan'] })
  overlay = await client.networks.create({ name: 'overlay' })
  await client.subnets.create({ network_id: overlay.id, ip_version: 4, cidr: '10.9.0.0/24' })
  await stage.drain()
  const servers = await wantDhcpServers(2)
  expect(await servers()).toBe(1)
  await stage.drain()
  expect(await servers()).toBe(2)
})

test('the sweeper runs a task that the stream has missed, and reports what the alarms watch', async () => {
  const servers = await wantDhcpServers(3)
  await stage.drain({ loseTasks: true })
  expect(await servers()).toBe(2)
  await stage.sweep()
  // The sweep also starts the migrations, which wait for five minutes.
  const unfinished = (await client.tasks.list()).filter(({ type }) => !type.startsWith('migration.'))
  expect([await servers(), unfinished]).toEqual([3, []])
  const watched = stack.all('MetricAlarm').filter(({ inputs }) => inputs.namespace === 'Berth')
  expect(watched).not.toEqual([])
  for (const { inputs } of watched) {
    const line = logged().findLast((each) => inputs.metricName in each)
    expect(line).toMatchObject({ ...inputs.dimensions, [inputs.metricName]: 0 })
  }
  const lags = logged().flatMap((line) => ('StreamLag' in line ? [line.StreamLag] : []))
  expect(lags.filter((lag) => !Number.isFinite(lag))).toEqual([])
})

test('the check finds nothing wrong', async () => {
  await stage.drain()
  const { code, said } = await check()
  expect(code, said).toBe(0)
})

test('a recovered table that holds part of a transaction is repaired, and serves on with events', async () => {
  const TableName = 'recovered'
  const recovery = { SourceTableName: made.table, TargetTableName: TableName, UseLatestRestorableTime: true }
  await moto.call('dynamodb', 'RestoreTableToPointInTime', recovery)
  const { Items } = await moto.call('dynamodb', 'Scan', { TableName })
  const [{ ip_address }] = (await client.ports.get(port.id)).fixed_ips
  const lost = await client.ports.create({ network_id: network.id, name: 'after the point' })
  const { pk, sk } = Items.find(({ pk, sk, kind }) => !kind && pk.S.includes(network.id) && sk.S.includes(port.id))
  await moto.call('dynamodb', 'DeleteItem', { TableName, Key: { pk, sk } })
  const StreamSpecification = { StreamEnabled: true, StreamViewType: 'NEW_AND_OLD_IMAGES' }
  await moto.call('dynamodb', 'UpdateTable', { TableName, StreamSpecification })
  stage.stop()
  await start(TableName)

  expect((await check()).code).toBe(1)
  const repair = await check('--repair', '--pause')
  expect(repair.code, repair.said).toBe(0)
  expect((await check()).code).toBe(0)
  expect(await client.ports.list({ network_id: network.id })).toHaveLength(23)
  await expect(client.ports.get(lost.id)).rejects.toMatchObject({ status: 404 })
  const taking = client.ports.create({ network_id: network.id, fixed_ips: [{ ip_address }] })
  await expect(taking).rejects.toMatchObject({ status: 409 })
  const { id } = await client.ports.create({ network_id: network.id })
  await stage.drain()
  expect((await client.events.page({ resource_id: id })).events).toMatchObject([{ type: 'port.created' }])
})

test('no function logged an error or a line that is not JSON, or called what its role does not allow', () => {
  expect(output.filter((line) => !line.startsWith('{') || /"level":("error"|50)/.test(line))).toEqual([])
  for (const [key, part] of Object.entries(FUNCTIONS)) {
    const role = stack.all('Role').find(({ arn }) => arn === named(stack, 'Function', part).inputs.role)
    const grants = role.inputs.inlinePolicies.flatMap(({ policy }) => JSON.parse(policy).Statement)
    expect([...moto.used.get(key)], key).toContain('dynamodb:PutItem')
    expect(
      grants.flatMap(({ actions }) => actions),
      key,
    ).toEqual(expect.arrayContaining([...moto.used.get(key)]))
  }
})
