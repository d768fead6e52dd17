import type { InventoryRecord } from '../../client/inventory.ts'
import { address } from '../../core/ip/address.ts'
import { prefix } from '../../core/ip/prefix.ts'
import type { Pool } from '../../core/network/model.ts'
import { naturalOrder } from '../output.ts'
import { Blocks } from './blocks.ts'
import { type Existing, identityOf } from './existing.ts'
import type { Plan } from './plan.ts'

/** A subnet that an import makes or changes, or to which it adds ports. */
export interface SubnetReport {
  readonly network: string
  readonly cidr: string
  readonly is_new: boolean
  readonly gateway: string | null
  readonly pools: readonly Pool[]
  /** Its name, or else its id. Null if the input names none. */
  readonly project: string | null
  readonly new_ports: number
}

type Subnet = InventoryRecord<'subnet'>

export function subnetsIn({ fresh, updatedSubnets }: Plan, existing: Existing): SubnetReport[] {
  const changed = new Map([...fresh, ...updatedSubnets].map(({ record }) => [identityOf(record), record]))
  const nameOf = (kind: string, id: string): string => {
    const record = changed.get(`${kind} ${id}`) ?? existing.records.get(`${kind} ${id}`)
    return (record && 'name' in record && record.name) || id
  }
  const networks = new Map<string, Blocks<{ subnet: Subnet; ports: number }>>()
  for (const subnet of [...existing.of('subnet'), ...changed.values()]) {
    if (subnet.kind !== 'subnet') continue
    const blocks = networks.get(subnet.network_id) ?? new Blocks()
    networks.set(subnet.network_id, blocks)
    blocks.set(prefix(subnet.cidr), { subnet, ports: 0 })
  }
  for (const { record } of fresh) {
    if (record.kind !== 'port') continue
    const holders = record.addresses.map((text) => networks.get(record.network_id)?.holding(address(text)))
    for (const holder of new Set(holders)) if (holder) holder.ports++
  }
  return [...networks.values()]
    .flatMap((blocks) => blocks.values())
    .filter(({ subnet, ports }) => ports > 0 || changed.has(identityOf(subnet)))
    .map(({ subnet, ports }) => ({
      network: nameOf('network', subnet.network_id),
      cidr: subnet.cidr,
      is_new: !existing.records.has(identityOf(subnet)),
      gateway: subnet.gateway ?? null,
      pools: subnet.pools ?? [],
      project: subnet.project_id ? nameOf('project', subnet.project_id) : null,
      new_ports: ports,
    }))
    .sort((a, b) => naturalOrder(a.network, b.network) || naturalOrder(a.cidr, b.cidr))
}
