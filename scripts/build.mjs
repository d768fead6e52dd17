// Bundles the command and the package's exports into dist/. Dependencies stay in node_modules.
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import buildConsole from './build-console.mjs'
import { isOlderThan, replace, root } from './outputs.mjs'

export const command = join(root, 'dist', 'berth.js')

export function isStale() {
  return isOlderThan(command, ['agent', 'cli', 'client', 'contract', 'core', 'functions', 'local', 'openstack'])
}

export async function build() {
  const [esbuild] = await Promise.all([import('esbuild'), buildConsole()])
  const { outputFiles } = await esbuild.build({
    absWorkingDir: root,
    entryPoints: { berth: 'cli/main.ts', index: 'client/index.ts', plugin: 'client/plugin.ts' },
    outdir: 'dist',
    bundle: true,
    splitting: true,
    packages: 'external',
    external: ['#console-assets'],
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    write: false,
    logLevel: 'error',
  })
  // The command comes last, since it may be run as soon as it is there.
  for (const file of outputFiles.toSorted((a, b) => Number(a.path === command) - Number(b.path === command))) {
    replace(file.path, file.contents, file.path === command ? 0o755 : 0o644)
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await build()
