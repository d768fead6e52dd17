import * as v from 'valibot'
import { address } from '../../ip/address.ts'
import { contains, overlaps } from '../../ip/range.ts'
import { segmentSettings } from '../../network/segments/ranges/settings.ts'
import { fault } from '../../platform/config/faults.ts'
import type { Sections } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import { collect } from '../../platform/store/read.ts'
import { confirmRows } from '../../platform/store/transactional-read.ts'
import { exactly } from '../members.ts'
import { type Allocation, type ShareServer, shareServers } from '../model.ts'
import { settledUsage } from '../usage.ts'
import { helpersOf, readingOf, serviceName, usageId } from './backends.ts'
import { type Backend, type Helper, readBackends } from './config.ts'
import { flatNetworkOf, rivalFor } from './helpers/flat/flat.ts'

/** What is wrong with the back ends of a configuration, or with changing to it from the current one. */
export async function checkShareConfig(ctx: Context, next: Sections, current: Sections): Promise<string[]> {
  const { backends, faults } = readBackends(ctx, next)
  if (faults.length > 0) return faults
  // Sections blame into `faults`.
  const helpers = helpersOf(backends)
  for (const [index, helper] of helpers.entries())
    for (const other of helpers.slice(0, index)) checkApart(helper, other)
  for (const helper of helpers) if (helper.pluginName === 'flat') await checkSegment(ctx, helper, next)

  const now = readingOf(ctx, current)
  for (const name of [...now.backends.map((backend) => backend.name), ...now.unopened]) {
    const { shares, servers } = await settledUsage(ctx, usageId({ name }))
    if (shares === 0 && servers === 0) continue
    const held = `${shares} share(s) and ${servers} share server(s)`
    const [before, after] = [now.backends, backends].map((list) => list.find((backend) => backend.name === name))
    if (after) {
      const running = await serversOf(ctx, name, servers)
      if (before) checkKept(before, after, running, held)
      else checkMended(after, running, held)
    } else {
      const key = next.DEFAULT?.enabled_share_backends ? 'enabled_share_backends' : 'enabled_backends'
      faults.push(fault('DEFAULT', key, `leaves out ${name}, which has ${held}. Delete them first`))
    }
  }
  return faults
}

/** The plan that stores the file holds none of them, so it must not see a transaction on them halfway. */
async function serversOf(ctx: Context, backend: string, count: number): Promise<ShareServer[]> {
  const rows = await collect(shareServers.by(ctx, 'backend', backend))
  await confirmRows(ctx, rows)
  return exactly(count, rows, `the servers of back end ${backend}`).map(({ data }) => data)
}

/** A flat helper's network is made once the file is stored, which is too late to learn that it cannot have its segment. */
async function checkSegment(ctx: Context, { section }: Helper, next: Sections): Promise<void> {
  const allowed = v.safeParse(segmentSettings.schema, next.segments ?? {})
  if (!allowed.success) return
  const wanted = flatNetworkOf(section)
  const { type, physicalNetwork, segmentationId } = wanted
  const { types, physical_networks: names } = allowed.output
  if (!types.includes(type)) section.blame('network_type', `${type} is not among the types of [segments]`)
  if (physicalNetwork && names.length > 0 && !names.includes(physicalNetwork)) {
    section.blame('physical_network', `must be one of the physical_networks of [segments], not ${physicalNetwork}`)
  }
  const rival = await rivalFor(ctx, wanted)
  if (!rival) return
  const cause = `${segmentationId ?? physicalNetwork} is in use by network ${rival}`
  const key = segmentationId === null ? 'physical_network' : 'segmentation_id'
  section.blame(key, `${cause}. Choose another, or name that network with plugin = neutron`)
}

/** Each range is a network of its own, so nothing else would keep two from handing out one address. */
function checkApart({ range, section }: Helper, other: Helper): void {
  if (!range || !other.range) return
  const theirs = other.range
  const advice = 'Let the back ends name one helper'
  if (range.wire !== null && range.wire === theirs.wire) {
    const key = section.values.physical_network ? 'physical_network' : 'segmentation_id'
    section.blame(key, `[${other.section.name}] is on ${range.wire} too. ${advice}`)
  } else if (range.family === theirs.family && (range.wire === null || theirs.wire === null)) {
    const shared = range.addresses.some((mine) => theirs.addresses.some((each) => overlaps(mine, each)))
    if (shared) section.blame('ip_range', `overlaps that of [${other.section.name}]. ${advice}, or part the ranges`)
  }
}

/** A back end that cannot be opened is known only by its servers. */
function checkMended(after: Backend, servers: readonly ShareServer[], held: string): void {
  const service = servers[0]?.host
  if (!service || service === serviceName(after)) return
  const host = service.slice(0, service.lastIndexOf('@'))
  after.section.blame('host', `must stay ${host} while the back end has ${held}. Delete them first`)
}

function checkKept(before: Backend, after: Backend, servers: readonly ShareServer[], held: string): void {
  const keys = { driver: 'driverName', mode: 'mode', host: 'host', availability_zone: 'zone' } as const
  for (const [key, field] of Object.entries(keys)) {
    if (before[field] === after[field]) continue
    after.section.blame(key, `must stay ${before[field]} while the back end has ${held}. Delete them first`)
  }
  // A server that is being set up has yet to list its addresses.
  const busy = servers.some(({ pending }) => pending !== null)
  const allocations = servers.flatMap((server) => server.allocations)
  for (const [key, field] of [
    ['network_helper', 'helper'],
    ['admin_network_helper', 'adminHelper'],
  ] as const) {
    const used = allocations.filter(({ shareSubnetId }) => (shareSubnetId === null) === (field === 'adminHelper'))
    const [old, next] = [before[field], after[field]]
    if (!old || (used.length === 0 && !busy)) continue
    if (next?.section.name === old.section.name) checkHelperKept(old, next, used)
    else after.section.blame(key, `must stay ${old.section.name} while share servers use it. Delete them first`)
  }
}

function checkHelperKept(old: Helper, next: Helper, used: readonly Allocation[]): void {
  const now: Record<string, string> = { plugin: next.pluginName, ...next.fixed }
  const changed = Object.entries({ plugin: old.pluginName, ...old.fixed }).find(([key, value]) => now[key] !== value)
  const stranded = used.find(
    (each) => next.range && !next.range.addresses.some((range) => contains(range, address(each.address).value)),
  )
  if (changed) next.section.blame(changed[0], 'cannot change while share servers use this helper. Delete them first')
  else if (stranded) next.section.blame('ip_range', `leaves out ${stranded.address}, which a share server holds`)
}
