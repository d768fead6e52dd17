import { expect, test } from 'vitest'
import { createFloatingIp, deleteFloatingIp } from '../../../core/services/floating/floating.ts'
import { createVnic, unplugVnic } from '../../../core/services/vnics/vnics.ts'
import { openSite } from './site.ts'

test("the ports of VNICs and floating addresses go with them, and not through Neutron's API", async () => {
  const { world, api, project } = await openSite()
  const projectId = world.admin.caller.projectId
  const networkId = await (await project(projectId, 'vlan')).addNetwork()
  const { vnic, port } = await createVnic(world.admin, { networkId })
  const pool = (await api.admin.post('/network/v2.0/networks', { network: { 'router:external': true } })).body.network
  await api.admin.post('/network/v2.0/subnets', {
    subnet: { network_id: pool.id, ip_version: 4, cidr: '203.0.113.0/24' },
  })
  const floating = await createFloatingIp(world.admin, {})

  for (const [id, holder] of [
    [port.id, `VNIC ${vnic.id}`],
    [floating.id, `floating address ${floating.id}`],
  ]) {
    const path = `/network/v2.0/ports/${id}`
    const refusal = { status: 409, text: expect.stringContaining(holder) }
    expect(await api.admin.put(path, { port: { fixed_ips: [] } })).toMatchObject(refusal)
    expect(await api.admin.put(path, { port: { device_owner: '' } })).toMatchObject(refusal)
    expect(await api.admin.delete(path)).toMatchObject(refusal)
  }
  await unplugVnic(world.admin, vnic.id)
  await deleteFloatingIp(world.admin, floating.id)
  for (const id of [port.id, floating.id]) expect((await api.admin.get(`/network/v2.0/ports/${id}`)).status).toBe(404)
})
