import { expect, test } from 'vitest'
import { createServer } from '../../support/server.ts'

test('the commands map hosts, and show segments and candidates', async () => {
  const server = await createServer()
  const create = async (kind: string, fields: object) =>
    (await server.client.connection.request('POST', `/network/v2.0/${kind}s`, { body: { [kind]: fields } }))[kind].id
  const text = async (...args: string[]) => (await server.berth(...args)).stdout
  const json = async (...args: string[]) => JSON.parse(await text(...args, '--json'))

  const network_id = await create('network', {
    name: 'campus',
    'provider:network_type': 'flat',
    'provider:physical_network': 'rack0',
  })
  const segment_id = await create('segment', {
    network_id,
    name: 'one',
    network_type: 'flat',
    physical_network: 'rack1',
  })
  await create('subnet', { network_id, segment_id, ip_version: 4, cidr: '10.1.0.0/24' })
  await create('port', { network_id, name: 'web' })

  expect(await text('host', 'report', 'h1', '--bridge-mappings', 'rack1:br-ex')).toMatch(
    /h1 +rack1:br-ex .* enabled, alive/,
  )
  await server.client.hosts.report('h2', { bridge_mappings: { rack0: 'br0' } })
  expect(await json('host', 'list', '--segment', segment_id)).toMatchObject([{ name: 'h1' }])
  expect(await text('segments')).toMatch(/one +flat +rack1 .* h1 +253 of 253/)
  expect(await json('segments', '--host', 'h1')).toMatchObject([{ id: segment_id }])
  expect(await text('candidates', 'campus')).toMatch(/253 of 253 +-\n\nHosts: h1\n/)
  expect((await json('candidates', '--port', 'web')).hosts).toEqual(['h1'])

  expect((await json('host', 'disable', 'h1')).enabled).toBe(false)
  expect(await text('candidates', 'campus')).toMatch(/^No enabled host/)
  expect(await text('host', 'delete', 'h1')).toBe('Deleted host h1.\n')
  expect(await server.berth('host', 'show', 'h1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Host h1'),
  })
  expect(await server.berth('host', 'report', 'h1', '--bridge-mappings', 'rack1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('PHYSICAL_NETWORK:BRIDGE'),
  })
})
