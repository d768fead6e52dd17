import * as v from 'valibot'
import { formatAddress, parseAddress } from '../ip/address.ts'
import { parsePrefix, prefix } from '../ip/prefix.ts'
import { defineSettings, integerSetting, listSetting } from '../platform/config/settings.ts'

export const DEFAULT_SERVICE = 'vlan'

const blockSetting = (family: 4 | 6) =>
  v.pipe(
    v.string(),
    v.check((text) => parsePrefix(text)?.family === family, `must be an IPv${family} CIDR`),
    v.transform(prefix),
  )

const canonical = (text: string): string | undefined => {
  const parsed = parseAddress(text)
  return parsed && formatAddress(parsed)
}

const vlanRange = v.pipe(
  v.string(),
  v.transform((text) => (/^\d+:\d+$/.test(text) ? text.split(':').map(Number) : [])),
  v.transform(([first = 0, last = 0]) => ({ first, last })),
  v.check(({ first, last }) => first >= 1 && first <= last && last <= 4094, 'must be FIRST:LAST, within 1:4094'),
)

export const serviceSettings = defineSettings(
  'services',
  v.strictObject({
    default_network_service: v.optional(v.string(), DEFAULT_SERVICE),
    physical_network: v.optional(v.pipe(v.string(), v.nonEmpty('must name a physical network')), 'physnet1'),
    gateway_host: v.optional(v.pipe(v.string(), v.nonEmpty('must name a host'))),
    dns_servers: v.optional(
      v.pipe(
        listSetting,
        v.check((servers) => servers.every(canonical), 'must be IP addresses, with commas between'),
        v.transform((servers) => servers.flatMap((server) => canonical(server) ?? [])),
      ),
      '',
    ),
    vlan_range: v.optional(vlanRange, '100:4094'),
    vlan_fixed_range: v.optional(blockSetting(4), '10.128.0.0/12'),
    vlan_fixed_range_v6: v.optional(blockSetting(6)),
    vlan_prefix_length: v.optional(integerSetting(8, 29), '24'),
    vpn_address: v.optional(
      v.pipe(
        v.string(),
        v.check((text) => parseAddress(text)?.family === 4, 'must be an IPv4 address'),
      ),
    ),
    vpn_first_port: v.optional(integerSetting(1, 65535), '1000'),
  }),
)
