import { isDeepStrictEqual } from 'node:util'
import { type RangeSet, subtract, union } from '../../ip/range.ts'
import { requireTarget } from '../../platform/check/derived.ts'
import { drop, put } from '../../platform/check/finding.ts'
import type { Scan } from '../../platform/check/scan.ts'
import { groupBy } from '../../platform/group-by.ts'
import { membersKey } from '../pools/members.ts'
import { addressScopes, spaceOf, subnetPools } from '../pools/model.ts'

/** An address scope lists exactly the pools that name it, and no two of them overlap. */
export function checkAddressScopes(scan: Scan): void {
  const joined = groupBy(scan.all(subnetPools), ({ data }) => data.addressScopeId ?? '')
  joined.delete('')
  const listed = scan.family('scope_pools').map(({ pk }) => pk.slice('scope_pools#'.length))
  for (const id of new Set([...joined.keys(), ...listed])) {
    const pools = joined.get(id) ?? []
    const key = membersKey(id)
    let space: RangeSet = []
    for (const pool of pools) {
      requireTarget(scan, pool, addressScopes, id)
      const own = spaceOf(pool.data.prefixes)
      if (!isDeepStrictEqual(subtract(own, space), own)) {
        scan.report('duplicate', pool, `Subnet pool ${pool.data.id} overlaps another of address scope ${id}.`, [
          key,
          pool,
        ])
      }
      space = union([...space, ...own])
    }
    const wanted = pools.map(({ data }) => data.id).sort()
    if (isDeepStrictEqual(scan.get(key)?.data, wanted)) continue
    const message = `The list of the subnet pools of address scope ${id} is not those that name it.`
    scan.report('claim', key, message, [key], [wanted.length > 0 ? put(key, wanted) : drop(key)])
  }
}
