import { isDeepStrictEqual } from 'node:util'
import { formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix } from '../../../core/ip/prefix.ts'
import { Blocks } from '../blocks.ts'
import type { Findings } from '../findings.ts'
import type { PrefixRow, Row } from '../sheets/rows.ts'

// Other address managers nest prefixes, but a network's subnets cannot overlap. A prefix that only groups others is a
// container. One that is in use itself would lose something as a container, so the user has to choose.

/** Which of two nested prefixes, both in use, becomes the subnet. */
export type Nested = 'inner' | 'outer'

export const NESTED_ADVICE =
  'Subnets cannot overlap. If these are two address spaces, give them different VRFs. ' +
  'If not, --nested outer keeps the wider one, and --nested inner the narrower.'

/** Each prefix once. A title only adds its gateways to the row for the same prefix. */
export function distinctPrefixes(rows: readonly Row[], findings: Findings): Blocks<PrefixRow> {
  const listed = new Blocks<PrefixRow>()
  const prefixes = rows.filter((row) => row.kind === 'prefix')
  for (const row of [...prefixes.filter((it) => !it.isTitle), ...prefixes.filter((it) => it.isTitle)]) {
    const first = listed.get(row.block)
    if (!first) listed.set(row.block, row)
    else if (row.isTitle) listed.set(row.block, { ...first, gateways: [...first.gateways, ...row.gateways] })
    else if (!isRepeat(row, first)) findings.fault(row.where, listedTwice(formatPrefix(row.block), first))
  }
  return listed
}

/** For each prefix that shows signs of being in use: one that would be lost if it became a container. */
export function signsOfUse(
  listed: Blocks<PrefixRow>,
  rows: readonly Row[],
  isInSubnet: (row: Exclude<Row, PrefixRow>, outer: PrefixRow) => boolean,
): Map<PrefixRow, string> {
  const signs = new Map<PrefixRow, string>()
  for (const row of rows) {
    if (row.kind === 'prefix' || (row.kind === 'address' && row.free)) continue
    const outer = listed.holding(row.address)
    if (!outer || signs.has(outer) || isInSubnet(row, outer)) continue
    if ((row.block ?? outer.block).length > outer.block.length) continue
    signs.set(outer, `the ${row.kind} ${formatAddress(row.address)} (${row.where})`)
  }
  for (const row of listed.values()) {
    const outer = listed.around(row.block, row.block.length - 1)
    if (outer?.tenant && outer.tenant.toLowerCase() !== row.tenant.toLowerCase()) {
      signs.set(outer, `the tenant ${outer.tenant}, unlike ${formatPrefix(row.block)}`)
    }
  }
  for (const row of listed.values())
    if (row.gateways[0]) signs.set(row, `the gateway ${formatAddress(row.gateways[0])}`)
  return signs
}

export function isRepeat(row: Row, duplicate: Row): boolean {
  return isDeepStrictEqual({ ...row, where: '', space: '' }, { ...duplicate, where: '', space: '' })
}

export function listedTwice(what: string, duplicate: Row): string {
  return `${what} is also on ${duplicate.where}, with other values. Remove one, or give them different VRFs.`
}
