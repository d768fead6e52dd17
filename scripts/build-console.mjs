// Packs the console's files into one module, `#console-assets`, so that any bundler carries them into a Lambda.
import { createHash } from 'node:crypto'
import { extname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { isOlderThan, replace, root } from './outputs.mjs'

const output = join(root, 'dist', 'console-assets.js')

/** Does nothing if the module is up to date. It is also vitest's global setup. */
export default async function buildConsole() {
  if (!isOlderThan(output, ['functions/console/ui', 'client', 'contract', 'core/ip', 'openstack'])) return
  const esbuild = await import('esbuild')
  const { outputFiles } = await esbuild.build({
    absWorkingDir: join(root, 'functions/console/ui'),
    entryPoints: ['main.tsx', 'styles/main.css', 'icon.svg'],
    outdir: 'assets',
    loader: { '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    write: false,
    logLevel: 'error',
  })
  const assets = outputFiles.map(({ path, contents }) => {
    const name = createHash('sha256').update(contents).digest('hex').slice(0, 16) + extname(path)
    return [extname(path).slice(1), { name, gzipped: gzipSync(contents, { level: 9 }).toString('base64') }]
  })
  replace(output, `export default ${JSON.stringify(Object.fromEntries(assets))}\n`)
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildConsole()
