import { isDeepStrictEqual } from 'node:util'
import type { InventoryRecord } from '../../../client/inventory.ts'
import { folded } from '../../../core/identity/model.ts'
import { formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix } from '../../../core/ip/prefix.ts'
import { groupBy } from '../../../core/platform/group-by.ts'
import { derivedId } from '../../../core/platform/store/resource.ts'
import type { Existing } from '../existing.ts'
import type { Findings, Sourced } from '../findings.ts'
import { type Draft, isRepeat, layOut, listedTwice, shapeOf } from './layout.ts'
import type { AddressRow, Details, Row } from './rows.ts'

// Rows have no ids, so each follows from what makes the thing unique. That is what lets an import be run again.

export interface Converted {
  readonly records: Sourced[]
  /** Subnets of the deployment, with the pools and gateways that the rows give them. */
  readonly updatedSubnets: Sourced<InventoryRecord<'subnet'>>[]
}

/** `fallback` is the network for rows without a VRF. */
export async function recordsOf(
  rows: readonly Row[],
  fallback: string,
  existing: Existing,
  findings: Findings,
): Promise<Converted> {
  const converter = new Converter(existing, findings)
  const networks = new Map<string, string | undefined>()
  const byNetwork = groupBy(rows, (row) => {
    const name = row.vrf || fallback
    // Typed as "Lab" here and "lab" there, it is still one address space.
    const key = folded(name)
    if (!networks.has(key)) networks.set(key, converter.network(name, row))
    return networks.get(key)
  })
  await existing.readPorts([...byNetwork.keys()].filter((id) => id !== undefined))
  for (const [id, own] of byNetwork) if (id) converter.fill(id, own)
  return converter
}

class Converter implements Converted {
  readonly records: Sourced[] = []
  readonly updatedSubnets: Converted['updatedSubnets'] = []
  private readonly projects: Map<string, string>
  private readonly existing: Existing
  private readonly findings: Findings

  constructor(existing: Existing, findings: Findings) {
    this.existing = existing
    this.findings = findings
    this.projects = new Map(existing.of('project').map(({ name, id }) => [folded(name), id]))
  }

  /** Only the importer's own network is taken by name, since any project can give one of its own that name. */
  network(name: string, { where, vrf }: Row): string | undefined {
    const id = derivedId('imported network', folded(name))
    const all = this.existing.of('network')
    const exact = all.filter((each) => each.id === id || (!vrf && each.id === name))
    const named = all.filter(
      (each) => folded(each.name) === folded(name) && each.project_id === this.existing.projectId,
    )
    const [found, other] = exact.length > 0 ? exact : named
    if (other) return void this.findings.fault(where, `Several networks are named ${name}. Rename all but one.`)
    if (found) this.records.push({ record: found, where })
    else this.add(where, { kind: 'network', id, name })
    return found?.id ?? id
  }

  fill(networkId: string, rows: readonly Row[]): void {
    const { subnets, addresses } = layOut(rows, this.existing.on(networkId, 'subnet'), this.findings)
    for (const draft of subnets) this.subnet(networkId, draft)
    const macs = new Map(this.existing.on(networkId, 'port').map(({ mac, id }) => [mac, id]))
    const seen = new Map<string, AddressRow>()
    for (const row of addresses) {
      const text = formatAddress(row.address)
      const duplicate = seen.get(text)
      if (!duplicate) this.port(networkId, text, row, macs)
      else if (isRepeat(row, duplicate)) continue
      else if (row.shared && duplicate.shared)
        this.findings.note(row.where, 'A shared address: only its first row is kept')
      else this.findings.fault(row.where, listedTwice(text, duplicate))
      seen.set(text, duplicate ?? row)
    }
  }

  private subnet(networkId: string, draft: Draft): void {
    const { where, existing, row, container } = draft
    const cidr = formatPrefix(draft.block)
    const shape = shapeOf(draft)
    const details = row && this.described(row)
    const tags = [...(details?.tags ?? []), ...(container ? [`container:${formatPrefix(container)}`] : [])]
    if (existing) {
      this.add(where, { ...existing, ...(details && { ...details, tags }) })
      const record = { ...existing, ...shape }
      if (!isDeepStrictEqual(record, existing))
        this.updatedSubnets.push({ record, where: draft.ranges[0]?.where ?? where })
    } else {
      const id = derivedId('imported subnet', networkId, cidr)
      if (shape.gateway === null) this.findings.note(where, 'No gateway is named, so the subnet has none')
      this.add(where, { kind: 'subnet', id, network_id: networkId, cidr, ...shape, ...details, tags })
    }
  }

  /** A MAC has one holder on a network, but one interface may have many addresses. */
  private port(networkId: string, text: string, row: AddressRow, macs: Map<string | undefined, string>): void {
    const id = derivedId('imported port', networkId, text)
    const taken = row.mac !== undefined && (macs.get(row.mac) ?? id) !== id
    if (taken) this.findings.note(row.where, 'Another port has this MAC, so it is kept as the tag mac:')
    else if (row.mac) macs.set(row.mac, id)
    const details = this.described(row)
    this.add(row.where, {
      ...{ kind: 'port', id, network_id: networkId, addresses: [text], device_id: row.device, ...details },
      ...(taken ? { tags: [...details.tags, `mac:${row.mac}`] } : { mac: row.mac }),
    })
  }

  private described({ where, name, description, tags, tenant }: Row & Details): Omit<Details, 'tenant'> {
    return { name, description, tags, ...(tenant && { project_id: this.project(tenant, where) }) }
  }

  private project(name: string, where: string): string {
    const known = this.projects.get(folded(name))
    if (known) return known
    const id = derivedId('imported project', folded(name)).replaceAll('-', '')
    this.projects.set(folded(name), id)
    this.add(where, { kind: 'project', id, name })
    return id
  }

  private add(where: string, fields: object): void {
    this.records.push(...this.findings.record(where, fields))
  }
}
