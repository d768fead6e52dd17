import { differences } from '../../platform/check/derived.ts'
import { drop, put, type RepairWrite } from '../../platform/check/finding.ts'
import type { Scan } from '../../platform/check/scan.ts'
import { groupBy } from '../../platform/group-by.ts'
import type { Row } from '../../platform/store/item.ts'
import { sumOf } from '../../platform/store/item.ts'
import { EVERY_SLOT } from '../../platform/store/slots.ts'
import { guardKey } from '../allocation/keys.ts'
import { DHCP_OWNER, networks, type Port, ports, segments, subnets } from '../model.ts'
import { digestOf, type Members, type Root, rootKey } from '../topology/topology.ts'

/** Each network's root has the digest of its members, and its guards hold its epoch and count its ports. */
export function checkTopologies(scan: Scan): void {
  const networkOf = ({ data }: Row<{ networkId: string }>): string => data.networkId
  const segmentsOf = groupBy(scan.all(segments), networkOf)
  const subnetsOf = groupBy(scan.all(subnets), networkOf)
  const portsOf = groupBy(scan.all(ports), networkOf)
  for (const network of scan.all(networks)) {
    const { id } = network.data
    const members = { network, segments: segmentsOf.get(id) ?? [], subnets: subnetsOf.get(id) ?? [] }
    checkTopology(scan, members, portsOf.get(id) ?? [])
  }
  for (const row of [...scan.family('topology'), ...scan.family('slot').filter(({ sk }) => sk === 'guard')]) {
    const id = row.pk.split('#')[1] ?? ''
    if (scan.find(networks, id)) continue
    const inUse = [segmentsOf, subnetsOf, portsOf].some((members) => members.has(id))
    const message = `This is left of network ${id}, which does not exist.`
    scan.report('topology', row, message, [row, networks.key(id)], inUse ? undefined : [drop(row)])
  }
}

function checkTopology(scan: Scan, members: Members, held: readonly Row<Port>[]): void {
  const { id } = members.network.data
  const key = rootKey(id)
  const root = scan.get<Root>(key)?.data
  const keys = EVERY_SLOT.map((slot) => guardKey(id, slot))
  const guards = keys.map((guard) => scan.get(guard))
  const digest = digestOf(members)
  const right = {
    ports: held.length,
    dhcp: held.filter(({ data }) => data.deviceOwner === DHCP_OWNER).length,
    guests: held.filter(({ data }) => data.projectId !== members.network.data.projectId).length,
  }

  /** A higher epoch makes every instance read the topology again, and overrides any change that holds the lock. */
  function rebuilt(): RepairWrite[] {
    const epoch = 1 + Math.max(root?.seal?.epoch ?? root?.epoch ?? 0, ...guards.map((row) => row?.counts.epoch ?? 0))
    const slots = EVERY_SLOT.filter((slot) => slot === 0 || guards[slot])
    const counts = (slot: number): Row['counts'] => ({
      epoch,
      ...(slot === 0 ? right : { ports: 0, dhcp: 0, guests: 0 }),
    })
    return [
      ...slots.map((slot) => put(guardKey(id, slot), undefined, counts(slot))),
      put(key, { epoch, digest, slots } satisfies Root),
    ]
  }

  const evidence = [members.network, key, ...keys]
  const fault = root ? rootFault(root, digest, guards) : 'is missing'
  if (fault) scan.report('topology', key, `The root of network ${id} ${fault}.`, evidence, rebuilt())
  const miscounted = differences(
    { ports: sumOf(guards, 'ports'), dhcp: sumOf(guards, 'dhcp'), guests: sumOf(guards, 'guests') },
    right,
  )
  if (miscounted) scan.report('count', key, `Network ${id} is miscounted. ${miscounted}`, evidence, rebuilt())
}

function rootFault(root: Root, digest: string, guards: readonly (Row | undefined)[]): string | undefined {
  if (root.digest !== digest) return 'does not match its segments and subnets'
  for (const [slot, guard] of guards.entries()) {
    if (root.slots.includes(slot) !== (guard !== undefined)) return `is wrong about whether guard ${slot} exists`
    const epoch = guard ? (guard.counts.epoch ?? -1) : root.epoch
    if (epoch < root.epoch || epoch > (root.seal ?? root).epoch) {
      return `is at epoch ${root.epoch}, but guard ${slot} is at ${epoch}`
    }
  }
  return undefined
}
