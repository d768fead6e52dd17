import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { NeutronError } from '../../contract/neutron/error.ts'
import type { hostError } from '../../core/hosts/errors.ts'
import type { networkError } from '../../core/network/errors.ts'
import type { subnetPoolError } from '../../core/network/pools/errors.ts'
import type { segmentRangeError } from '../../core/network/segments/ranges/errors.ts'
import type { CodeOf, refusal } from '../../core/platform/errors.ts'
import type { rbacError } from '../../core/platform/rbac/errors.ts'
import type { securityError } from '../../core/security/errors.ts'
import type { Exchange } from '../http/env.ts'
import { failureOf } from '../http/failure.ts'
import { json } from '../http/json.ts'

type Code = CodeOf<
  | typeof refusal
  | typeof networkError
  | typeof subnetPoolError
  | typeof securityError
  | typeof rbacError
  | typeof segmentRangeError
  | typeof hostError
>

/** Neutron's name for each of core's refusals. The status follows from the refusal's kind. */
const TYPES: Readonly<Record<Code, string> & Partial<Record<string, string>>> = {
  invalid: 'HTTPBadRequest',
  forbidden: 'PolicyNotAuthorized',
  conflict: 'Conflict',
  stale_revision: 'RevisionNumberConstraintFailed',
  idempotency_key_reused: 'IdempotencyKeyReused',
  lease_lost: 'Conflict',
  too_large: 'HTTPRequestEntityTooLarge',
  overloaded: 'ServiceUnavailable',
  newer_format: 'ServiceUnavailable',
  route_not_found: 'HTTPNotFound',
  internal: 'HTTPInternalServerError',

  network_in_use: 'NetworkInUse',
  invalid_segment: 'InvalidInput',
  invalid_mtu: 'InvalidInput',
  segment_in_use: 'SegmentInUse',
  segment_duplicate: 'NeutronDbObjectDuplicateEntry',
  vlan_in_use: 'VlanIdInUse',
  tunnel_id_in_use: 'TunnelIdInUse',
  flat_network_in_use: 'FlatNetworkInUse',
  no_segmentation_id: 'NoNetworkAvailable',
  shared_in_use: 'InvalidSharedSetting',

  invalid_subnet: 'InvalidInput',
  subnet_in_use: 'SubnetInUse',
  subnets_mixed: 'SubnetsNotAllAssociatedWithSegments',
  segment_of_other_network: 'NetworkIdsDontMatch',
  segment_change_refused: 'SubnetSegmentAssociationChangeNotAllowed',
  segment_ambiguous: 'NoUpdateSubnetWhenMultipleSegmentsOnNetwork',
  pool_affinity: 'NetworkSubnetPoolAffinityError',
  pool_reversed: 'InvalidAllocationPool',
  pool_out_of_bounds: 'OutOfBoundsAllocationPool',
  pools_overlap: 'OverlappingAllocationPools',
  gateway_in_pool: 'GatewayConflictWithAllocationPools',
  too_many_dns_servers: 'DNSNameServersExhausted',
  too_many_host_routes: 'HostRoutesExhausted',

  invalid_fixed_ip: 'InvalidInput',
  address_not_on_network: 'InvalidIpForNetwork',
  address_not_on_subnet: 'InvalidIpForSubnet',
  address_on_slaac_subnet: 'AllocationOnAutoAddressSubnet',
  addresses_on_several_segments: 'FixedIpsSubnetsNotOnSameSegment',
  address_taken: 'IpAddressAlreadyAllocated',
  addresses_exhausted: 'IpAddressGenerationFailure',
  no_matching_subnet: 'IpAddressGenerationFailureNoMatchingSubnet',
  mac_taken: 'MacAddressInUse',
  port_held: 'ServicePortInUse',
  port_bound: 'PortBound',
  host_not_connected: 'HostNotConnectedToAnySegment',
  host_cannot_reach_addresses: 'HostNotCompatibleWithFixedIps',

  port_binding_not_found: 'PortBindingNotFound',
  binding_exists: 'PortBindingAlreadyExists',
  binding_already_active: 'PortBindingAlreadyActive',
  binding_failed: 'PortBindingError',

  pairs_need_port_security: 'AddressPairAndPortSecurityRequired',
  groups_need_port_security: 'PortSecurityAndIPRequiredForSecurityGroups',
  port_has_groups: 'PortSecurityPortHasSecurityGroup',

  group_in_use: 'SecurityGroupInUse',
  groups_mixed: 'SecurityGroupConflict',
  default_group_exists: 'SecurityGroupDefaultAlreadyExists',
  default_group_renamed: 'SecurityGroupCannotUpdateDefault',
  default_group_deleted: 'SecurityGroupCannotRemoveDefault',
  rule_exists: 'SecurityGroupRuleExists',
  rule_repeated: 'DuplicateSecurityGroupRuleInPost',
  rules_of_several_groups: 'SecurityGroupNotSingleGroupRules',
  too_many_rules: 'OverQuota',
  unknown_protocol: 'SecurityGroupRuleInvalidProtocol',
  protocol_of_other_family: 'SecurityGroupEthertypeConflictWithProtocol',
  prefix_of_other_family: 'SecurityGroupRuleParameterConflict',
  several_remotes: 'SecurityGroupMultipleRemoteEntites',
  ports_without_protocol: 'SecurityGroupProtocolRequiredWithPorts',
  protocol_without_ports: 'SecurityGroupInvalidProtocolForPort',
  invalid_port: 'SecurityGroupInvalidPortValue',
  invalid_port_range: 'SecurityGroupInvalidPortRange',
  invalid_icmp_value: 'SecurityGroupInvalidIcmpValue',
  icmp_type_missing: 'SecurityGroupMissingIcmpType',
  address_group_in_use: 'AddressGroupInUse',
  addresses_present: 'AddressesAlreadyExist',
  addresses_absent: 'AddressesNotFound',

  over_quota: 'OverQuota',

  no_prefixes: 'EmptySubnetPoolPrefixList',
  prefix_families_mixed: 'PrefixVersionMismatch',
  prefix_bounds_invalid: 'IllegalSubnetPoolPrefixBounds',
  prefix_removal_refused: 'IllegalSubnetPoolPrefixUpdate',
  default_pool_exists: 'InvalidInput',
  subnet_pool_in_use: 'SubnetPoolDeleteError',
  no_default_pool: 'BadRequest',
  pool_of_other_family: 'BadRequest',
  prefix_too_short: 'MinPrefixSubnetAllocationError',
  prefix_too_long: 'MaxPrefixSubnetAllocationError',
  prefix_unavailable: 'SubnetAllocationError',
  pool_quota_exceeded: 'SubnetPoolQuotaExceeded',
  scope_of_other_family: 'IllegalSubnetPoolIpVersionAssociationToAddressScope',
  scope_of_other_project: 'IllegalSubnetPoolUpdate',
  scope_affinity: 'NetworkAddressScopeAffinityError',
  scope_stays_shared: 'AddressScopeUpdateError',
  scope_overlap: 'AddressScopePrefixConflict',
  scope_in_use: 'AddressScopeInUse',

  invalid_policy: 'InvalidInput',
  policy_exists: 'DuplicateRbacPolicy',
  policy_in_use: 'RbacPolicyInUse',

  invalid_range: 'BadRequest',
  range_configured: 'NetworkSegmentRangeDefaultReadOnly',
  ranges_overlap: 'NetworkSegmentRangeOverlaps',
  range_in_use: 'NetworkSegmentRangeReferencedByProject',
  segment_range_not_found: 'NetworkSegmentRangeNotFound',

  invalid_dhcp_agent: 'InvalidDHCPAgent',
  network_already_hosted: 'NetworkHostedByDHCPAgent',
  network_not_hosted: 'NetworkNotHostedByDhcpAgent',
}

export function renderError(error: unknown, c: Exchange): Response {
  const { status, type, message } = error instanceof NeutronError ? error : translate(c, error)
  return json(c, { NeutronError: { type, message, detail: '' } }, status as ContentfulStatusCode)
}

/** A code that is not in the table names itself: `port_not_found` is PortNotFound. */
function translate(c: Exchange, error: unknown): Pick<NeutronError, 'status' | 'type' | 'message'> {
  const { status, code, message } = failureOf(c, error)
  return { status, message, type: TYPES[code] ?? code.replace(/(?:^|_)(.)/g, (_, first) => first.toUpperCase()) }
}
