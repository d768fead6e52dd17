import { isDeepStrictEqual } from 'node:util'
import type { InventoryRecord, Kind } from '../../client/inventory.ts'
import { address } from '../../core/ip/address.ts'
import { prefix } from '../../core/ip/prefix.ts'
import { covers, overlaps, subtract } from '../../core/ip/range.ts'
import { isUnpinned } from '../../core/network/model.ts'
import { spaceOf } from '../../core/network/pools/model.ts'
import { HIGHEST_ID } from '../../core/network/segments/ranges/model.ts'
import { LEAST_MTU } from '../../core/network/topology/mtu.ts'
import { mayImport } from '../../core/operations/inventory/ports.ts'
import { Blocks } from './blocks.ts'
import { identityOf } from './existing.ts'
import { BadRow, type Sourced } from './findings.ts'
import { checkSecurity } from './security.ts'

type Subnet = InventoryRecord<'subnet'>

/** A model of the deployment after the import. It takes records one by one, and refuses those that Berth would. */
export class Validator {
  private readonly records = new Map<string, InventoryRecord>()
  /** Who has each thing that can have only one holder. */
  private readonly claims = new Map<string, Sourced>()
  /** The subnets of each network, and of each subnet pool. */
  private readonly blocks = new Map<string, Blocks<Sourced<Subnet>>>()
  /** The first subnet of each network, and of each of its families. */
  private readonly firstSubnets = new Map<string, Subnet>()
  private readonly ranges: Sourced<InventoryRecord<'segment_range'>>[] = []
  private readonly scoped: Sourced<InventoryRecord<'subnet_pool'>>[] = []

  /** Throws if the record does not fit. */
  validateAndAdd(sourced: Sourced): void {
    const { record } = sourced
    if ('network_id' in record) this.require('network', record.network_id)
    if (record.kind === 'segment_range') this.checkRange(record)
    if (record.kind === 'subnet_pool') checkPool(record)
    if (record.kind === 'subnet_pool') this.checkScope(record)
    if (record.kind === 'rbac_policy') this.checkPolicy(record)
    if (record.kind === 'subnet') this.checkSubnet(record)
    if (record.kind === 'port') this.checkPort(record)
    checkSecurity(record, {
      securityGroup: (id) => this.require('security_group', id),
      addressGroup: (id) => this.require('address_group', id),
    })
    const first = record.kind === 'network' ? record.first_segment : undefined
    for (const [key, what] of claimsOf(first ?? record)) {
      const conflict = this.claims.get(key)
      if (conflict && identityOf(conflict.record) !== identityOf(record))
        throw new BadRow(`${what} is taken by ${named(conflict)}.`)
    }
    if (first) this.add({ ...sourced, record: first })
    this.add(sourced)
  }

  /** For what the deployment holds, which needs no check. Its `where` is empty. */
  add(sourced: Sourced): void {
    const { record, where } = sourced
    this.records.set(identityOf(record), record)
    for (const [key] of claimsOf(record)) this.claims.set(key, sourced)
    if (record.kind === 'segment_range') this.ranges.push({ record, where })
    if (record.kind === 'subnet_pool' && record.address_scope_id) this.scoped.push({ record, where })
    if (record.kind !== 'subnet') return
    const block = prefix(record.cidr)
    for (const scope of scopesOf(record)) {
      const blocks = this.blocks.get(scope) ?? new Blocks()
      this.blocks.set(scope, blocks)
      blocks.set(block, { record, where })
    }
    this.firstSubnets.set(`${record.network_id} ${block.family}`, record)
    if (!unpinned(record)) this.firstSubnets.set(record.network_id, record)
  }

  private require<K extends Kind>(kind: K, id: string, networkId?: string): InventoryRecord<K> {
    const record = this.records.get(`${kind} ${id}`)
    const what = `Its ${kind.replace('_', ' ')} ${id}`
    if (!record) throw new BadRow(`${what} is not in the deployment, and is missing or faulty in the import.`)
    if ('network_id' in record && record.network_id !== networkId) throw new BadRow(`${what} is of another network.`)
    return record as InventoryRecord<K>
  }

  private checkRange({ type, physical_network, first, last }: InventoryRecord<'segment_range'>): void {
    if (first < 1 || first > last || last > HIGHEST_ID[type]) {
      throw new BadRow(`${first} to ${last} is no range of ${type} ids, which run from 1 to ${HIGHEST_ID[type]}.`)
    }
    const conflict = this.ranges.find(
      ({ record: it }) =>
        it.type === type && it.physical_network === physical_network && it.first <= last && first <= it.last,
    )
    if (conflict) throw new BadRow(`The ${type} ids ${first} to ${last} overlap ${named(conflict)}.`)
  }

  private checkScope({ address_scope_id: id, prefixes }: InventoryRecord<'subnet_pool'>): void {
    if (!id) return
    const { family } = this.require('address_scope', id)
    if (prefixes.some((each) => prefix(each).family !== family)) throw new BadRow(`Its address scope is IPv${family}.`)
    const space = spaceOf(prefixes)
    const conflict = this.scoped.find(
      ({ record }) =>
        record.address_scope_id === id && !isDeepStrictEqual(subtract(space, spaceOf(record.prefixes)), space),
    )
    if (conflict) throw new BadRow(`Its prefixes overlap those of ${named(conflict)}, in the same address scope.`)
  }

  private checkPolicy({ object_type: type, object_id: id, action }: InventoryRecord<'rbac_policy'>): void {
    this.require((type === 'subnetpool' ? 'subnet_pool' : type) as Kind, id)
    if (action === 'access_as_external' && type !== 'network') throw new BadRow('Only a network can be external.')
  }

  /** Subnets of one network and family must agree on this. */
  private sourceOf({ subnet_pool_id: id }: Subnet): string | null {
    return id && (this.require('subnet_pool', id).address_scope_id ?? id)
  }

  private checkSubnet(subnet: Subnet): void {
    const { cidr, network_id, segment_id, subnet_pool_id } = subnet
    const block = prefix(cidr)
    if (segment_id) this.require('segment', segment_id, network_id)
    for (const blocks of scopesOf(subnet).map((scope) => this.blocks.get(scope))) {
      const conflict = blocks?.around(block) ?? blocks?.inside(block)
      if (conflict && overlaps(prefix(conflict.record.cidr), block)) {
        throw new BadRow(`${cidr} overlaps ${conflict.record.cidr}, ${named(conflict)}.`)
      }
    }
    if (!unpinned(subnet) && !(this.firstSubnets.get(network_id) ?? subnet).segment_id !== !segment_id) {
      throw new BadRow(`Either every subnet of network ${network_id} names a segment, or none does. ${cidr} differs.`)
    }
    if (this.sourceOf(this.firstSubnets.get(`${network_id} ${block.family}`) ?? subnet) !== this.sourceOf(subnet)) {
      throw new BadRow(
        `The IPv${block.family} subnets of network ${network_id} must come from one subnet pool or address scope, or none.`,
      )
    }
    const { mtu = Number.POSITIVE_INFINITY } = this.require('network', network_id)
    if (mtu < LEAST_MTU[block.family])
      throw new BadRow(`${cidr} needs an MTU of ${LEAST_MTU[block.family]}, not ${mtu}.`)
    if (!subnet_pool_id) return
    const { prefixes, min_length, max_length } = this.require('subnet_pool', subnet_pool_id)
    if (block.length >= min_length && block.length <= max_length && spaceOf(prefixes).some((it) => covers(it, block)))
      return
    throw new BadRow(`${cidr} is outside the prefixes or lengths of its subnet pool ${subnet_pool_id}. Widen them.`)
  }

  private checkPort({ network_id, addresses, bound_segment_id, host }: InventoryRecord<'port'>): void {
    if (bound_segment_id) this.require('segment', bound_segment_id, network_id)
    if (bound_segment_id && !host) throw new BadRow('It has a bound segment, but no host. Give both or neither.')
    const segments = addresses.map((text) => {
      const parsed = address(text)
      const subnet = this.blocks.get(network_id)?.holding(parsed)?.record
      if (!subnet) throw new BadRow(`${text} lies in no subnet of its network, or in one that is faulty.`)
      if (mayImport(subnet, text)) return subnet.segment_id
      throw new BadRow(`${text} is the network or broadcast address of ${subnet.cidr}, which no port can have.`)
    })
    if (new Set(segments.filter(Boolean)).size > 1)
      throw new BadRow('Its addresses lie on several segments. A port has one.')
  }
}

function checkPool({ prefixes, min_length, default_length, max_length }: InventoryRecord<'subnet_pool'>): void {
  if (new Set(prefixes.map((each) => prefix(each).family)).size !== 1) {
    throw new BadRow('A subnet pool needs prefixes, all of one IP version.')
  }
  if (min_length > default_length || default_length > max_length) {
    throw new BadRow(`The lengths ${min_length}, ${default_length} and ${max_length} must be in rising order.`)
  }
}

function unpinned({ segment_id, service_types }: Subnet): boolean {
  return isUnpinned({ segmentId: segment_id, serviceTypes: service_types })
}

function scopesOf({ network_id, subnet_pool_id }: Subnet): string[] {
  return subnet_pool_id ? [network_id, `pool ${subnet_pool_id}`] : [network_id]
}

function claimsOf(record: InventoryRecord): [key: string, what: string][] {
  if (record.kind === 'port') {
    const values = [...record.addresses, ...(record.mac ? [record.mac] : [])]
    return values.map((value) => [`${record.network_id} ${value}`, value])
  }
  if (record.kind === 'subnet_pool' && record.is_default) {
    const what = `The place of the default IPv${record.prefixes[0]?.includes(':') ? 6 : 4} pool`
    return [[what, what]]
  }
  if (record.kind === 'rbac_policy') {
    const what = `The policy that gives ${record.target} ${record.action} to ${record.object_id}`
    return [[what, what]]
  }
  if (record.kind !== 'segment') return []
  const { type, physical_network: physical, segmentation_id: id, network_id } = record
  const wire = `${type}${id === null ? '' : ` ${id}`}${physical ? ` on ${physical}` : ''}`
  const claims: [string, string][] = id !== null || type === 'flat' ? [[wire, wire]] : []
  return physical ? [...claims, [`${network_id} ${type} ${physical}`, `The network's ${type} on ${physical}`]] : claims
}

function named({ record, where }: Sourced): string {
  return where || `${identityOf(record)}${'name' in record && record.name ? ` (${record.name})` : ''} of the deployment`
}
