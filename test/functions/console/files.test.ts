import { gunzipSync } from 'node:zlib'
import { handle } from 'hono/aws-lambda'
import { expect, test } from 'vitest'
import { createApp } from '../../../functions/app.ts'
import { count, percent } from '../../../functions/console/ui/format.ts'
import { openApi, TOKEN_KEY } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'

const linksIn = (html: string) => [...html.matchAll(/(?:href|src)="([^"]+)"/g)].map(([, link]) => link)

test('the page needs no token, forbids all that is not its own, and links to files that last', async () => {
  const api = openApi(await createWorld())
  const page = await api.anonymous.get('/console')
  expect(page.headers.get('Content-Security-Policy')).toMatch(/^default-src 'none'; script-src 'self';/)
  expect(page.headers.get('Cache-Control')).toBe('no-cache')
  expect((await api.anonymous.get('/console/')).text).toBe(page.text)

  expect(linksIn(page.text)).toHaveLength(3)
  for (const link of linksIn(page.text)) {
    const plain = await api.anonymous.get(link, { 'Accept-Encoding': 'gzip;q=0' })
    const packed = await api.fetch(link, { headers: { 'Accept-Encoding': 'br, gzip' } })
    expect(packed.headers.get('Content-Encoding')).toBe('gzip')
    expect(packed.headers.get('Cache-Control')).toContain('immutable')
    expect(gunzipSync(await packed.arrayBuffer()).toString()).toBe(plain.text)
  }
  expect((await api.anonymous.get('/console/0123.js')).status).toBe(404)
})

test('Lambda passes a packed file on as base64', async () => {
  const api = openApi(await createWorld())
  const [rawPath] = linksIn((await api.anonymous.get('/console')).text)
  const requestContext = { domainName: 'api.example.com', http: { method: 'GET' } }
  const event = { version: '2.0', rawPath, rawQueryString: '', headers: { 'accept-encoding': 'gzip' }, requestContext }
  const answer = await handle(api.app)(event)
  expect(answer.isBase64Encoded).toBe(true)
  expect(gunzipSync(Buffer.from(answer.body, 'base64')).toString()).toMatch(/^<svg /)
})

test('behind a proxy its links keep the path of the public URL', async () => {
  const { runtime } = await createWorld()
  const app = createApp(runtime, { tokenKey: TOKEN_KEY, publicUrl: 'https://example.com/ipam' })
  expect(linksIn(await (await app.request('/console')).text())).toEqual(
    Array(3).fill(expect.stringMatching(/^\/ipam\/console\/\w+\.\w+$/)),
  )
})

test('figures are exact, and nothing is rounded to empty or to full', () => {
  expect(count(2n ** 64n - 1n)).toBe('18,446,744,073,709,551,615')
  const shares = [percent(0, 0), percent(0, 9), percent(1, 2n ** 64n), percent(999, 1000), percent(9, 9)]
  expect(shares).toEqual(['0%', '0%', '<1%', '99%', '100%'])
})
