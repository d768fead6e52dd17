import * as v from 'valibot'
import { isDnsName } from '../../core/ip/dns.ts'
import { searchable, string, writable } from './fields.ts'
import { text } from './values.ts'

const dnsName = v.pipe(
  text,
  v.toLowerCase(),
  v.check(
    (name) => name === '' || isDnsName(name),
    'must be labels of up to 63 letters, digits and inner hyphens, joined by dots',
  ),
)

const dnsDomain = v.pipe(
  dnsName,
  v.check((name) => name === '' || name.endsWith('.'), 'must end with a dot, as example.org. does'),
)

const shown = { type: string, ...searchable, event: true } as const

export const dnsNameField = {
  stored: 'dnsName',
  ...shown,
  ...writable(v.nullable(dnsName, '')),
  record: v.optional(dnsName, ''),
} as const

export const dnsDomainField = {
  stored: 'dnsDomain',
  ...shown,
  ...writable(v.nullable(dnsDomain, '')),
  record: v.optional(dnsDomain, ''),
} as const
