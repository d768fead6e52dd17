import { expect, test } from 'vitest'
import { deleteHost } from '../../../core/hosts/reports.ts'
import { deleteNetwork } from '../../../core/network/networks.ts'
import { openApi } from '../../support/api.ts'
import { losePort } from '../../support/lost-port.ts'
import { openSite, type Site } from './site.ts'

const ROOT = '/services/v1/flat_dhcp'

/**
 * An admin's request, with `rival` run between a commit of it and the next step. `picks` is given each item that is
 * written, and answers what the rival is to work on, or nothing to wait on.
 */
async function overtaken({ world }: Site, [method, path, body]: [string, string, object], picks, rival) {
  const { table, ...rest } = world.instance()
  let raced = false
  async function send(command) {
    const answer = await table.client.send(command)
    const items = (command.input.TransactItems ?? []).flatMap(({ Put }) => (Put?.Item.d ? Put.Item : []))
    const subject = !raced && items.map(({ pk, d }) => picks(pk.S.split('#')[0], JSON.parse(d.S))).find(Boolean)
    if (subject) await rival(world.admin, subject)
    raced ||= Boolean(subject)
    return answer
  }
  const { admin } = openApi(world, { ...rest, table: { ...table, client: { send } } })
  const answer = await admin.request(method, path, body, { 'Idempotency-Key': 'k' })
  expect([raced, answer.status], answer.text).toEqual([true, method === 'POST' && !path.startsWith('/v1') ? 201 : 200])
  return answer.body
}

const idOf = (wanted: string) => (kind, data) => kind === wanted && data.id

async function start() {
  const site = await openSite()
  const own = await site.project('aa', 'flat_dhcp')
  await site.admin.of('flat_dhcp').floatingPools.create({ cidr: '203.0.113.0/29', physical_network: 'public' })
  return { site, own, network_id: await own.addNetwork() }
}

test('a floating address is answered as it was written, though it is released at once', async () => {
  const { site, own, network_id } = await start()
  const [first, second] = [await own.vnics.create({ network_id }), await own.vnics.create({ network_id })]
  const { id } = await own.floatingIps.create({})
  for (const [method, path, vnic, more] of [
    ['PUT', `${ROOT}/floating_ips/${id}`, first, {}],
    ['POST', `${ROOT}/floating_ips`, second, { project_id: 'aa' }],
  ] as const) {
    const body = { floating_ip: { vnic_id: vnic.id, ...more } }
    const { floating_ip } = await overtaken(site, [method, path, body], idOf('floating_ip'), losePort)
    expect(floating_ip).toMatchObject({ address: expect.stringMatching(/^203/), fixed_address: vnic.addresses[0] })
  }
})

test('a floating address whose port is gone is refused before anything is written', async () => {
  const { site, own, network_id } = await start()
  const [vnic, { id }] = [await own.vnics.create({ network_id }), await own.floatingIps.create({})]
  await losePort(site.world.admin, id)
  const before = await site.world.rows()
  await expect(own.floatingIps.update(id, { vnic_id: vnic.id })).rejects.toMatchObject({ status: 404 })
  expect(await site.world.rows()).toEqual(before)
})

test('a VNIC is answered with the port that it was given, though that is deleted at once', async () => {
  const { site, own, network_id } = await start()
  const blank = async () => (await own.vnics.create({})).id
  const placed = (await own.vnics.create({ network_id })).id
  for (const request of [
    ['POST', `${ROOT}/vnics`, { vnic: { project_id: 'aa', network_id } }],
    ['PUT', `${ROOT}/vnics/${await blank()}/plug`, { plug: { network_id } }],
    ['POST', '/v1/vnics/bind', { vnic_ids: [await blank()] }],
    ['POST', '/v1/hosts/h1/plumbing/setup', { vnic_ids: [placed] }],
  ] as [string, string, object][]) {
    const { vnic, vnics } = await overtaken(site, request, idOf('port'), losePort)
    expect(vnic ?? vnics[0], request[1]).toMatchObject({ network_id, addresses: [expect.any(String)] })
  }
})

test('a network or a pool is answered as it was built, though it is deleted at once', async () => {
  const site = await openSite()
  const finished = (kind, data) => kind === 'receipt' && typeof data.result === 'string' && data.result
  for (const noun of ['network', 'floating_pool']) {
    const fields = { cidr: '10.1.0.0/24', vlan: 7 }
    const body = await overtaken(site, ['POST', `${ROOT}/${noun}s`, { [noun]: fields }], finished, deleteNetwork)
    expect(body[noun]).toMatchObject({ ...fields, gateway: '10.1.0.1' })
  }
})

test("the example plug-in's wire is too", async () => {
  const site = await openSite()
  await site.project('aa', 'l2_only')
  const networkOf = (kind, data) => kind === 'service_record' && data.networkId
  const body = { wire: { name: 'w', project_id: 'aa' } }
  const { wire } = await overtaken(site, ['POST', '/services/v1/l2_only/wires', body], networkOf, deleteNetwork)
  expect(wire).toMatchObject({ name: 'w', network_id: expect.any(String) })
})

test('a host or an agent is answered as it was changed, though the host is deleted at once', async () => {
  const site = await openSite()
  const { id } = (await site.api.admin.get('/v1/hosts/h2')).body.host
  const named = (kind, data) => kind === 'host' && data.name
  const disable = { host: { enabled: false } }
  expect(await overtaken(site, ['PATCH', '/v1/hosts/h1', disable], named, deleteHost)).toMatchObject(disable)
  const down = { agent: { admin_state_up: false } }
  expect(await overtaken(site, ['PUT', `/network/v2.0/agents/${id}`, down], named, deleteHost)).toMatchObject(down)
})
