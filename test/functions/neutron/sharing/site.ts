import { expect } from 'vitest'
import { check } from '../../../../core/operations/check/check.ts'
import { settle } from '../../../support/worker.ts'
import { member } from '../../../support/world.ts'
import { openNeutron } from '../neutron.ts'

export const grant = (object_type: string, { id }, target_tenant: string, action = 'access_as_shared') => ({
  object_type,
  object_id: id,
  target_tenant,
  action,
})

export const ids = (list) => list.map(({ id }) => id).sort()

/** Alice has a network with a subnet. Bob and Carol have nothing. */
export async function openSite() {
  const neutron = await openNeutron()
  const network = await neutron.alice.create('network')
  const subnet = await neutron.alice.create('subnet', {
    network_id: network.id,
    ip_version: 4,
    cidr: '10.0.0.0/22',
    enable_dhcp: false,
  })
  async function expectConsistent() {
    expect(check(await neutron.world.rows())).toEqual([])
    await settle(neutron.world)
    expect(check(await neutron.world.rows())).toEqual([])
  }
  return {
    ...neutron,
    carol: neutron.as(member('carol')),
    network,
    subnet,
    on: { network_id: network.id },
    expectConsistent,
  }
}
