import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { createServer, run, scratchFolder } from '../support/server.ts'

const root = fileURLToPath(new URL('../..', import.meta.url))

function shellBlocks(page: string) {
  return [...readFileSync(join(root, page), 'utf8').matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block)
}

/** Runs commands beside a new server. The checkout is a stand-in, so that the developer's own .berth/ is left alone. */
async function follow(blocks: string[]) {
  const checkout = scratchFolder()
  for (const name of ['package.json', 'scripts']) symlinkSync(join(root, name), join(checkout, name))
  mkdirSync(join(checkout, '.berth'))
  const server = await createServer({ data: join(checkout, '.berth') })
  return { server, ...(await run('bash', ['-euc', blocks.join('')], { cwd: checkout })) }
}

test("the README's first commands give a deferred port an address in the rack where it lands", async () => {
  const { code, stdout, stderr } = await follow([shellBlocks('README.md')[1]])
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  expect(stdout.trim().split('\n').slice(-2)).toEqual([
    'deferred',
    expect.stringMatching(/'ip_address': '10\.2\.0\.\d+'/),
  ])
})

test('the tutorial, and then the rack guide, work as they are written', { timeout: 600_000 }, async () => {
  const { server, code, stdout, stderr } = await follow(
    ['docs/tutorial.md', 'docs/how-to/racks.md'].flatMap(shellBlocks),
  )
  expect(code, stderr).toBe(0)
  // The candidates of the deferred port, of the bound one, with the third rack, and with that rack drained.
  expect(stdout.match(/(?<=^Hosts: ).*/gm)).toEqual(['h1, h2', 'h2', 'h1, h2, h3', 'h1, h2'])
  const addresses = (await server.client.ports.list()).map(({ name, fixed_ips }) => [name, fixed_ips[0].ip_address])
  expect(Object.fromEntries(addresses)).toEqual({
    web: expect.stringMatching(/^10\.2\.0\./),
    app: expect.stringMatching(/^10\.1\.0\./),
  })
  expect((await server.client.segments.list()).map(({ name }) => name).sort()).toEqual(['rack1', 'rack2'])
})
