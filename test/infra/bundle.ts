import { createCipheriv } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const root = fileURLToPath(new URL('../..', import.meta.url))

/** SST gives an ES module the three names that CommonJS code expects. */
const BANNER = `import { createRequire as bannerRequire } from 'node:module';
const require = bannerRequire(import.meta.url), __filename = import.meta.filename, __dirname = import.meta.dirname;`

/** Does what the `sst` program does with a component's request to build a function: a bundle, and its links encrypted. */
export async function bundleAsSst({ handler, properties, links, encryptionKey }, out: string) {
  const { dir, name } = parse(handler)
  const { metafile } = await build({
    entryPoints: [join(root, dir, `${name}.ts`)],
    outfile: join(out, 'bundle.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'esnext',
    mainFields: ['module', 'main'],
    keepNames: true,
    minify: properties.minify,
    banner: { js: BANNER },
    metafile: true,
    ...properties.esbuild,
  })
  const cipher = createCipheriv('aes-256-gcm', Buffer.from(encryptionKey, 'base64'), Buffer.alloc(12))
  const sealed = [cipher.update(JSON.stringify(links ?? {})), cipher.final(), cipher.getAuthTag()]
  writeFileSync(join(out, 'resource.enc'), Buffer.concat(sealed))
  return metafile
}
