import * as v from 'valibot'
import { isDnsName } from '../ip/dns.ts'
import { defineSettings, integerSetting } from '../platform/config/settings.ts'

const domain = v.pipe(
  v.string(),
  v.toLowerCase(),
  v.check((name) => name === '' || isDnsName(name), 'must be a domain, such as cloud.example.org'),
  v.transform((name) => name.replace(/([^.])$/, '$1.')),
)

export const networkSettings = defineSettings(
  'network',
  v.strictObject({
    physical_mtu: v.optional(integerSetting(1400, 65_535), '1500'),
    dns_domain: v.optional(domain, ''),
  }),
)
