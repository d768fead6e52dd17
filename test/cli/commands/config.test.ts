import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { berth, createServer, scratchFolder } from '../../support/server.ts'
import { flatBackend, iniOf } from '../../support/shares.ts'

test('an operator starts with a file, repairs a failed server, and keeps the configuration as it is shown', async () => {
  const server = await createServer({
    config: `\ufeff${iniOf({ alpha: flatBackend({ fail_setup: 'True' }) }).replaceAll('\n', '\r\n')}`,
  })
  const manila = <T>(method: 'GET' | 'POST', path: string, body?: object) =>
    server.client.connection.request<T>(method, `/share/v2${path}`, { body })
  const { share_network } = await manila<{ share_network: { id: string } }>('POST', '/share-networks', {
    share_network: {},
  })
  await manila('POST', '/shares', { share: { share_proto: 'NFS', size: 1, share_network_id: share_network.id } })
  const id = (await manila<{ share_servers: { id: string }[] }>('GET', '/share-servers')).share_servers[0]?.id ?? ''
  expect(await server.berth('share-server', 'retry', id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('fail_setup'),
  })

  const file = join(scratchFolder(), 'berth.conf')
  writeFileSync(file, iniOf({ alpha: flatBackend({ share_backend_name: '"gold #1"' }) }))
  expect((await server.berth('config', 'apply', file, '--dry-run')).stdout).toMatch(
    /removed \[alpha\] fail_setup\n.*Nothing was applied/,
  )
  expect((await server.berth('config', 'apply', file)).stdout).toContain('was applied.')
  expect((await server.berth('share-server', 'retry', id)).stdout).toContain('is active')

  const set = await server.berth(
    'share-server',
    'set-capabilities',
    id,
    '--network-allocation-update-support',
    'False',
    '--json',
  )
  expect(JSON.parse(set.stdout)).toMatchObject([{ id, network_allocation_update_support: false }])

  const input = (await server.berth('config', 'show')).stdout
  expect((await berth(['config', 'apply', '-'], { env: server.env, input })).stdout).toContain('changes nothing')
  const refused = await berth(['config', 'apply', '-'], {
    env: server.env,
    input: input.replace('flat_multi_svm', 'flat'),
  })
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/\n {2}line \d+: \[alpha\] mode: must be/) })
}, 120_000)
