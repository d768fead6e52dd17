import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import { address } from '../../ip/address.ts'
import { contains, overlaps } from '../../ip/range.ts'
import { segmentSettings } from '../../network/segments/ranges/settings.ts'
import { fault } from '../../platform/config/faults.ts'
import type { Sections } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'
import { elevated } from '../../platform/context.ts'
import { collect } from '../../platform/store/read.ts'
import { confirmRows } from '../../platform/store/transactional-read.ts'
import { requireCount } from '../members.ts'
import { type Allocation, type ShareServer, shareServers } from '../model.ts'
import { transactGetUsage } from '../usage.ts'
import { helpersOf, openBackends, serviceName, usageId } from './backends.ts'
import { type Backend, type Helper, readBackends } from './config.ts'
import { conflictingNetwork, flatNetworkOf } from './helpers/flat/flat.ts'
import { checkMove } from './move-check.ts'

/** What is wrong with the back ends of a configuration, or with changing to it from the current one. */
export async function checkShareConfig(ctx: Context, next: Sections, current: Sections): Promise<string[]> {
  const { backends, faults } = readBackends(ctx, next)
  if (faults.length > 0) return faults
  // The checks below add to `faults` through `Section.report`.
  const helpers = helpersOf(backends)
  for (const [index, helper] of helpers.entries())
    for (const other of helpers.slice(0, index)) checkNoOverlap(helper, other)
  for (const helper of helpers) if (helper.pluginName === 'flat') await checkSegment(ctx, helper, next)

  const now = openBackends(ctx, current)
  // Only those that change, or another system's outage would block every change of the configuration.
  const known = helpersOf(now.backends).map(({ recipe }) => recipe)
  for (const { check, recipe, section } of helpers) {
    if (!known.some((old) => isDeepStrictEqual(old, recipe))) await section.check(async () => check?.(elevated(ctx)))
  }
  for (const name of [...now.backends.map((backend) => backend.name), ...now.unopened]) {
    const { shares, servers } = await transactGetUsage(ctx, usageId({ name }))
    if (shares === 0 && servers === 0) continue
    const held = `${shares} share(s) and ${servers} share server(s)`
    const [before, after] = [now.backends, backends].map((list) => list.find((backend) => backend.name === name))
    if (after) {
      const running = await serversOf(ctx, name, servers)
      if (before) {
        checkUnchanged(before, after, running, held)
        await checkMove(ctx, before, after, running, held)
      } else checkReopened(after, running, held)
    } else {
      const key = next.DEFAULT?.enabled_share_backends ? 'enabled_share_backends' : 'enabled_backends'
      faults.push(fault('DEFAULT', key, `leaves out ${name}, which has ${held}. Delete them first`))
    }
  }
  return faults
}

/**
 * The transaction that stores the configuration is not conditional on these rows, so confirm that none is half written.
 */
async function serversOf(ctx: Context, backend: string, count: number): Promise<ShareServer[]> {
  const rows = await collect(shareServers.by(ctx, 'backend', backend))
  await confirmRows(ctx, rows)
  return requireCount(count, rows, `the servers of back end ${backend}`).map(({ data }) => data)
}

/** Checks now that a flat helper can have its segment, since its network is only created after the file is stored. */
async function checkSegment(ctx: Context, { section }: Helper, next: Sections): Promise<void> {
  const allowed = v.safeParse(segmentSettings.schema, next.segments ?? {})
  if (!allowed.success) return
  const wanted = flatNetworkOf(section)
  const { type, physicalNetwork, segmentationId } = wanted
  const { types, physical_networks: names } = allowed.output
  if (!types.includes(type)) section.report('network_type', `${type} is not among the types of [segments]`)
  if (physicalNetwork && names.length > 0 && !names.includes(physicalNetwork)) {
    section.report('physical_network', `must be one of the physical_networks of [segments], not ${physicalNetwork}`)
  }
  const conflict = await conflictingNetwork(ctx, wanted)
  if (!conflict) return
  const cause = `${segmentationId ?? physicalNetwork} is in use by network ${conflict}`
  const key = segmentationId === null ? 'physical_network' : 'segmentation_id'
  section.report(key, `${cause}. Choose another, or name that network with plugin = neutron`)
}

/** Each range is a network of its own, so nothing else would keep two from handing out one address. */
function checkNoOverlap({ range, section }: Helper, other: Helper): void {
  if (!range || !other.range) return
  const theirs = other.range
  const advice = 'Let the back ends name one helper'
  if (range.wire !== null && range.wire === theirs.wire) {
    const key = section.values.physical_network ? 'physical_network' : 'segmentation_id'
    section.report(key, `[${other.section.name}] is on ${range.wire} too. ${advice}`)
  } else if (range.family === theirs.family && (range.wire === null || theirs.wire === null)) {
    const shared = range.addresses.some((mine) => theirs.addresses.some((each) => overlaps(mine, each)))
    if (shared) section.report('ip_range', `overlaps that of [${other.section.name}]. ${advice}, or part the ranges`)
  }
}

/** For a back end that could not be opened before: its earlier host is known only from its servers. */
function checkReopened(after: Backend, servers: readonly ShareServer[], held: string): void {
  const service = servers[0]?.host
  if (!service || service === serviceName(after)) return
  const host = service.slice(0, service.lastIndexOf('@'))
  after.section.report('host', `must stay ${host} while the back end has ${held}. Delete them first`)
}

function checkUnchanged(before: Backend, after: Backend, servers: readonly ShareServer[], held: string): void {
  const keys = { driver: 'driverName', mode: 'mode', availability_zone: 'zone' } as const
  for (const [key, field] of Object.entries(keys)) {
    if (before[field] === after[field]) continue
    after.section.report(key, `must stay ${before[field]} while the back end has ${held}. Delete them first`)
  }
  const [was, is] = [before, after].map(({ section }) => section.values.export_addresses?.replaceAll(' ', ''))
  if (was !== is)
    after.section.report('export_addresses', `must stay ${was} while the back end has ${held}. Delete them first`)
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
    if (next?.section.name === old.section.name) checkHelperUnchanged(old, next, used)
    else after.section.report(key, `must stay ${old.section.name} while share servers use it. Delete them first`)
  }
}

function checkHelperUnchanged(old: Helper, next: Helper, used: readonly Allocation[]): void {
  const now: Record<string, string> = { plugin: next.pluginName, ...next.fixed }
  const changed = Object.entries({ plugin: old.pluginName, ...old.fixed }).find(([key, value]) => now[key] !== value)
  const stranded = used.find(
    (each) => next.range && !next.range.addresses.some((range) => contains(range, address(each.address).value)),
  )
  const moved = Boolean(old.release) !== Boolean(next.release) && old.pluginName === 'neutron'
  if (moved && !changed)
    next.section.report(undefined, 'has share servers, so [neutron] cannot be turned on or off. Delete them first')
  else if (changed)
    next.section.report(changed[0], 'cannot change while share servers use this helper. Delete them first')
  else if (stranded) next.section.report('ip_range', `leaves out ${stranded.address}, which a share server holds`)
}
