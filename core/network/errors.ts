import { defineErrors } from '../platform/errors.ts'

/** Every refusal of the network domain, besides those in core/platform/errors.ts. */
export const networkError = defineErrors({
  // Networks and segments
  network_in_use: 'conflict',
  invalid_segment: 'invalid',
  invalid_mtu: 'invalid',
  segment_in_use: 'conflict',
  segment_duplicate: 'conflict',
  vlan_in_use: 'conflict',
  tunnel_id_in_use: 'conflict',
  flat_network_in_use: 'conflict',
  no_segmentation_id: 'conflict',
  shared_in_use: 'conflict',
  // Subnets
  invalid_subnet: 'invalid',
  subnet_in_use: 'conflict',
  subnets_mixed: 'invalid',
  segment_of_other_network: 'invalid',
  segment_change_refused: 'invalid',
  segment_ambiguous: 'invalid',
  pool_affinity: 'invalid',
  pool_reversed: 'invalid',
  pool_out_of_bounds: 'invalid',
  pools_overlap: 'conflict',
  gateway_in_pool: 'conflict',
  too_many_dns_servers: 'invalid',
  too_many_host_routes: 'invalid',
  // Ports
  invalid_fixed_ip: 'invalid',
  address_not_on_network: 'invalid',
  address_not_on_subnet: 'invalid',
  address_on_slaac_subnet: 'invalid',
  addresses_on_several_segments: 'invalid',
  address_taken: 'conflict',
  addresses_exhausted: 'conflict',
  no_matching_subnet: 'conflict',
  mac_taken: 'conflict',
  port_held: 'conflict',
  port_bound: 'conflict',
  host_not_connected: 'conflict',
  host_cannot_reach_addresses: 'conflict',
  // Bindings
  port_binding_not_found: 'not_found',
  binding_exists: 'conflict',
  binding_already_active: 'conflict',
  binding_failed: 'conflict',
})
