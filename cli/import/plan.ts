import { isDeepStrictEqual } from 'node:util'
import { type BerthClient, path } from '../../client/client.ts'
import type { InventoryRecord } from '../../client/inventory.ts'
import { KINDS } from '../../contract/inventory/records.ts'
import { folded } from '../../core/identity/model.ts'
import { DHCP_OWNER } from '../../core/network/model.ts'
import { isPartWay } from '../../core/operations/inventory/ports.ts'
import { type Existing, identityOf } from './existing.ts'
import { BadRow, type Findings, type Sourced } from './findings.ts'
import type { Converted } from './networks/records.ts'
import { send } from './send.ts'
import { Validator } from './validator.ts'

/** What an import will do. Making it writes nothing. */
export interface Plan {
  /** In the order in which they can be created. */
  readonly fresh: readonly Sourced[]
  readonly present: readonly Sourced[]
  readonly updatedSubnets: Converted['updatedSubnets']
}

/** If one of these differs from the deployment's, the same id stands for two things. */
const IDENTIFYING_FIELDS = [
  'network_id',
  'cidr',
  'segment_id',
  'type',
  'physical_network',
  'segmentation_id',
  'addresses',
]

export async function makePlan(
  client: BerthClient,
  source: Converted,
  existing: Existing,
  findings: Findings,
): Promise<Plan> {
  const records = distinct(source.records, findings).sort((a, b) => rank(a) - rank(b))
  await existing.readPorts(records.flatMap(({ record }) => (record.kind === 'port' ? record.network_id : [])))
  const present: Sourced[] = []
  const unknown = records.filter((sourced) => {
    const known = existing.records.get(identityOf(sourced.record))
    if (!known || isUnfinished(sourced.record, known)) return true
    findings.attempt(sourced.where, () => present.push(compared(sourced, known, findings)))
    return false
  })
  const candidates = withFirstSegments(withFreeNames(unknown, existing, findings))

  const refused = new Set<Sourced>()
  const structure = [...candidates.filter(({ record }) => record.kind !== 'port'), ...source.updatedSubnets]
  for await (const [sourced, { detail }] of send(client, structure, { dryRun: true })) {
    if (detail === undefined) continue
    findings.fault(sourced.where, detail)
    refused.add(sourced)
  }
  const updatedSubnets = source.updatedSubnets.filter((sourced) => !refused.has(sourced))

  const validator = new Validator()
  for (const record of [...existing.records.values(), ...updatedSubnets.map((it) => it.record)])
    validator.add({ record, where: '' })
  const fresh = candidates.filter(
    (sourced) => !refused.has(sourced) && findings.attempt(sourced.where, () => [validator.validateAndAdd(sourced)]),
  )
  await checkQuotas(client, fresh, existing, findings)
  return { fresh, present, updatedSubnets }
}

function rank({ record }: Sourced): number {
  return KINDS.indexOf(record.kind)
}

function distinct(records: readonly Sourced[], findings: Findings): Sourced[] {
  const seen = new Map<string, Sourced>()
  for (const sourced of records) {
    const identity = identityOf(sourced.record)
    const duplicate = seen.get(identity)
    if (!duplicate) seen.set(identity, sourced)
    else if (!isDeepStrictEqual(duplicate.record, sourced.record)) {
      findings.fault(sourced.where, `The ${identity} is also on ${duplicate.where}, with other values. Remove one.`)
    }
  }
  return [...seen.values()]
}

function isUnfinished(record: InventoryRecord, known: InventoryRecord): boolean {
  return record.kind === 'port' && known.kind === 'port' && isPartWay(known.addresses, record.addresses)
}

/** What the deployment holds is never overwritten, but a difference is reported. */
function compared(sourced: Sourced, known: InventoryRecord, findings: Findings): Sourced {
  const { record, where } = sourced
  // The DHCP scheduler may have changed these.
  if (record.kind === 'port' && record.device_owner === DHCP_OWNER) return sourced
  for (const [field, value] of Object.entries(record)) {
    const other: unknown = Reflect.get(known, field)
    const ordered = (it: unknown): unknown => (Array.isArray(it) ? it.toSorted() : it)
    if (value === undefined || isDeepStrictEqual(ordered(value), ordered(other))) continue
    if (IDENTIFYING_FIELDS.includes(field) && value !== null) {
      throw new BadRow(`The deployment has ${identityOf(record)} with the ${field} ${other}, not ${value}.`)
    }
    if (record.kind === 'segment' && field === 'dhcp') continue
    findings.note(where, `The deployment has this ${record.kind} with another ${field}, which is kept`)
  }
  return sourced
}

/** Every deployment has an "admin" of its own. Resources name their project by id, so the imported project is renamed. */
function withFreeNames(records: readonly Sourced[], existing: Existing, findings: Findings): Sourced[] {
  const taken = new Set(existing.of('project').map(({ name }) => folded(name)))
  return records.map((sourced) => {
    const { record, where } = sourced
    if (record.kind !== 'project') return sourced
    const name = taken.has(folded(record.name)) ? `${record.name.slice(0, 240)}-${record.id.slice(0, 8)}` : record.name
    taken.add(folded(name))
    if (name !== record.name) findings.note(where, `Another project is named ${record.name}, so this one is ${name}`)
    return { where, record: { ...record, name } }
  })
}

function withFirstSegments(records: readonly Sourced[]): Sourced[] {
  const segments = records.flatMap(({ record }) => (record.kind === 'segment' ? record : []))
  const firsts = new Map(segments.toReversed().map((segment) => [segment.network_id, segment]))
  return records.map(({ record, where }) => ({
    where,
    record: record.kind === 'network' ? { ...record, first_segment: firsts.get(record.id) } : record,
  }))
}

async function checkQuotas(
  client: BerthClient,
  fresh: readonly Sourced[],
  existing: Existing,
  findings: Findings,
): Promise<void> {
  const needs = new Map<string, Record<string, number>>()
  for (const { record } of fresh) {
    if (record.kind === 'project' || record.kind === 'host' || record.kind === 'segment') continue
    if (record.kind === 'segment_range' || (record.kind === 'port' && record.device_owner === DHCP_OWNER)) continue
    const [project, resource] = [
      record.project_id ?? existing.projectId,
      record.kind.replace('subnet_pool', 'subnetpool'),
    ]
    const need = needs.get(project) ?? {}
    need[resource] = (need[resource] ?? 0) + 1
    if (project) needs.set(project, need)
  }
  type Details = { quota: Record<string, { limit: number; used: number } | undefined> }
  for (const [project, need] of needs) {
    const { quota } = await client.connection.request<Details>('GET', path`/network/v2.0/quotas/${project}/details`)
    for (const [resource, count] of Object.entries(need)) {
      const { limit = -1, used = 0 } = quota[resource] ?? {}
      if (limit < 0 || used + count <= limit) continue
      findings.fault(`project ${project}`, `Its ${resource} quota is ${limit}, and it needs ${used + count}. Raise it.`)
    }
  }
}
