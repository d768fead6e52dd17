import type { HostView, TunnelPeer } from '../../../contract/native/hosts.ts'
import type { SegmentView } from '../../../contract/native/segment.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import type { HostView as Host } from '../../../core/hosts/heartbeats.ts'
import type { Segment } from '../../../core/network/model.ts'

export function renderHost(host: Host): DeepReadonly<HostView> {
  const { storage } = host
  return {
    id: host.id,
    name: host.name,
    description: host.description,
    bridge_mappings: host.bridgeMappings,
    tunnel_types: host.tunnelTypes,
    tunnel_ip: host.tunnelIp,
    dhcp: host.dhcp,
    availability_zone: host.zone,
    vif_type: host.vifType,
    vnic_types: host.vnicTypes,
    active_when: host.activeWhen,
    storage: storage
      ? { total_gb: storage.total, free_gb: storage.free, volumes: storage.volumes, snapshots: storage.snapshots }
      : null,
    enabled: host.enabled,
    alive: host.alive,
    silent: host.silent,
    problems: host.problems.map(({ unit, reason, beganAt }) => ({
      unit,
      reason,
      since: new Date(beganAt).toISOString(),
    })),
    reported_at: new Date(host.reportedAt).toISOString(),
    created_at: new Date(host.createdAt).toISOString(),
    updated_at: new Date(host.updatedAt).toISOString(),
  }
}

export function renderPeer({
  name,
  tunnelIp,
  tunnelTypes,
}: Pick<Host, 'name' | 'tunnelIp' | 'tunnelTypes'>): DeepReadonly<TunnelPeer> {
  return { name, tunnel_ip: tunnelIp ?? '', tunnel_types: tunnelTypes }
}

export function renderSegment(segment: Segment): SegmentView {
  return {
    id: segment.id,
    network_id: segment.networkId,
    name: segment.name,
    network_type: segment.type,
    physical_network: segment.physicalNetwork,
    segmentation_id: segment.segmentationId,
  }
}
