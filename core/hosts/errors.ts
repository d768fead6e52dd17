import { defineErrors } from '../platform/errors.ts'

/** Every refusal of the hosts domain, besides those in core/platform/errors.ts. */
export const hostError = defineErrors({
  invalid_dhcp_agent: 'not_found',
  network_already_hosted: 'conflict',
  network_not_hosted: 'conflict',
})
