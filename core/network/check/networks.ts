import { address } from '../../ip/address.ts'
import { holds, prefix } from '../../ip/prefix.ts'
import { compareRanges, overlaps } from '../../ip/range.ts'
import { type Mirror, requireMirrors, requireTarget } from '../../platform/check/derived.ts'
import type { Scan } from '../../platform/check/scan.ts'
import { groupBy } from '../../platform/group-by.ts'
import type { Row } from '../../platform/store/item.ts'
import { addressKey, macKey } from '../allocation/claims.ts'
import { type SegmentationClaim, segmentationKey } from '../allocation/segmentation.ts'
import { isUnpinned, networks, ports, ROUTED_SERVICE, type Subnet, segments, subnets } from '../model.ts'
import { subnetPools } from '../pools/model.ts'
import { holdings } from './holdings.ts'

/** Networks, segments, subnets and ports fit together, and each address, MAC and segmentation id has one holder. */
export function checkNetworks(scan: Scan): void {
  for (const segment of scan.all(segments)) requireTarget(scan, segment, networks, segment.data.networkId)
  for (const subnet of scan.all(subnets)) {
    requireTarget(scan, subnet, networks, subnet.data.networkId)
    requireTarget(scan, subnet, segments, subnet.data.segmentId)
    requireTarget(scan, subnet, subnetPools, subnet.data.subnetPoolId)
  }
  for (const siblings of groupBy(scan.all(subnets), ({ data }) => `${data.networkId} ${data.family}`).values()) {
    requireApart(scan, siblings, 'network')
  }
  checkPlaces(scan)
  checkSegmentRule(scan)
  requireMirrors(scan, 'claim', ['address', 'mac'], portClaims(scan))
  requireMirrors(scan, 'claim', ['segmentation'], segmentClaims(scan))
}

/** Subnets of one family that share a network, or a subnet pool, do not overlap. */
export function requireApart(scan: Scan, siblings: readonly Row<Subnet>[], within: string): void {
  const blocks = siblings.map((row) => ({ ...prefix(row.data.cidr), row })).sort(compareRanges)
  let [widest] = blocks
  for (const block of blocks.slice(1)) {
    if (widest && overlaps(widest, block)) {
      const both = [widest.row, block.row]
      const names = both.map(({ data }) => `${data.id} (${data.cidr})`).join(' and ')
      scan.report('duplicate', block.row, `Subnets ${names} overlap in one ${within}. Delete one of them.`, both)
    }
    if (!widest || block.last > widest.last) widest = block
  }
}

/** A network's subnets all name a segment or none does, leaving aside those that are unpinned. */
function checkSegmentRule(scan: Scan): void {
  const bound = scan.all(subnets).filter(({ data }) => !isUnpinned(data))
  for (const siblings of groupBy(bound, ({ data }) => data.networkId).values()) {
    const named = siblings.find(({ data }) => data.segmentId !== null)
    const spanning = siblings.find(({ data }) => data.segmentId === null)
    if (!named || !spanning) continue
    const cause = `Subnet ${spanning.data.id} names no segment, but subnet ${named.data.id} of its network does.`
    scan.report('misplaced', spanning, `${cause} Delete it, or give it the service type ${ROUTED_SERVICE}.`, [
      spanning,
      named,
    ])
  }
}

function checkPlaces(scan: Scan): void {
  const blocks = new Map(scan.all(subnets).map(({ data }) => [data.id, prefix(data.cidr)]))
  for (const port of scan.all(ports)) {
    const { id, networkId, fixedIps } = port.data
    requireTarget(scan, port, networks, networkId)
    for (const { subnetId, address: text } of fixedIps) {
      const [subnet, block] = [requireTarget(scan, port, subnets, subnetId), blocks.get(subnetId)]
      if (!subnet || !block || (subnet.data.networkId === networkId && holds(block, address(text)))) continue
      const message = `Port ${id} has ${text} from subnet ${subnetId}, which is on another network or does not hold it.`
      scan.report('misplaced', port, message, [port, subnet])
    }
  }
}

function* portClaims(scan: Scan): Generator<Mirror> {
  for (const owner of scan.all(ports)) {
    const { id, networkId, mac } = owner.data
    yield { key: macKey(networkId, mac), data: id, owner, what: `MAC address ${mac}` }
  }
  for (const { subnetId, address: text, portId, owner } of holdings(scan)) {
    yield { key: addressKey(subnetId, text), data: portId, owner, what: `address ${text}` }
  }
}

function* segmentClaims(scan: Scan): Generator<Mirror> {
  for (const owner of scan.all(segments)) {
    const { id, networkId, type, physicalNetwork, segmentationId } = owner.data
    const key = segmentationKey(owner.data)
    const { projectId = '' } = scan.find(networks, networkId)?.data ?? scan.get<SegmentationClaim>(key)?.data ?? {}
    const what = [type, segmentationId, physicalNetwork && `on ${physicalNetwork}`].filter(Boolean).join(' ')
    yield { key, data: { segmentId: id, projectId } satisfies SegmentationClaim, owner, what }
  }
}
