import { defineErrors } from '../platform/errors.ts'
import type { ShareNetwork } from './model.ts'

/** Every refusal of the share domain, besides those in core/platform/errors.ts. */
export const shareError = defineErrors({
  // Share types
  share_type_exists: 'conflict',
  share_type_in_use: 'invalid',
  share_type_is_public: 'conflict',
  share_type_access_exists: 'conflict',
  // Share networks and their subnets
  security_service_in_use: 'forbidden',
  security_service_attached: 'conflict',
  security_service_not_attached: 'invalid',
  invalid_share_subnet: 'invalid',
  share_subnet_exists: 'conflict',
  share_network_in_use: 'conflict',
  share_network_has_servers: 'forbidden',
  share_network_has_subnets: 'conflict',
  share_network_not_active: 'invalid',
  share_network_required: 'invalid',
  update_unsupported: 'conflict',
  unhealthy: 'invalid',
  // Servers
  share_server_in_use: 'conflict',
  share_server_busy: 'forbidden',
  nothing_to_retry: 'conflict',
  network_unusable: 'conflict',
  subnet_full: 'conflict',
  driver_failed: 'conflict',
  // Shares, snapshots and rules
  invalid_share: 'invalid',
  share_not_available: 'invalid',
  share_busy: 'forbidden',
  share_has_snapshots: 'forbidden',
  snapshots_unsupported: 'invalid',
  driver_unsupported: 'invalid',
  driver_refused: 'conflict',
  snapshot_in_use: 'forbidden',
  cannot_revert: 'conflict',
  in_recycle_bin: 'forbidden',
  already_managed: 'conflict',
  share_server_not_active: 'conflict',
  invalid_quota: 'invalid',
  invalid_access: 'invalid',
  access_exists: 'invalid',
})

export function requireActive({ id, status, change }: ShareNetwork): void {
  if (status === 'active' && !change) return
  const state = change ? 'network_change. Wait until it is active' : `${status}. An admin can reset its status`
  throw shareError('share_network_not_active', `Share network ${id} is in ${state}.`)
}
