import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { readClouds } from '../../../cli/clouds.ts'
import { Draft, readBackup } from '../../../cli/commands/admin/backup-file.ts'
import { exportRecords } from '../../../cli/export/export.ts'
import { toCsv } from '../../../cli/export/format.ts'
import { readFiles } from '../../../cli/import/files/read.ts'
import { runImport } from '../../../cli/import/import.ts'
import { iniOf } from '../../support/shares.ts'
import { ADMIN } from '../../support/world.ts'
import { openDeployment } from '../access/deployment.ts'
import { SECTIONS, SERVICES } from '../access/population.ts'
import { messageOf } from './error-forms.ts'
import { damaged, hostileText, INHERITED, ROUNDS, SEED } from './values.ts'

const site = await openDeployment()
const folder = mkdtempSync(join(tmpdir(), 'berth-hostile-'))
afterAll(() => {
  rmSync(folder, { recursive: true })
  return site.world.close()
})

function forAll<T>(runs: number, inputs: fc.Arbitrary<T>, holds: (input: T) => Promise<unknown>) {
  const property = fc.asyncProperty(fc.noBias(inputs), async (input) => void (await holds(input)))
  return fc.assert(property, { seed: SEED, numRuns: runs * ROUNDS, endOnFailure: true, includeErrorInReport: true })
}

function saved(content: string | Buffer) {
  const path = join(folder, 'input')
  writeFileSync(path, content)
  return path
}

/** The request is served, or refused as the caller's mistake with nothing changed. */
async function expectNoFault(method: string, path: string, body?) {
  await site.reset()
  const answer = await site.api.admin.request(method, path, body)
  expect(site.world.logged.filter(({ level }) => level === 'error')).toEqual([])
  if (answer.status === 200) return true
  expect([400, 404, 409, 413], answer.text).toContain(answer.status)
  expect(messageOf(path, answer)).toBeTruthy()
  expect(await site.changed(0)).toEqual([])
  return false
}

/** `text` with one of the matches of a pattern replaced. */
function replacing(text: string, pattern: RegExp) {
  return fc
    .tuple(fc.constantFrom(...text.matchAll(pattern)), hostileText(5000))
    .map(([match, put]) => text.slice(0, match.index) + put + text.slice(match.index + match[0].length))
}

test('a configuration is refused whole, or leaves a deployment that works', async () => {
  const config = iniOf({
    ...SECTIONS,
    services: {
      ...SECTIONS.services,
      vlan_range: '100:200',
      vlan_fixed_range: '10.128.0.0/12',
      vlan_prefix_length: 24,
      dns_servers: '192.0.2.53',
    },
    segments: { vxlan_ranges: '1:2000', vlan_ranges: 'rack:5:9', tenant_network_types: 'vxlan' },
    identity: { token_lifetime_seconds: 600 },
  })
  expect(await expectNoFault('PUT', '/v1/config', { text: config })).toBe(true)
  const files = fc.oneof(
    damaged(config, ['[', ']', '=', '\n', '\n ']),
    replacing(config, /(?<== ).*/g),
    replacing(config, /^\w+|(?<=^\[)\w+/gm),
  )
  await forAll(120, files, async (text) => {
    if (!(await expectNoFault('PUT', '/v1/config', { text }))) return
    await site.deliver()
    for (const path of ['/v1/config', '/share/v2/scheduler-stats/pools/detail', '/v1/hosts/h1/dhcp'])
      await site.must(ADMIN, `GET ${path}`)
    expect((await site.api.admin.post('/network/v2.0/networks', { network: {} })).status).toBeLessThan(500)
  })
})

test('a services file is refused whole or applied', () =>
  forAll(60, damaged(SERVICES.join('\n'), ['\n', '#', '\nnova.network.vlan\n']), (file) =>
    expectNoFault('PUT', '/v1/services', { file }),
  ))

test('no token but the one that was signed gets in', () =>
  forAll(150, damaged(site.names.token, ['.', '=']), async (text) => {
    const token = text.replace(/[^\x21-\xff]/g, '\xff')
    const { status } = await site.api.as(token).get('/identity/v3/auth/catalog')
    expect(status).toBe(token === site.names.token ? 200 : 401)
  }))

test.each(['/v1/events?limit=5', '/v1/inventory/ports?limit=2', '/v1/inventory/networks?limit=2'])(
  'a damaged cursor of %s is refused or read',
  async (path) => {
    await site.reset()
    const { next } = await site.must(ADMIN, `GET ${path}`)
    const encoded = damaged(Buffer.from(next, 'base64url').toString('latin1')).map((text) =>
      Buffer.from(text, 'latin1').toString('base64url'),
    )
    await forAll(40, fc.oneof(damaged(next), encoded, replacing(next, /\w+/g)), (after) =>
      expectNoFault('GET', `${path}&${new URLSearchParams({ after })}`),
    )
  },
)

test("a made-up cursor of the table's rows is refused or read", () =>
  forAll(12, fc.record({ pk: hostileText(3000), sk: hostileText(3000) }), (key) =>
    expectNoFault('GET', `/v1/check/rows?after=${Buffer.from(JSON.stringify(key)).toString('base64url')}`),
  ))

test('a clouds.yaml is read, or refused by name without quoting its password', () => {
  const yaml =
    'base: &base\n  region_name: One\nclouds:\n  berth:\n    <<: *base\n    auth:\n      auth_url: http://berth.test\n      password: hunter2\n'
  const bomb = Array.from({ length: 9 }, (_, n) => `\nb${n + 1}: &b${n + 1} [${`*b${n}, `.repeat(9)}]`).join('')
  const tokens = [
    '*',
    '&',
    '!!binary ',
    '? ',
    '- ',
    '\t',
    '<<: ',
    '<<: 1\n',
    '---\n',
    '['.repeat(5000),
    '&a [*a]',
    `\nb0: &b0 x${bomb}\n`,
  ]
  const files = fc.oneof(
    damaged(yaml, tokens),
    replacing(yaml, /\*?\w+/g),
    fc.constantFrom(...tokens).map((token) => yaml + token),
  )
  return forAll(300, files, async (text) => {
    const path = saved(text)
    try {
      readClouds(path)
    } catch (error) {
      expect(error.message).toContain(path)
      expect(error.message).not.toContain('hunter2')
    }
  })
})

const SHEETS = [
  'Prefix,VRF,Status,Tenant,VLAN,Description,Tags\n10.50.0.0/24,lab,active,Acme,users (10),one,"a,b"\nfd50::/64,lab,active,,,two,\n',
  'IP Address,VRF,Status,DNS Name,Description\n10.51.0.5/24,lab,active,a.test,one\n10.51.0.6/24,lab,reserved,b.test,two\n',
]

test('a damaged CSV file gives a report of its faults', async () => {
  await site.reset()
  const client = await site.api.client()
  const records = [...new Map((await exportRecords(client)).map((record) => [record.kind, record])).values()]
  const files = [...SHEETS, toCsv(records)].flatMap((csv) => [
    damaged(csv, ['"', ',', ';', '\n', ...INHERITED]),
    replacing(csv, /[^,\n]+/g),
  ])
  await forAll(30, fc.oneof(...files), async (text) => {
    await site.reset()
    const { written, faults } = await runImport(client, await readFiles([saved(text)]))
    expect(site.world.logged.filter(({ level }) => level === 'error')).toEqual([])
    if (written) return
    expect(faults).not.toEqual([])
    expect(await site.changed(0)).toEqual([])
  })
})

test('a backup with any damage is refused by name', async () => {
  const path = join(folder, 'backup')
  const rows = [1, 2].map((n) => ({ pk: 'port#1', sk: `${n}`, data: '{"id":1}', counts: { held: n } }))
  const draft = await Draft.open(path)
  await draft.write({ format: 1, taken_at: 0 }, [rows])
  await draft.commit()
  const packed = readFileSync(path)
  const files = fc.oneof(
    damaged(gunzipSync(packed).toString(), ['\n', 'null\n']).map((text) => gzipSync(text)),
    damaged(packed.toString('latin1')).map((text) => Buffer.from(text, 'latin1')),
  )
  await forAll(150, files, async (bytes) => {
    const [input, read] = [saved(bytes), []]
    await readBackup(input, (row) => read.push(row)).then(
      () => expect(read).toEqual(rows),
      (error) => expect(error.message).toContain(input),
    )
  })
})
