import type * as v from 'valibot'
import { addressGroup } from './address-groups.ts'
import { addressScope } from './address-scopes.ts'
import type { AnyFields } from './fields.ts'
import { network } from './networks.ts'
import { port } from './ports.ts'
import { rbacPolicy } from './rbac-policies.ts'
import { securityGroup, securityGroupRule } from './security-groups.ts'
import { segmentRange } from './segment-ranges.ts'
import { segment } from './segments.ts'
import { subnetPool } from './subnet-pools.ts'
import { subnet } from './subnets.ts'

/** The fields of Neutron's resources, by the kind under which they are stored. Events and exports follow from them. */
export const FIELDS = {
  segment_range: segmentRange.fields,
  address_scope: addressScope.fields,
  subnet_pool: subnetPool.fields,
  network: network.fields,
  segment: segment.fields,
  subnet: subnet.fields,
  address_group: addressGroup.fields,
  security_group: securityGroup.fields,
  security_group_rule: securityGroupRule.fields,
  port: port.fields,
  rbac_policy: rbacPolicy.fields,
}

type SnakeCase<S> = S extends `${infer H}${infer T}`
  ? `${H extends Lowercase<H> ? H : `_${Lowercase<H>}`}${SnakeCase<T>}`
  : S

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
}

/** The fields that are stored as they are named here. */
export function storedFields(fields: AnyFields): (AnyFields[string] & { name: string; stored: string })[] {
  return Object.entries(fields).flatMap(([name, { stored, ...field }]) => (stored ? { ...field, name, stored } : []))
}

type RecordEntries<F> = {
  [N in keyof F as F[N] extends { stored: infer S; record: unknown } ? SnakeCase<S> & string : never]: F[N] extends {
    record: infer R extends v.GenericSchema
  }
    ? R
    : never
}

/** The entries of a resource's record in an export. */
export function recordEntries<F extends AnyFields>(fields: F): RecordEntries<F> {
  const entries = storedFields(fields).flatMap(({ stored, record }) => (record ? [[snakeCase(stored), record]] : []))
  return Object.fromEntries(entries)
}
