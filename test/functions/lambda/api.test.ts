import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { beforeAll, expect, test } from 'vitest'
import { lean } from '../../../infra/bundling.ts'
import { run, scratchFolder } from '../../support/server.ts'
import { createWorld } from '../../support/world.ts'
import { byPassword, TOKENS } from '../keystone/keystone.ts'

let bundle: string
let sources: string[]
beforeAll(async () => {
  const { outputFiles, metafile } = await build({
    entryPoints: ['functions/api.ts'],
    bundle: true,
    minify: true,
    ...lean,
    write: false,
    metafile: true,
    platform: 'node',
    format: 'esm',
    mainFields: ['module', 'main'],
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
  })
  bundle = outputFiles[0].text
  sources = Object.keys(metafile.inputs)
})

/** One sandbox's life: a cold start, then these events in turn. It has the bundle and nothing else. */
async function invoke(env: Record<string, string>, ...events: object[]) {
  const folder = scratchFolder()
  writeFileSync(join(folder, 'api.mjs'), bundle)
  const sandbox = `import { handler } from './api.mjs'
    for (const event of JSON.parse(process.argv[1])) {
      console.log(JSON.stringify(await handler(event, { getRemainingTimeInMillis: () => 29000 })))
    }`
  const args = ['--input-type=module', '--eval', sandbox, JSON.stringify(events)]
  const { stdout, stderr } = await run(process.execPath, args, { env, cwd: folder })
  const lines = stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []))
  return { answers: lines.filter((line) => line.statusCode), log: lines.filter((line) => line.level), stderr }
}

function event(method: string, target: string, body?: object, headers = {}) {
  const [rawPath, rawQueryString = ''] = target.split('?')
  const requestContext = { domainName: 'api.example.com', http: { method, sourceIp: '192.0.2.1' } }
  const encoded = body && Buffer.from(JSON.stringify(body)).toString('base64')
  return { version: '2.0', rawPath, rawQueryString, headers, requestContext, body: encoded, isBase64Encoded: true }
}

async function account() {
  const world = await createWorld()
  const { url } = await world.engine.listen()
  const env = {
    AWS_ENDPOINT_URL_DYNAMODB: url,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'x',
    AWS_SECRET_ACCESS_KEY: 'x',
  }
  return { world, env }
}

test('the bundled handler makes the first admin, and another sandbox takes its token', async () => {
  const { world, env } = await account()
  const key = 'k'.repeat(32)
  const links = {
    SST_RESOURCE_Table: '{"name": "berth"}',
    SST_RESOURCE_TokenKey: JSON.stringify({ value: key }),
    SST_RESOURCE_AdminPassword: '{"value": "from-sst"}',
  }
  const first = await invoke(
    { ...env, ...links },
    event('GET', '/healthz'),
    event('POST', TOKENS, byPassword('admin', 'from-sst', 'admin')),
  )
  expect(first.answers.map(({ statusCode }) => statusCode)).toEqual([200, 201])
  expect(first.answers[1].body).toContain('"url":"https://api.example.com/network"')
  expect(first.log).toMatchObject([
    { path: '/healthz', status: 200 },
    { path: TOKENS, status: 201 },
  ])
  expect((await world.rows()).map((row) => row.sk)).toContain('from#192.0.2.1')

  const headers = { 'x-auth-token': first.answers[1].headers['x-subject-token'] }
  const second = await invoke(
    { ...env, BERTH_TABLE: 'berth', BERTH_TOKEN_KEY: key, BERTH_ADMIN_PASSWORD: 'changed' },
    event('POST', '/identity/v3/projects', { project: { name: 'zoë' } }, headers),
    event('GET', '/identity/v3/projects?name=zo%C3%AB', undefined, headers),
    event('POST', TOKENS, byPassword('admin', 'changed', 'admin')),
  )
  expect(second.answers.map(({ statusCode }) => statusCode)).toEqual([201, 200, 401])
  expect(JSON.parse(second.answers[1].body).projects).toMatchObject([{ name: 'zoë' }])
})

test('it does not start without its token key', async () => {
  const { env } = await account()
  expect((await invoke({ ...env, BERTH_TABLE: 'berth' })).stderr).toContain('Error: Link TokenKey to this function')
})

test('the bundle holds nothing of the local server', () => {
  expect(sources.filter((path) => /^local\/|dynalite|classic-level/.test(path))).toEqual([])
})
