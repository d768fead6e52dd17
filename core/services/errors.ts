import { defineErrors } from '../platform/errors.ts'

/** Every refusal of the network services, besides those in core/platform/errors.ts and those of networks and ports. */
export const serviceError = defineErrors({
  unknown_service: 'invalid',
  service_disabled: 'conflict',
  service_in_use: 'conflict',
  wrong_service: 'forbidden',
  project_has_vnics: 'conflict',
  no_service_network: 'conflict',
  service_subnet_overlaps: 'conflict',
  vpn_endpoint_taken: 'conflict',
  vnic_mac_taken: 'conflict',
  vnic_in_use: 'conflict',
  vnic_unplugged: 'conflict',
  port_in_use: 'conflict',
  network_used_twice: 'conflict',
  instance_exists: 'conflict',
  floating_ip_in_use: 'conflict',
  no_floating_pool: 'conflict',
  record_exists: 'conflict',
})
