import { isDeepStrictEqual } from 'node:util'
import type { InventoryRecord } from '../../../client/inventory.ts'
import { folded } from '../../../core/identity/model.ts'
import { formatAddress } from '../../../core/ip/address.ts'
import { formatPrefix, hostRange } from '../../../core/ip/prefix.ts'
import { contains } from '../../../core/ip/range.ts'
import { isAddressPool } from '../../../core/operations/inventory/ports.ts'
import { derivedId } from '../../../core/platform/store/resource.ts'
import type { Existing } from '../existing.ts'
import { type Findings, quoted, type Sourced } from '../findings.ts'
import type { AddressRow, Details, Row } from '../sheets/rows.ts'
import { type Draft, Layout, type LayoutOptions } from './layout.ts'
import { isRepeat, listedTwice } from './nesting.ts'
import { networksOf, type Target } from './networks.ts'
import { shapeOf } from './pools.ts'

// Rows have no ids, so each follows from what makes the thing unique. That is what lets an import be run again.

export interface Converted {
  readonly records: Sourced[]
  /** Subnets of the deployment, with the pools and gateways that the rows give them. */
  readonly updatedSubnets: Sourced<InventoryRecord<'subnet'>>[]
}

export interface RowOptions extends LayoutOptions {
  /** For rows without a VRF. */
  readonly network?: string
}

export async function recordsOf(
  rows: readonly Row[],
  options: RowOptions,
  existing: Existing,
  findings: Findings,
): Promise<Converted> {
  const converter = new Converter(existing, findings)
  const targets = await networksOf(rows, options.network, existing, findings)
  await existing.readPorts(targets.map(({ network }) => network.id))
  for (const target of targets) converter.fill(target, options)
  return converter
}

class Converter implements Converted {
  readonly records: Sourced[] = []
  readonly updatedSubnets: Converted['updatedSubnets'] = []
  /** The ids of the projects that have a name or an id. */
  private readonly projects = new Map<string, Set<string>>()
  private readonly existing: Existing
  private readonly findings: Findings

  constructor(existing: Existing, findings: Findings) {
    this.existing = existing
    this.findings = findings
    for (const { name, id } of [...existing.of('project'), ...existing.outsideProjects]) {
      this.know(name, id)
      this.know(id, id)
    }
  }

  fill({ network, rows }: Target, options: LayoutOptions): void {
    const networkId = network.id
    const where = rows[0]?.where ?? ''
    if (this.existing.records.has(`network ${networkId}`))
      this.records.push({ record: network as InventoryRecord, where })
    else this.add(where, network)
    const { subnets, addresses } = new Layout(rows, this.existing.on(networkId, 'subnet'), options, this.findings)
    for (const draft of subnets) this.subnet(networkId, draft)
    const macs = new Map(this.existing.on(networkId, 'port').map(({ mac, id }) => [mac, id]))
    const listed = new Set(rows.flatMap((row) => (row.kind === 'address' ? row.address.value : [])))
    const seen = new Map<string, AddressRow>()
    for (const [row, subnet] of addresses) {
      if (onlyMarksEdge(row, subnet, listed)) {
        this.findings.leaveOut(row.where, "The subnet's network or broadcast address")
        continue
      }
      const text = formatAddress(row.address)
      const duplicate = seen.get(text)
      if (!duplicate) this.port(networkId, text, row, macs)
      else if (isRepeat(row, duplicate)) continue
      else if (row.shared && duplicate.shared)
        this.findings.leaveOut(row.where, 'A shared address: only its first row is kept')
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
      if (!isDeepStrictEqual(record, existing)) this.updatedSubnets.push({ record, where })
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
    const mac = taken ? { tags: [...details.tags, `mac:${row.mac}`] } : { mac: row.mac }
    const port = {
      kind: 'port',
      id,
      network_id: networkId,
      addresses: [text],
      device_id: row.device,
      ...details,
      ...mac,
    }
    this.add(row.where, port)
  }

  private described({ where, name, description, tags, tenant }: Row & Details): Omit<Details, 'tenant'> {
    return { name, description, tags, ...(tenant && { project_id: this.project(tenant, where) }) }
  }

  private know(name: string, id: string): void {
    this.projects.set(folded(name), (this.projects.get(folded(name)) ?? new Set()).add(id))
  }

  private project(name: string, where: string): string {
    const [known, ...others] = this.projects.get(folded(name)) ?? []
    if (others.length > 0) {
      const ids = [known, ...others].join(', ')
      this.findings.fault(where, `More than one project is called ${quoted(name)}. Write the id of one: ${ids}.`)
    }
    if (known) return known
    const id = derivedId('imported project', folded(name)).replaceAll('-', '')
    this.know(name, id)
    this.add(where, { kind: 'project', id, name })
    return id
  }

  private add(where: string, fields: object): void {
    this.records.push(...this.findings.record(where, fields))
  }
}

/** A sheet that lists every address of a subnet has rows for its first and last, which stand for no machine. */
function onlyMarksEdge(row: AddressRow, subnet: Draft, listed: ReadonlySet<bigint>): boolean {
  const { value } = row.address
  const tags = subnet.row?.tags ?? subnet.existing?.tags ?? []
  if (contains(hostRange(subnet.block), value) || row.mac || isAddressPool(tags)) return false
  const texts = [row.name, row.description, row.device, ...row.tags.map((tag) => tag.slice(tag.indexOf(':') + 1))]
  if (texts.some((text) => /^((sub)?net(work)?|broadcast|bcast)( (address|id|ip))?$/i.test(text))) return true
  return (
    !row.name && !row.description && !row.device && listed.has(value === subnet.block.first ? value + 1n : value - 1n)
  )
}
