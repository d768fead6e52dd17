import type * as wire from '../../../contract/native/bound-ports.ts'
import { statusOf } from '../../../contract/neutron/bindings.ts'
import type { BoundPort } from '../../../core/hosts/topics/bound-ports.ts'
import { remoteBlock } from '../../../core/security/model.ts'
import { protocolNumber } from '../../../core/security/rules/protocols.ts'
import type { GroupWithRules } from '../../../core/security/topics.ts'

export function renderBoundPort({ port, binding, network, segment }: BoundPort): wire.BoundPort {
  const sources = [...port.fixedIps.map(({ address }) => ({ mac: port.mac, address })), ...port.addressPairs]
  return {
    id: port.id,
    tap: `tap${port.id.slice(0, 11)}`,
    mac_address: port.mac,
    allowed: port.portSecurity ? sources.map(({ mac, address }) => ({ mac_address: mac, address })) : null,
    security_groups: port.portSecurity ? [...port.securityGroups] : null,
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

export function renderGroup({ group, rules }: GroupWithRules): wire.EnforcedGroup {
  return {
    id: group.id,
    stateful: group.stateful,
    rules: rules.map((rule) => ({
      direction: rule.direction,
      ip_version: rule.family,
      protocol: protocolNumber(rule.protocol),
      port_range_min: rule.portMin,
      port_range_max: rule.portMax,
      remote_ip_prefix: remoteBlock(rule),
      remote_group_id: rule.remoteGroupId,
      remote_address_group_id: rule.remoteAddressGroupId,
    })),
  }
}
