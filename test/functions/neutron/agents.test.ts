import { expect, test } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import { dhcpHost, host, PROJECT, racks, routed, servers } from '../../core/hosts/site.ts'
import { openApi } from '../../support/api.ts'
import { createWorld, member } from '../../support/world.ts'

const V2 = '/network/v2.0'

async function open() {
  const world = await createWorld()
  const api = openApi(world)
  await dhcpHost(world, 'h1', ['rack1'], { tunnelTypes: ['vxlan'], tunnelIp: '192.0.2.1' })
  const agents = async (query = '') => (await api.admin.get(`${V2}/agents?${query}`)).body.agents
  const [dhcp, l2] = await agents('sort_key=agent_type&sort_dir=asc')
  return { world, api, agents, dhcp, l2 }
}

const errorOf = ({ status, body }) => [status, body.NeutronError.type]

test('a host appears as an L2 agent and a DHCP agent', async () => {
  const { world, api, agents, dhcp, l2 } = await open()
  expect(dhcp).toMatchObject({ agent_type: 'DHCP agent', host: 'h1', alive: true, availability_zone: 'nova' })
  expect(dhcp.heartbeat_timestamp).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/)
  expect(l2.configurations).toEqual({
    bridge_mappings: { rack1: 'br-rack1' },
    tunnel_types: ['vxlan'],
    tunneling_ip: '192.0.2.1',
  })
  for (const agent of [dhcp, l2]) expect((await api.admin.get(`${V2}/agents/${agent.id}`)).body).toEqual({ agent })

  for (const _report of [1, 2, 3]) {
    world.advance(20_000)
    await reportHost(world.admin, 'h2')
  }
  world.advance(16_000)
  await host(world, 'h2', ['rack1'])
  expect([await agents('alive=true'), await agents('host=h2')]).toMatchObject([[{ host: 'h2' }], [{ host: 'h2' }]])
})

test('a member sees no agent, and schedules none', async () => {
  const { world, api, dhcp } = await open()
  const network = await routed(world, 1)
  const user = api.as(member(PROJECT))
  expect((await user.get(`${V2}/agents`)).body).toEqual({ agents: [] })
  expect((await user.put(`${V2}/agents/${dhcp.id}`, { agent: { admin_state_up: false } })).status).toBe(404)
  expect((await user.get(`${V2}/networks/${network.id}/dhcp-agents`)).status).toBe(403)
  expect((await user.delete(`${V2}/agents/${dhcp.id}/dhcp-networks/${network.id}`)).status).toBe(403)
})

test('an agent is neither created nor reconfigured here', async () => {
  const { api, l2 } = await open()
  expect((await api.admin.post(`${V2}/agents`, { agent: {} })).status).toBe(400)
  expect((await api.admin.put(`${V2}/agents/${l2.id}`, { agent: { configurations: {} } })).status).toBe(400)
  expect(errorOf(await api.admin.delete(`${V2}/agents/nothing`))).toEqual([404, 'AgentNotFound'])
})

test('disabling the DHCP agent moves its servers; disabling the L2 agent drains the host', async () => {
  const { world, api, dhcp, l2 } = await open()
  const network = await routed(world, 1)
  await dhcpHost(world, 'h2', ['rack1'])
  const change = { agent: { admin_state_up: false, description: 'noisy' } }
  const enabled = async () => (await api.admin.get('/v1/hosts/h1')).body.host.enabled
  expect((await api.admin.put(`${V2}/agents/${dhcp.id}`, change)).body).toMatchObject(change)
  expect([await servers(world, network.id), await enabled()]).toEqual([['h2'], true])
  await api.admin.put(`${V2}/agents/${l2.id}`, change)
  expect(await enabled()).toBe(false)
})

test.each([
  ['dhcp', 'l2'],
  ['l2', 'dhcp'],
])('the host goes with its last agent: %s, then %s', async (first, second) => {
  const site = await open()
  expect((await site.api.admin.delete(`${V2}/agents/${site[first].id}`)).status).toBe(204)
  expect(await site.agents()).toMatchObject([{ id: site[second].id }])
  expect((await site.api.admin.delete(`${V2}/agents/${site[second].id}`)).status).toBe(204)
  expect((await site.api.admin.get('/v1/hosts/h1')).status).toBe(404)
})

test('networks are added to a DHCP agent and removed from it', async () => {
  const { world, api, dhcp, l2 } = await open()
  const [scheduled, bare] = [await routed(world, 1), await racks(world, 1)]
  const hosted = `${V2}/agents/${dhcp.id}/dhcp-networks`
  const ids = async () => (await api.admin.get(hosted)).body.networks.map(({ id }) => id)
  expect(await ids()).toEqual([scheduled.id])
  expect((await api.admin.get(`${V2}/networks/${scheduled.id}/dhcp-agents`)).body).toEqual({ agents: [dhcp] })

  const body = { network_id: bare.id }
  expect(await api.admin.post(hosted, body)).toMatchObject({ status: 201, text: 'null' })
  expect(await ids()).toEqual([scheduled.id, bare.id].sort())
  expect(errorOf(await api.admin.post(hosted, body))).toEqual([409, 'NetworkHostedByDHCPAgent'])
  expect(errorOf(await api.admin.post(hosted, { network_id: 'nothing' }))).toEqual([404, 'NetworkNotFound'])
  expect(errorOf(await api.admin.post(`${V2}/agents/${l2.id}/dhcp-networks`, body))).toEqual([404, 'InvalidDHCPAgent'])

  for (const { id } of [scheduled, bare]) {
    expect((await api.admin.delete(`${hosted}/${id}`)).status).toBe(204)
    expect(errorOf(await api.admin.delete(`${hosted}/${id}`))).toEqual([409, 'NetworkNotHostedByDhcpAgent'])
  }
  expect(await ids()).toEqual([])
})

test("availability zones are those of the DHCP agents, and anybody's to see", async () => {
  const { world, api } = await open()
  await dhcpHost(world, 'h2', ['rack1'], { zone: 'east' })
  await host(world, 'h3', ['rack1'], { zone: 'west' })
  await api.admin.patch('/v1/hosts/h2', { host: { enabled: false } })
  const zones = async (query = '') => (await api.as(member(PROJECT)).get(`${V2}/availability_zones?${query}`)).body
  const nova = { name: 'nova', resource: 'network', state: 'available' }
  expect(await zones()).toEqual({ availability_zones: [{ ...nova, name: 'east', state: 'unavailable' }, nova] })
  expect(await zones('state=available')).toEqual({ availability_zones: [nova] })
})
