import { isDeepStrictEqual } from 'node:util'
import { expect, test } from 'vitest'
import { ports } from '../../../core/network/model.ts'
import { encodeKey } from '../../../core/platform/store/item.ts'
import { deleteFloatingIp } from '../../../core/services/floating/floating.ts'
import { deleteVnic } from '../../../core/services/vnics/vnics.ts'
import { ADMIN, type World } from '../../support/world.ts'
import { openSite } from './site.ts'

/** A request whose plain reads do not find a port yet, as while the transaction that made it is being applied. */
function beforePortShows(world: World, portId: string) {
  const { table, ...rest } = world.instance()
  const hidden = encodeKey(ports.key(portId))
  const send = async (command) => (isDeepStrictEqual(command.input.Key, hidden) ? {} : table.client.send(command))
  return world.as(ADMIN, { ...rest, table: { ...table, client: { send } } })
}

test('a VNIC that is deleted as it is made takes its port with it', async () => {
  const { world, project } = await openSite()
  const own = await project('aa', 'flat_dhcp')
  const { id, port_id } = await own.vnics.create({ network_id: await own.addNetwork() })
  await deleteVnic(beforePortShows(world, port_id), id)
  expect(await ports.get(world.admin, port_id)).toBeUndefined()
})

test('a floating address that is released as it is made takes its port with it', async () => {
  const { world, project, admin } = await openSite()
  const own = await project('aa', 'flat_dhcp')
  await admin.of('flat_dhcp').floatingPools.create({ cidr: '203.0.113.0/29', physical_network: 'public' })
  const { id } = await own.floatingIps.create({})
  await deleteFloatingIp(beforePortShows(world, id), id)
  expect(await ports.get(world.admin, id)).toBeUndefined()
})
