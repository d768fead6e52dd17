import { PutItemCommand } from '@aws-sdk/client-dynamodb'
import { beforeAll, describe, expect, test } from 'vitest'
import { checkDeployment } from '../../../../cli/commands/admin/check.ts'
import { createPort, createPorts, deletePort, updatePort } from '../../../../core/network/ports/ports.ts'
import { check, everyCollection } from '../../../../core/operations/check/check.ts'
import { applyRepair } from '../../../../core/operations/check/inspection.ts'
import { encodeKey, familyOf, keyId, type Row } from '../../../../core/platform/store/item.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { logIn, MODULES, populate } from '../../../formats/site.ts'
import { dyingAfter } from '../../../support/crash.ts'
import { outcome, plainNetwork } from '../../../support/network.ts'
import { migrate } from '../../../support/worker.ts'
import { createWorld, member, openWorld } from '../../../support/world.ts'
import { copyInto, progressIn } from '../backup/table.ts'

// biome-ignore lint/suspicious/noExplicitAny: the tests damage rows of every shape
type AnyRow = Row<any>

let sound: AnyRow[]
let site: Awaited<ReturnType<typeof populate>>

beforeAll(async () => {
  const world = await openWorld({ modules: MODULES })
  site = await populate(world)
  await migrate(world)
  sound = await world.rows()
  await world.close()
})

function one(family: string, where = (_: AnyRow) => true) {
  const row = sound.find((candidate) => familyOf(candidate) === family && where(candidate))
  if (!row) throw new Error(`The site has no such ${family}.`)
  return row
}

const without = (row: Row) => sound.filter((other) => other !== row)
const changed = (row: Row, change: Partial<Row>) => [...without(row), { ...row, ...change }]
const withData = (row: AnyRow, change: object) => changed(row, { data: { ...row.data, ...change } })
const bumped = (row: Row, name: string) =>
  changed(row, { counts: { ...row.counts, [name]: (row.counts[name] ?? 0) + 1 } })
const lane = (where = (_: AnyRow) => true) => one('slot', (row) => row.data?.root && row.counts.used > 0 && where(row))
const boundPort = () => one('port', ({ data }) => data.id === site.bound.id)
const codesOf = (rows: Row[]) => [...new Set(check(rows).map(({ code }) => code))].sort()

/** The rows after every repair, made as often as it takes. */
function repaired(rows: Row[]) {
  const table = new Map(rows.map((row) => [keyId(row), row]))
  for (const _ of [1, 2]) {
    for (const { put, ...key } of check(table.values()).flatMap((finding) => finding.repair ?? [])) {
      if (put) table.set(keyId(key), { ...key, stamp: 'repair', data: put.data, counts: put.counts ?? {} })
      else table.delete(keyId(key))
    }
  }
  return [...table.values()]
}

async function worldOf(rows: Row[]) {
  const world = await createWorld({ modules: MODULES, seed: 2 })
  await copyInto(world.runtime.table, rows)
  return world
}

test('a site with something of every kind is consistent', () => {
  const families = new Set(sound.map(familyOf))
  const missing = everyCollection().filter(({ kind, internal }) => !internal && !families.has(kind))
  expect(missing.map(({ kind }) => kind)).toEqual([])
  expect(check(sound)).toEqual([])
})

test('the loss of an index row of any collection is found and repaired', () => {
  const stored = new Set(sound.map(familyOf))
  for (const family of everyCollection().flatMap((collection) => collection.indexFamilies)) {
    if (!stored.has(family)) continue
    const row = one(family)
    expect(check(without(row)), family).toMatchObject([
      { code: 'index', repair: [{ pk: row.pk, put: { data: row.data } }] },
    ])
  }
})

test.each<[string, string, () => Row[]]>([
  ['an index row of nothing', 'index', () => [...sound, { ...one('port.name'), sk: 'gone', data: 'gone' }]],
  ['a lost address claim', 'claim', () => without(one('address'))],
  ['a claim for another port', 'claim', () => changed(one('address'), { data: 'other' })],
  ['a claim for no port', 'claim', () => [...sound, { ...one('mac'), pk: 'mac#02:00:00:00:00:01' }]],
  ['a lost segmentation claim', 'claim', () => without(one('segmentation'))],
  ['a lost prefix', 'claim', () => without(one('prefixes', ({ sk }) => sk.startsWith('run#')))],
  [
    "a project's wrong share of a pool",
    'claim',
    () =>
      changed(
        one('prefixes', ({ sk }) => sk.startsWith('project#')),
        { data: '1' },
      ),
  ],
  ['a lost lane', 'lane', () => without(lane())],
  ['a lane that has lost its free addresses', 'lane', () => withData(lane(), { root: '' })],
  ['a lane that offers a held address', 'lane', () => withData(lane(), { root: '0,3,0' })],
  ['a garbled lane', 'lane', () => withData(lane(), { root: 'zz' })],
  ['a lost page', 'lane', () => without(one('page'))],
  ['a page of another version', 'lane', () => withData(one('page'), { version: 999 })],
  ['a page that nothing leads to', 'lane', () => [...sound, { ...one('page'), sk: '77' }]],
  ['a lane of no subnet', 'lane', () => [...sound, { ...lane(), sk: 'lane#gone' }]],
  ['a miscounted lane', 'count', () => bumped(lane(), 'used')],
  [
    'a miscounted SLAAC subnet',
    'count',
    () =>
      bumped(
        one('slot', (row) => row.sk !== 'guard' && !row.data),
        'dhcp',
      ),
  ],
  [
    'a miscounted guard',
    'count',
    () =>
      bumped(
        one('slot', ({ sk }) => sk === 'guard'),
        'ports',
      ),
  ],
  [
    'a guard of another epoch',
    'topology',
    () =>
      bumped(
        one('slot', ({ sk }) => sk === 'guard'),
        'epoch',
      ),
  ],
  ['a wrong digest', 'topology', () => withData(one('topology'), { digest: 'wrong' })],
  ['a lost root', 'topology', () => without(one('topology'))],
  ['a root of no network', 'topology', () => [...sound, { ...one('topology'), pk: 'topology#gone' }]],
  ['wrong usage', 'count', () => bumped(one('usage'), 'used')],
  [
    'usage of a project that has nothing',
    'count',
    () => [...sound, { ...one('usage'), pk: 'usage#idle#0', counts: { used: 3 } }],
  ],
  [
    'an allowance beyond the quota',
    'allowance',
    () =>
      bumped(
        one('usage', ({ counts }) => counts.basis === -2),
        'room',
      ),
  ],
  ['allowances of a quota that is gone', 'allowance', () => without(one('quota'))],
  ["a host's wrong load", 'count', () => bumped(one('dhcp_load'), 'servers')],
  ['a wrong tally of VNICs', 'count', () => withData(one('vnic_tally'), { vnics: 5 })],
  ['a lost tally of VNICs', 'count,index', () => without(one('vnic_tally'))],
  ['wrong share usage', 'count', () => bumped(one('share_usage'), 'shares')],
  ["a lost count of a type's shares", 'count', () => without(one('share_type.usage'))],
  ['a lost roster', 'index', () => without(one('share_roster'))],
])('%s is found as %s, and repaired without touching a resource', (_, codes, damage) => {
  const rows = damage()
  expect(codesOf(rows).join()).toBe(codes)
  const after = repaired(rows)
  expect(check(after)).toEqual([])
  expect(after.filter((row) => row.kind)).toEqual(rows.filter((row) => row.kind))
})

test.each<[string, string, () => Row[]]>([
  [
    'an address on two ports',
    'duplicate',
    () =>
      withData(
        one('port', ({ data }) => data.allocation === 'deferred'),
        { fixedIps: site.bound.fixedIps },
      ),
  ],
  [
    'an address outside its subnet',
    'misplaced',
    () => withData(boundPort(), { fixedIps: [{ ...site.bound.fixedIps[0], address: '10.1.1.9' }] }),
  ],
  [
    'overlapping subnets',
    'duplicate',
    () =>
      withData(
        one('subnet', ({ data }) => data.cidr === '10.2.0.0/24'),
        { cidr: '10.1.0.0/16' },
      ),
  ],
  ['a port without its network', 'dangling', () => without(one('network', ({ data }) => data.id === site.networkId))],
  [
    'a role in a project that is gone',
    'dangling',
    () => without(one('project', ({ data }) => data.name === 'research')),
  ],
  ['an instance without its VNIC', 'dangling', () => without(one('vnic'))],
  ['a share without its server', 'dangling', () => without(one('share_server'))],
  ['a staged port that no task will finish', 'abandoned', () => changed(boundPort(), { bulkId: 'gone' })],
])('%s is found as %s, and left to a person', (_, code, damage) => {
  const findings = check(damage()).filter((finding) => finding.code === code)
  expect(findings.length).toBeGreaterThan(0)
  expect(findings.filter((finding) => finding.repair)).toEqual([])
})

test('while a resource cannot be read, nothing is repaired', () => {
  const findings = check(changed(boundPort(), { data: { id: site.bound.id } }))
  expect(findings.map(({ code }) => code)).toEqual(expect.arrayContaining(['unreadable', 'claim']))
  expect(findings.filter((finding) => finding.repair)).toEqual([])
})

test('a bulk request that died is no finding while its task lives', async () => {
  const world = await createWorld()
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24')
  await createPort(world.admin, { networkId })
  await dyingAfter(world, 4, (ctx) => createPorts(ctx, Array(40).fill({ networkId })))
  const rows = await world.rows()
  expect(rows.some((row) => row.bulkId)).toBe(true)
  expect(check(rows)).toEqual([])
  expect(codesOf(rows.filter((row) => row.kind !== 'task'))).toEqual(['abandoned'])
})

describe('through the API', () => {
  test('all that is derived can be rebuilt from the resources, and allocation goes on', async () => {
    const derived = /^(address|mac|segmentation|prefixes|topology|slot|page|usage|share_usage|port\.subnet)$/
    const world = await worldOf(sound.filter((row) => !derived.test(familyOf(row))))
    const { admin } = logIn(world.runtime)
    const verdict = await checkDeployment(admin, { repair: true }, progressIn(world))
    expect(verdict).toMatchObject({ findings: [], unsettled: [] })
    expect(verdict.repaired.length).toBeGreaterThan(100)
    const taken = { networkId: site.networkId, fixedIps: [{ address: '10.8.3.9' }] }
    expect(await outcome(createPort(world.admin, taken))).toBe('address_taken')
    await createPort(world.admin, { ...taken, fixedIps: [{ address: '10.8.3.73' }] })
    await deletePort(world.admin, site.bound.id)
    expect(check(await world.rows())).toEqual([])
  })

  test('writes that race the scan are no faults, and a fault among them is still found', async () => {
    const lost = one('segmentation')
    const world = await worldOf(without(lost))
    // Each page is cut in two, with writes in between.
    const racing = (send) => async (url, init) => {
      if (!url.includes('/check/rows')) return send(url, init)
      const before = await (await send(url, init)).json()
      await createPort(world.admin, { networkId: site.networkId })
      await updatePort(world.admin, site.bound.id, { name: world.runtime.random.uuid() })
      const after = await (await send(url, init)).json()
      const early = ({ pk }) => /^(port|network)#/.test(pk)
      return Response.json({
        ...before,
        rows: [...before.rows.filter(early), ...after.rows.filter((row) => !early(row))],
      })
    }
    const { admin } = logIn(world.runtime, 'admin', undefined, racing)
    const { findings, unsettled } = await checkDeployment(admin, {}, progressIn(world))
    expect(findings.map(({ key }) => key)).toEqual([{ pk: lost.pk, sk: lost.sk }])
    expect(unsettled.map(({ code }) => code)).toContain('count')
    expect(await checkDeployment(admin, { pause: true }, progressIn(world))).toMatchObject({ findings, unsettled: [] })
  })

  test('a repair is refused once its evidence has changed, and for anything that is not derived', async () => {
    const world = await worldOf(without(one('address', ({ data }) => data === site.bound.id)))
    const [{ witnesses, repair = [] }] = check(await world.rows())
    expect(await outcome(applyRepair(world.as(member('p')), witnesses, repair))).toBe('forbidden')
    expect(await outcome(applyRepair(world.admin, [], [boundPort()]))).toBe('invalid')
    await deletePort(world.admin, site.bound.id)
    expect(await applyRepair(world.admin, witnesses, repair)).toBe(false)
    expect(check(await world.rows())).toEqual([])
  })

  test('a repair of more writes than a transaction holds is made in several', async () => {
    const world = await createWorld()
    const head = { pk: 'prefixes#pool', sk: 'head' }
    const runs = Array.from({ length: 250 }, (_, n) => ({ ...head, sk: `run#${n}`, put: { data: n } }))
    expect(await applyRepair(world.admin, [head], [...runs, { ...head, put: { data: null } }])).toBe(true)
    expect(await world.rows()).toHaveLength(251)
    expect(await applyRepair(world.admin, [head], runs)).toBe(false)
  })

  test('a check is shown no secret, and names an item that is not JSON', async () => {
    const world = await worldOf(sound)
    const { admin } = logIn(world.runtime)
    for await (const page of admin.rows()) expect(JSON.stringify(page)).not.toMatch(/Hash|a secret of/)
    const key = { pk: boundPort().pk, sk: site.bound.id }
    await transact(world.admin, (tx) => tx.discard(key))
    const Item = { ...encodeKey(key), v: { S: 'by hand' }, d: { S: '{' } }
    await world.runtime.table.client.send(new PutItemCommand({ TableName: 'berth', Item }))
    const { findings, repaired } = await checkDeployment(admin, { repair: true }, progressIn(world))
    expect([findings[0], repaired]).toMatchObject([{ code: 'unreadable', key }, []])
  })
})
