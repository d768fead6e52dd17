import { expect, test } from 'vitest'
import { openApi } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'
import { messageOf } from './error-forms.ts'

test('half of a surrogate pair is refused in every dialect, as it would stop a Python client that lists it', async () => {
  const { admin } = openApi(await createWorld())
  const creates = (name: string) => ({
    '/identity/v3/projects': { project: { name } },
    '/network/v2.0/networks': { network: { name } },
    '/share/v2/share-networks': { share_network: { name } },
    '/services/v1/vlan/vnics': { vnic: { name } },
    '/v1/hosts/h1/credentials': { credential: { description: name } },
  })
  for (const name of ['a\ud800', '\udc00a', '\udc00\ud800']) {
    for (const [path, body] of Object.entries(creates(name))) {
      expect(messageOf(path, await admin.post(path, body))).toMatch('surrogate')
    }
  }
  for (const escaped of ['\\ud83d\\ude00', '\\\\ud800']) {
    expect((await admin.post('/network/v2.0/networks', `{"network": {"name": "${escaped}"}}`)).status).toBe(201)
  }
})

test('a refusal stays short, however much of the request it quotes', async () => {
  const { admin } = openApi(await createWorld())
  const long = '"'.repeat(2_000_000)
  const requests = [
    ['POST', '/share/v2/shares/any/action', { [long]: {} }],
    ['POST', '/share/v2/types', { share_type: { name: 'new', extra_specs: { [long]: 'x' } } }],
    ['PUT', '/v1/config', { text: `[${long.slice(0, 200_000)}]\n${'x\n'.repeat(60)}` }],
  ]
  for (const [method, path, body] of requests) {
    const answer = await admin.request(method, path, body)
    expect(answer.status).toBe(400)
    expect(answer.text.length).toBeLessThan(64 * 1024)
  }
})
