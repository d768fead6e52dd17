import type * as wire from '../../../contract/native/bound-ports.ts'
import { statusOf } from '../../../contract/neutron/bindings.ts'
import type { BoundPort } from '../../../core/hosts/topics/bound-ports.ts'

export function renderBoundPort({ port, binding, network, segment }: BoundPort): wire.BoundPort {
  const sources = [...port.fixedIps.map(({ address }) => ({ mac: port.mac, address })), ...port.addressPairs]
  return {
    id: port.id,
    tap: `tap${port.id.slice(0, 11)}`,
    mac_address: port.mac,
    allowed: sources.map(({ mac, address }) => ({ mac_address: mac, address })),
    security_groups: null,
    admin_state_up: port.adminStateUp && network.adminStateUp,
    segment: {
      id: segment.id,
      network_type: segment.type,
      physical_network: segment.physicalNetwork,
      segmentation_id: segment.segmentationId,
      mtu: network.mtu,
    },
    status: statusOf(binding),
    reason: binding.downReason,
  }
}
