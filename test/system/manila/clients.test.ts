import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { run, type Server, startServer } from '../../support/server.ts'

let server: Server

beforeAll(async () => {
  server = await startServer({ config: readFileSync(new URL('backends.ini', import.meta.url), 'utf8') })
})
afterAll(() => server.stop())

function succeeded({ code, stdout, stderr }) {
  expect(code, stderr).toBe(0)
  return stdout.trim()
}

const share = async (words: string) => succeeded(await server.openstack('share', ...words.split(' ')))

/** The older command reads no clouds.yaml. */
async function manila(words: string) {
  const env = {
    OS_AUTH_URL: `${server.url}/identity/v3`,
    OS_USERNAME: 'admin',
    OS_PASSWORD: server.password,
    OS_PROJECT_NAME: 'admin',
    OS_USER_DOMAIN_NAME: 'Default',
    OS_PROJECT_DOMAIN_NAME: 'Default',
    // It caches the ids that it has seen under the home folder.
    HOME: server.data,
  }
  return succeeded(await run('manila', words.split(' '), { env }))
}

it.concurrent('openstack share: adds a subnet under a running share', async ({ expect }) => {
  await share('network create --name office')
  await share('create NFS 1 --name docs --share-network office --availability-zone az1 --wait')
  const paths = async () => (await share('export location list docs -f value -c Path')).split('\n')
  const before = await paths()
  await share('network subnet create office')
  await expect.poll(() => share('network show office -f value -c status')).toBe('active')
  const after = await paths()
  expect(after).toEqual(expect.arrayContaining(before))
  expect(after.length).toBeGreaterThan(before.length)

  await share('resize docs 2 --wait')
  expect(await share('show docs -f value -c size')).toBe('2')
  await share('delete docs --wait')
})

it.concurrent('openstack share: with only a single_svm back end, no share network is needed', async (test) => {
  const config = `
[DEFAULT]
enabled_backends = filer
default_share_type = default
[filer]
driver = simulated
mode = single_svm
`
  const single = await startServer({ config })
  test.onTestFinished(() => single.stop())
  const status = async (...options: string[]) =>
    succeeded(await single.openstack('share', ...'create NFS 1 --wait -f value -c status'.split(' '), ...options))
  expect(await status()).toBe('available')
  succeeded(await single.openstack('share', 'network', 'create', '--name', 'bare'))
  expect(await status('--share-network', 'bare')).toBe('available')
})

it.concurrent('manila: shares, rules and snapshots', async () => {
  await manila('type-create gold true --snapshot_support true')
  await manila('share-network-create --name lab')
  await manila('create NFS 2 --name results --share-network lab --share-type gold --metadata team=optics --wait')
  await manila('access-allow results ip 2001:db8::/64 --access-level ro')
  expect(await manila('access-list results')).toMatch(/2001:db8::\/64 +\| ro +\| active/)
  await manila('snapshot-create results --name monday')
  expect(await manila('snapshot-list')).toMatch(/available +\| monday/)
  expect(await manila('list --metadata team=optics')).toMatch(/results +\| 2 +\| NFS +\| available/)
  expect(await manila('pool-list')).toContain('@legacy#')
})
