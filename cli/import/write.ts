import { type BerthClient, path } from '../../client/client.ts'
import type { InventoryRecord } from '../../client/inventory.ts'
import { address, addressHex } from '../../core/ip/address.ts'
import { MANY_PORTS } from '../../core/operations/inventory/model.ts'
import type { Progress } from '../progress.ts'
import { type Existing, identityOf } from './existing.ts'
import type { Findings, Sourced } from './findings.ts'
import type { Plan } from './plan.ts'
import { send } from './send.ts'

/** Carries out a plan, and answers the records that it created. What is refused after all becomes a fault. */
export async function applyPlan(
  client: BerthClient,
  { fresh, present, updatedSubnets }: Plan,
  existing: Existing,
  findings: Findings,
  progress?: Progress,
): Promise<Sourced[]> {
  for (const { record } of updatedSubnets) {
    const subnet = { gateway_ip: record.gateway, allocation_pools: record.pools }
    await client.connection.request('PUT', path`/network/v2.0/subnets/${record.id}`, { body: { subnet } })
  }

  // No DHCP server may draw an address before every port has its own.
  const all = [...present, ...fresh].map(({ record }) => record)
  const served = new Set(all.flatMap((record) => (record.kind === 'subnet' && record.dhcp ? record.network_id : [])))
  const closed = (segment: InventoryRecord<'segment'>): InventoryRecord<'segment'> =>
    served.has(segment.network_id) ? { ...segment, dhcp: false } : segment
  const sent = inOrder(fresh).map(({ record, where }): Sourced => {
    if (record.kind === 'segment') return { where, record: closed(record) }
    if (record.kind !== 'network' || !record.first_segment) return { where, record }
    return { where, record: { ...record, first_segment: closed(record.first_segment) } }
  })

  const created: Sourced[] = []
  const refused = new Set<string>()
  progress?.advance(0, sent.length, 'record')
  for await (const [sourced, { outcome, detail }] of send(client, sent)) {
    if (outcome === 'refused') {
      findings.fault(sourced.where, detail ?? 'Refused.')
      refused.add(identityOf(sourced.record))
    } else created.push(sourced)
    progress?.advance(created.length + refused.size, sent.length, 'record')
  }

  for (const record of all) {
    if (record.kind !== 'segment' || !record.dhcp || !served.has(record.network_id)) continue
    const known = existing.records.get(identityOf(record))
    const open = known?.kind === 'segment' && known.dhcp
    if (!open && !refused.has(identityOf(record))) await client.inventory.openToDhcp(record.id)
  }
  if (created.filter(({ record }) => record.kind === 'port').length >= MANY_PORTS) {
    progress?.say('The ports can be used now. Their events, DHCP leases, history and search follow in the background.')
  }
  return created
}

/** Ports go by address, so that those of one request share lanes and leave the free space in few pieces. */
function inOrder(records: readonly Sourced[]): Sourced[] {
  const ports = records.flatMap((sourced) => {
    if (sourced.record.kind !== 'port') return []
    const [first] = sourced.record.addresses
    return { sourced, key: `${sourced.record.network_id} ${first ? addressHex(address(first)) : ''}` }
  })
  ports.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
  return [...records.filter(({ record }) => record.kind !== 'port'), ...ports.map(({ sourced }) => sourced)]
}
