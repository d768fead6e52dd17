import { gunzipSync } from 'node:zlib'
import { Hono } from 'hono'
import { html } from 'hono/html'
import assets from '#console-assets'
import { outsideKeystone } from '../../core/identity/outside/keystone.ts'
import { type AppEnv, publicUrl } from '../http/env.ts'

/** Nothing inline, nothing from elsewhere, and no string may become markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ')

const TYPES = { js: 'text/javascript; charset=utf-8', css: 'text/css; charset=utf-8', svg: 'image/svg+xml' }

/** The console's files. They need no token: all that the console shows, it asks the public APIs for. */
export const consoleApp = new Hono<AppEnv>()
  .use((c, next) => {
    c.header('Content-Security-Policy', POLICY)
    c.header('Referrer-Policy', 'no-referrer')
    c.header('Cross-Origin-Opener-Policy', 'same-origin')
    return next()
  })
  .get('/', async (c) => {
    // Behind a proxy the deployment's root may have a path.
    const folder = new URL(`${publicUrl(c)}/console/`).pathname
    const keystone = (await outsideKeystone(c.get('ctx'))) ? 'outside' : 'own'
    c.header('Cache-Control', 'no-cache')
    return c.html(html`<!doctype html>
<html lang="en" data-keystone="${keystone}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Berth</title>
<link rel="icon" href="${folder}${assets.svg.name}">
<link rel="stylesheet" href="${folder}${assets.css.name}">
<script type="module" src="${folder}${assets.js.name}"></script>
<body><noscript>Berth's console needs JavaScript.</noscript></body>
</html>
`)
  })

for (const kind of ['js', 'css', 'svg'] as const) {
  consoleApp.get(`/${assets[kind].name}`, (c) => {
    const gzipped = Buffer.from(assets[kind].gzipped, 'base64')
    const takesGzip = /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/.test(c.req.header('Accept-Encoding') ?? '')
    return c.body(takesGzip ? gzipped : gunzipSync(gzipped), 200, {
      'Content-Type': TYPES[kind],
      'Cache-Control': 'public, max-age=31536000, immutable',
      Vary: 'Accept-Encoding',
      ...(takesGzip && { 'Content-Encoding': 'gzip' }),
    })
  })
}
