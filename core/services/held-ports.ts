import type { PortHolderType } from '../network/ports/held.ts'
import { FLOATING_OWNER } from './floating/floating.ts'
import { floatingIps, vnics } from './model.ts'
import { getReferenced } from './references.ts'
import { VNIC_OWNER } from './vnics/plugging.ts'

export const vnicPorts: PortHolderType = {
  deviceOwner: VNIC_OWNER,
  async find(ctx, port) {
    const vnic = await vnics.find(ctx, 'port', port.id)
    return vnic && { name: `VNIC ${vnic.data.id}`, remedy: 'Unplug the VNIC first.', needs: () => true }
  },
}

export const floatingPorts: PortHolderType = {
  deviceOwner: FLOATING_OWNER,
  async find(ctx, { id }) {
    if (!(await getReferenced(ctx, floatingIps, id))) return undefined
    const remedy = 'Release the floating address, and the port goes with it.'
    return { name: `floating address ${id}`, remedy, needs: ({ address }) => !address.includes(':') }
  },
}
