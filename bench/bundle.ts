import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { build } from 'esbuild'
import { lean } from '../infra/bundling.ts'
import { type Figure, rounded } from './figure.ts'
import { median } from './timing.ts'

const OUTFILE = '.cache/api.mjs'

/** The API function, bundled with the options that SST gives esbuild, the AWS SDK included. */
export async function bundle(): Promise<Figure[]> {
  await build({
    entryPoints: ['functions/api.ts'],
    outfile: OUTFILE,
    bundle: true,
    minify: true,
    ...lean,
    platform: 'node',
    format: 'esm',
    mainFields: ['module', 'main'],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  })
  const env = {
    BERTH_TABLE: 'berth',
    BERTH_TOKEN_KEY: 'k'.repeat(32),
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_ACCESS_KEY_ID: 'local',
    AWS_SECRET_ACCESS_KEY: 'local',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  }
  const script = `const start = performance.now(); await import('./${OUTFILE}'); console.log(performance.now() - start)`
  const once = (): number => Number(execFileSync(process.execPath, ['--input-type=module', '-e', script], { env }))
  const [kilobytes, time] = [statSync(OUTFILE).size / 1000, median(Array.from({ length: 15 }, once))]
  return [
    { name: 'API bundle, minified', measured: `${rounded(kilobytes)} KB` },
    { name: 'Importing it in a new process', measured: `${rounded(time)} ms`, target: 'under 150 ms', met: time < 150 },
  ]
}
