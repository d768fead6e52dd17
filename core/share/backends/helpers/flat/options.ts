import * as v from 'valibot'
import { type Address, BITS, formatAddress, parseAddress } from '../../../../ip/address.ts'
import { formatPrefix, holds, hostRange, netmask, type Prefix, prefixAround } from '../../../../ip/prefix.ts'
import { clip, covers, type Range, type RangeSet, subtract, union } from '../../../../ip/range.ts'
import type { SegmentType } from '../../../../network/model.ts'
import { booleanSetting, integerSetting, listSetting } from '../../../../platform/config/settings.ts'
import type { Metadata } from '../../../model.ts'
import { OptionError } from '../helper.ts'

const Options = v.strictObject({
  network: v.optional(v.string()),
  netmask: v.optional(v.string()),
  gateway: v.string(),
  ip_range: v.optional(listSetting),
  network_type: v.optional(v.picklist(['flat', 'vlan', 'vxlan', 'gre'], 'must be flat, vlan, vxlan or gre'), 'flat'),
  segmentation_id: v.optional(integerSetting(0, 2 ** 32 - 1), '0'),
  physical_network: v.optional(v.string()),
  mtu: v.optional(integerSetting(68, 65_535)),
  // manila.conf has these. The gateway already says which family it is.
  network_plugin_ipv4_enabled: v.optional(booleanSetting),
  network_plugin_ipv6_enabled: v.optional(booleanSetting),
})

const LARGEST_ID = { flat: 0, vlan: 4094, vxlan: 2 ** 24 - 1, gre: 2 ** 32 - 1 }

/** The network that a flat helper's section describes. */
export interface FlatNetwork {
  readonly block: Prefix
  readonly gateway: string
  /** Never the network's own address, its gateway or its broadcast address. */
  readonly addresses: RangeSet
  readonly mtu: number | undefined
  readonly type: SegmentType
  readonly physicalNetwork: string | null
  readonly segmentationId: number | null
  /** False if no physical network is configured, and the section's name is used instead. */
  readonly segmentStated: boolean
}

export function readFlatOptions(text: Metadata, section: string): FlatNetwork {
  const options = v.parse(Options, text)
  const gateway = addressIn('gateway', options.gateway)
  const block = blockOf(options.network, options.netmask, gateway)
  if (!holds(block, gateway) || !covers(hostRange(block), only(gateway))) {
    throw new OptionError('gateway', `${options.gateway} is not a host address of ${formatPrefix(block)}`)
  }
  const ranges = options.ip_range?.map((item) => rangeIn(item, block)) ?? [block]
  const addresses = subtract(clip(union(ranges), hostRange(block)), [only(gateway)])
  if (addresses.length === 0) throw new OptionError('ip_range', 'leaves no address for a server')

  const { network_type: type, segmentation_id: id, physical_network: physical, mtu } = options
  if (id > LARGEST_ID[type] || (id === 0 && type !== 'flat')) {
    const rule =
      type === 'flat' ? 'needs a network_type other than flat' : `must be from 1 to ${LARGEST_ID[type]} for ${type}`
    throw new OptionError('segmentation_id', rule)
  }
  if (block.family === 6 && mtu !== undefined && mtu < 1280)
    throw new OptionError('mtu', 'must be at least 1280 for IPv6')
  const tunnel = type === 'vxlan' || type === 'gre'
  if (tunnel && physical) throw new OptionError('physical_network', `does not apply to ${type}. Remove it`)
  return {
    block,
    gateway: formatAddress(gateway),
    addresses,
    mtu,
    type,
    physicalNetwork: tunnel ? null : (physical ?? section),
    segmentationId: id || null,
    segmentStated: tunnel || physical !== undefined,
  }
}

function only({ value }: Address): Range {
  return { first: value, last: value }
}

function addressIn(key: string, text: string): Address {
  const parsed = parseAddress(text.trim())
  if (!parsed) throw new OptionError(key, `${JSON.stringify(text)} is not an IP address`)
  return parsed
}

function blockOf(network: string | undefined, mask: string | undefined, gateway: Address): Prefix {
  const [base, ...suffix] = network?.split('/') ?? []
  const first = base === undefined ? gateway : addressIn('network', base)
  const stated = suffix.length > 0 ? lengthIn('network', suffix.join('/'), first) : undefined
  const length = mask === undefined ? stated : lengthIn('netmask', mask, first)
  if (length === undefined) throw new OptionError('netmask', 'is required, unless network is a CIDR')
  if (stated !== undefined && stated !== length) throw new OptionError('netmask', `${mask} contradicts ${network}`)
  const block = prefixAround(first, length)
  if (base !== undefined && block.first !== first.value) {
    throw new OptionError('network', `${base} has host bits set. The network is ${formatPrefix(block)}`)
  }
  return block
}

function lengthIn(key: string, mask: string, within: Address): number {
  const written = parseAddress(mask)
  for (let length = 1; length <= BITS[within.family]; length++) {
    const spelled = written?.family === within.family && netmask(prefixAround(within, length)).value === written.value
    if (spelled || mask.replace(/^\//, '') === String(length)) return length
  }
  throw new OptionError(key, `${JSON.stringify(mask)} is neither an IPv${within.family} netmask nor a prefix length`)
}

function rangeIn(item: string, block: Prefix): Range {
  const [first, last = first, ...rest] = item.split(/[-–]/).map((end) => parseAddress(end.trim()) ?? null)
  if (!first || !last || rest.length > 0) {
    throw new OptionError('ip_range', `${JSON.stringify(item)} is neither an address nor FIRST-LAST`)
  }
  if (!holds(block, first) || !holds(block, last)) {
    throw new OptionError('ip_range', `${item} is not within ${formatPrefix(block)}`)
  }
  if (first.value > last.value) throw new OptionError('ip_range', `${item} ends before it begins`)
  return { first: first.value, last: last.value }
}
