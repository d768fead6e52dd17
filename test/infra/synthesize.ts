import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join, parse } from 'node:path'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { bundleAsSst } from './bundle.ts'

const root = fileURLToPath(new URL('../..', import.meta.url))
const platform = join(root, '.sst/platform')
const ACCOUNT = '123456789012'

/** What AWS would add to the inputs of a resource. */
const OUTPUTS = {
  'aws:dynamodb/table:Table': (arn) => ({ streamArn: `${arn}/stream/1` }),
  'aws:apigatewayv2/api:Api': (arn) => ({ apiEndpoint: 'https://api.invalid', executionArn: `${arn}/execute` }),
  'aws:lambda/function:Function': (arn) => ({ invokeArn: `${arn}/invoke` }),
  'aws:apigatewayv2/domainName:DomainName': (_arn, inputs) => ({
    domainNameConfiguration: { ...inputs.domainNameConfiguration, targetDomainName: 'd-1.invalid', hostedZoneId: 'Z1' },
  }),
  'aws:acm/certificate:Certificate': () => ({
    domainValidationOptions: [{ resourceRecordName: '_proof', resourceRecordType: 'CNAME', resourceRecordValue: 'v' }],
  }),
  'aws:acm/certificateValidation:CertificateValidation': (_arn, { certificateArn }) => ({ certificateArn }),
  'random:index/randomBytes:RandomBytes': () => ({ base64: Buffer.alloc(32).toString('base64') }),
}

const LOOKUPS = {
  getRegion: () => ({ region: 'us-east-1', name: 'us-east-1' }),
  getPartition: () => ({ partition: 'aws' }),
  getCallerIdentity: () => ({ accountId: ACCOUNT }),
  getPolicyDocument: (inputs) => ({ ...inputs, json: JSON.stringify({ Statement: inputs.statements }) }),
}

/** Pulumi wraps what derives from a secret. */
function unwrapped(value) {
  if (Array.isArray(value)) return value.map(unwrapped)
  if (value === null || typeof value !== 'object') return value
  if ('4dabf18193072939515e22adb298388d' in value && 'value' in value) return unwrapped(value.value)
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, unwrapped(inner)]))
}

/** Stands in for the `sst` process, which the components ask to build their functions. */
async function standInForSst(work: string, builds: object[]) {
  const methods = {
    'Provider.Aws.Bootstrap': () => ({ asset: 'assets', state: 'state', assetEcrUrl: 'ecr', assetEcrRegistryId: '1' }),
    'Provider.Aws.Appsync': () => ({ http: 'http.invalid', realtime: 'realtime.invalid' }),
    'Runtime.AddTarget': () => ({}),
    async 'Runtime.Build'(request) {
      const { ext } = parse(request.handler)
      const out = join(work, request.functionID)
      const metafile = await bundleAsSst(request, out)
      const [output] = Object.values(metafile.outputs)
      builds.push({
        ...request,
        out,
        exported: output.exports.includes(ext.slice(1)),
        inputs: Object.keys(output.inputs),
      })
      return { out, handler: `bundle${ext}`, errors: [], sourcemaps: [] }
    },
  }
  const server = createServer(async (request, response) => {
    const { method, params } = await json(request)
    const answer = async () => ({ result: await methods[method](params[0]) })
    response.end(JSON.stringify(await answer().catch((error) => ({ error: `${method}: ${error}` }))))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server
}

interface Options {
  /** As under `sst dev`. */
  dev?: boolean
  /** What the stage's .env file would hold. */
  settings?: Record<string, string>
  /** What the account already has, by id. */
  existing?: Record<string, object>
  /** A folder in which to leave the bundles. */
  keepIn?: string
}

/** Runs sst.config.ts on SST's real components, with Pulumi's mocks for AWS. Once for each test file. */
export async function synthesize(stage: string, { dev = false, settings, existing = {}, keepIn }: Options = {}) {
  const fromPlatform = createRequire(join(platform, 'package.json'))
  const pulumi = fromPlatform('@pulumi/pulumi')
  const work = keepIn ?? mkdtempSync(join(tmpdir(), 'berth-infra-'))
  const resources = []
  const builds = []
  const sst = await standInForSst(work, builds)
  for (const name of Object.keys(process.env)) if (name.startsWith('BERTH_AWS_')) delete process.env[name]
  Object.assign(process.env, {
    ...settings,
    SST_SERVER: `http://127.0.0.1:${sst.address().port}`,
    SST_SECRET_TokenKey: 'the token key, which must be this long',
    SST_SECRET_AdminPassword: 'the admin password',
  })
  const mocks = {
    newResource({ type, name, inputs, id }) {
      const arn = `arn:aws:${type.split(/[:/]/)[1]}:us-east-1:${ACCOUNT}:${name}`
      resources.push({ type, name, arn, inputs: unwrapped(inputs) })
      return { id: `${name}-id`, state: { name, arn, ...inputs, ...OUTPUTS[type]?.(arn, inputs), ...existing[id] } }
    },
    call: ({ token, inputs }) => LOOKUPS[token.split(':').at(-1)](inputs),
  }
  try {
    await pulumi.runtime.setMocks(mocks, 'berth', stage, false)
    Object.assign(globalThis, { $config: (config) => config })
    const { default: config } = await import('../../sst.config.ts')
    const app = config.app({ stage })
    Object.assign(globalThis, {
      $app: { ...app, stage, providers: { aws: {} } },
      $dev: dev,
      $cli: { command: dev ? 'dev' : 'deploy', paths: { root, work, platform, home: work }, state: { version: {} } },
    })
    Object.assign(globalThis, await import(join(platform, 'src/shim/run.js')), {
      aws: fromPlatform('@pulumi/aws'),
      sst: await import(join(platform, 'src/components/index.ts')),
    })
    const { run } = await import(join(platform, 'src/auto/run.ts'))
    const locked: string[] = []
    let outputs: Record<string, string>
    await pulumi.runtime.runInPulumiStack(() =>
      run(async () => {
        pulumi.runtime.registerStackTransformation(({ name, opts }) => void (opts.protect && locked.push(name)))
        const printed = await config.run()
        pulumi.output(printed).apply((values) => {
          outputs = values
        })
        return printed
      }),
    )
    await fromPlatform('@pulumi/pulumi/runtime/settings').waitForRPCs()
    const all = (type: string) =>
      resources.filter((resource) => resource.type.endsWith(`:${type}`) && resource.type.startsWith('aws:'))
    return { app, builds, all, outputs, locked }
  } finally {
    sst.closeAllConnections()
    sst.close()
    if (!keepIn) rmSync(work, { recursive: true, force: true })
  }
}
