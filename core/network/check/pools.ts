import { isDeepStrictEqual } from 'node:util'
import { addressHex } from '../../ip/address.ts'
import { prefix } from '../../ip/prefix.ts'
import { sizeOf, union } from '../../ip/range.ts'
import { drop, put } from '../../platform/check/finding.ts'
import type { Scan } from '../../platform/check/scan.ts'
import { groupBy } from '../../platform/group-by.ts'
import { keyPart, type Row } from '../../platform/store/item.ts'
import { type Subnet, subnets } from '../model.ts'
import { subnetPools } from '../pools/model.ts'
import { requireApart } from './networks.ts'

/** A subnet pool's ledger holds the prefixes of its subnets, and each project's share of them. */
export function checkSubnetPools(scan: Scan): void {
  const carved = groupBy(scan.all(subnets), ({ data }) => data.subnetPoolId ?? '')
  const ledgers = groupBy(scan.family('prefixes'), ({ pk }) => pk.slice('prefixes#'.length))
  for (const id of new Set([...carved.keys(), ...ledgers.keys()])) {
    if (id === '') continue
    const members = carved.get(id) ?? []
    requireApart(scan, members, 'subnet pool')
    const head = { pk: `prefixes#${id}`, sk: 'head' }
    const wanted = ledgerOf(members.map(({ data }) => data))
    const rows = (ledgers.get(id) ?? []).filter(({ sk }) => sk !== head.sk)
    const stored = (sk: string): Row | undefined => scan.get({ pk: head.pk, sk })
    const writes = [
      ...rows.filter(({ sk }) => !wanted.has(sk)).map(drop),
      ...[...wanted].flatMap(([sk, data]) =>
        isDeepStrictEqual(stored(sk)?.data, data) ? [] : put({ ...head, sk }, data),
      ),
    ]
    const lives = members.length > 0 || scan.find(subnetPools, id) !== undefined
    if (writes.length === 0 && lives) continue
    const message = `What subnet pool ${id} has recorded as given out is not what its subnets hold.`
    scan.report('claim', head, message, [head, subnetPools.key(id)], [...writes, lives ? put(head, null) : drop(head)])
  }
}

/** The data of each row, by sort key. */
function ledgerOf(members: readonly Subnet[]): Map<string, unknown> {
  const rows = new Map<string, unknown>()
  const family = members[0]?.family ?? 4
  for (const { first, last } of union(members.map(({ cidr }) => prefix(cidr)))) {
    const run = [first, last].map((value) => addressHex({ family, value }))
    rows.set(`run#${run[0]}`, run)
  }
  for (const [projectId, owned] of groupBy(members, (subnet) => subnet.projectId)) {
    rows.set(`project#${keyPart(projectId)}`, String(owned.reduce((sum, { cidr }) => sum + sizeOf(prefix(cidr)), 0n)))
  }
  return rows
}
