import { expect, test } from 'vitest'
import { createServer } from '../../support/server.ts'

test('64 clients racing over HTTP get exactly the 1,021 addresses of a /22, with no 5xx and no early "full"', async () => {
  const { url, password } = await createServer()
  const post = (path, body, headers = {}) =>
    fetch(url + path, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', ...headers },
      body: JSON.stringify(body),
    })
  const domain = { name: 'Default' }
  const identity = { methods: ['password'], password: { user: { name: 'admin', domain, password } } }
  const login = await post('/identity/v3/auth/tokens', {
    auth: { identity, scope: { project: { name: 'admin', domain } } },
  })
  const headers = { 'X-Auth-Token': login.headers.get('X-Subject-Token') }
  const create = (kind, fields) => post(`/network/v2.0/${kind}s`, { [kind]: fields }, headers)
  const { network } = await (await create('network', {})).json()
  await create('subnet', { network_id: network.id, ip_version: 4, cidr: '10.0.0.0/22' })

  const got: string[] = []
  async function client() {
    for (;;) {
      const answer = await create('port', { network_id: network.id })
      const body = await answer.json()
      if (answer.status === 201) got.push(body.port.fixed_ips[0].ip_address)
      else {
        const usage = await (
          await fetch(`${url}/network/v2.0/network-ip-availabilities/${network.id}`, { headers })
        ).json()
        return [answer.status, body.NeutronError.type, usage.network_ip_availability.used_ips]
      }
    }
  }
  const endings = await Promise.all(Array.from({ length: 64 }, client))
  expect(endings).toEqual(Array(64).fill([409, 'IpAddressGenerationFailure', 1021]))
  expect([got.length, new Set(got).size]).toEqual([1021, 1021])
})
