import * as v from 'valibot'
import { described, optionalText } from '../values.ts'
import { SecurityGroupIdsSchema, SourceSchema } from './plumbing.ts'
import { layer2 } from './segment.ts'

/** A port that a host is to plug, once its tap is there. */
export const BoundPortSchema = v.object({
  id: v.string(),
  tap: described(v.string(), 'The name of the device that the hypervisor makes for the port.'),
  mac_address: v.string(),
  allowed: described(
    v.nullable(v.array(SourceSchema)),
    'The sources that the port may use. Null without port security.',
  ),
  security_groups: SecurityGroupIdsSchema,
  admin_state_up: described(v.boolean(), 'False if the port or its network is down.'),
  segment: v.object({ id: v.string(), ...layer2, mtu: v.number() }),
  status: described(v.picklist(['ACTIVE', 'DOWN']), 'What Berth has for the binding on this host.'),
  reason: optionalText,
})

const RuleSchema = v.object({
  direction: v.picklist(['ingress', 'egress']),
  ip_version: v.picklist([4, 6]),
  protocol: described(v.nullable(v.number()), 'Null for any.'),
  port_range_min: described(v.nullable(v.number()), 'For ICMP, the type.'),
  port_range_max: described(v.nullable(v.number()), 'For ICMP, the code.'),
  remote_ip_prefix: optionalText,
  remote_group_id: optionalText,
  remote_address_group_id: optionalText,
})

/** A security group, as a host enforces it. */
export const EnforcedGroupSchema = v.object({ id: v.string(), stateful: v.boolean(), rules: v.array(RuleSchema) })

export type BoundPort = v.InferOutput<typeof BoundPortSchema>
export type EnforcedGroup = v.InferOutput<typeof EnforcedGroupSchema>
export type EnforcedRule = v.InferOutput<typeof RuleSchema>
