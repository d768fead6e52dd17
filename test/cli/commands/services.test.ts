import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { createServer } from '../../support/server.ts'

const example = (name: string) => fileURLToPath(new URL(`../../../examples/l2-only/${name}`, import.meta.url))

test('an operator loads a plug-in, and takes a VNIC from a new network to its configuration', async () => {
  const server = await createServer({ args: ['--plugin', example('index.mjs')] })
  await server.client.connection.request('PUT', '/v1/hosts/h1', {
    body: { host: { bridge_mappings: { physnet1: 'br0' } } },
  })
  async function text(line: string, ...more: string[]) {
    const { code, stdout, stderr } = await server.berth(...line.split(' '), ...more)
    expect([code, stderr]).toEqual([0, ''])
    return stdout
  }
  const data = async (line: string) => JSON.parse(await text(line, '--json'))

  expect(await text('services enable', example('services.conf'))).toMatch(/vlan +default.*\nl2_only +enabled/)
  expect(await text('project network-set admin l2_only')).toMatch(/in_effect +l2_only/)
  expect(await text('services call l2_only post /wires', '{"wire": {"name": "san"}}')).toContain('"name": "san"')
  await server.client.services.associate('admin', 'flat')
  expect(
    await data('services flat network-create lab --cidr 10.1.0.0/24 --cidr-v6 2001:db8::/64 --dns 10.0.0.53'),
  ).toMatchObject({
    name: 'lab',
    cidr_v6: '2001:db8::/64',
    firewall: true,
  })
  const [{ vnic_ids }] = await data('instance create --project admin')
  await text('vnic setup h1', ...vnic_ids)
  expect(await text('vnic interfaces', ...vnic_ids)).toContain('    dns-nameservers 10.0.0.53\n')
  expect(await server.berth('project', 'network-set', 'admin', '--default')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has 1 VNIC(s) under flat'),
  })
})
