import type { Blueprint, Daemon, Guard, HostAddress, Unit } from '../blueprint.ts'
import type { Observed, PlacedAddress } from '../observed.ts'
import { type AgentOptions, type Marks, marksOf, unitFolder } from '../options.ts'
import { reasonOf } from '../reason.ts'
import { placedPath } from '../state.ts'
import { planDaemons } from './daemons.ts'
import { addAddress, adjustLink, adjustSysctls, clearLink, makeLink, matchesDesign } from './links.ts'
import { planNamespace } from './namespaces.ts'
import { planRemoval } from './removal.ts'
import type { Job, Plan, Step } from './steps.ts'
import { planTable, type TablePlan } from './tables.ts'
import { closeTap, planAttachment, planClosing, planPlug } from './taps.ts'

type Options = Pick<AgentOptions, 'host' | 'stateDir'>

const ADDRESS_RECORD_UNIT = 'addresses'

/**
 * The steps from what there is to what there should be: none, once they are the same. Pure. Removals come first, since
 * a new segment may have the VLAN id or VNI of an old one.
 */
export function plan(blueprint: Blueprint, observed: Observed, options: Options): Plan {
  const marks = marksOf(options.host)
  const tables = new Map(blueprint.units.map((unit) => [unit.name, planTables(unit, observed, marks)]))
  const jobs = blueprint.units.map((unit): Job => {
    const { name, guard, plug } = unit
    const unguarded = guard && isStale(guard, tables.get(guard.unit))
    const needs = [
      ...(unit.needs ?? []),
      ...(unit.addresses ? [ADDRESS_RECORD_UNIT] : []),
      ...(unguarded ? [guard.unit] : []),
    ]
    // A tap that is plugged, and filtered as it should be, is left to serve whatever else fails.
    const device = unguarded ? guard.device : plug?.device
    const tap = observed.links.get(device ?? '')
    const exposed = device && tap && (tap.master ? unguarded : tap.up)
    const job = { unit: name, needs, ...(exposed && { onFailure: closeTap(device) }) }
    try {
      const own = tables.get(name) ?? []
      if (own instanceof Error) throw own
      return { ...job, steps: planUnit(unit, own, observed, options) }
    } catch (error) {
      return { ...job, steps: [], refusal: reasonOf(error) }
    }
  })
  const refusals = [...blueprint.refused].map(([unit, refusal]): Job => ({ unit, needs: [], steps: [], refusal }))
  return [
    // A tap is closed before it loses its filter.
    planClosing(blueprint, observed, marks),
    planRemoval(blueprint, observed, options),
    [...refusals, planAddressRecord(blueprint, observed, options), ...jobs.filter((job) => job.needs.length === 0)],
    jobs.filter((job) => job.needs.length > 0),
  ]
}

function planTables({ name, tables = [] }: Unit, observed: Observed, marks: Marks): TablePlan[] | Error {
  const { tables: seen } = observed
  if (seen instanceof Error) return tables.length > 0 ? seen : []
  return tables.map((table) => planTable(name, table, seen, marks))
}

function isStale({ parts }: Guard, tables: TablePlan[] | Error = []): boolean {
  return parts.some((part) => tables instanceof Error || tables.some(({ stale }) => stale.has(part)))
}

function planUnit(unit: Unit, tables: readonly TablePlan[], observed: Observed, options: Options): Step[] {
  const marks = marksOf(options.host)
  const { name, folders = [], daemons = [] } = unit
  const inside = unit.namespace && planNamespace(name, unit.namespace, observed, marks)
  const { stops, starts } = planDaemons(daemons, (daemons.length > 0 && observed.daemons.get(name)) || new Map(), {
    folder: unitFolder(options, name),
    within: inside ? wayInto(marks.prefix + name, daemons) : [],
    contents: observed.files,
    uproots: inside?.uproots ?? (() => false),
  })
  return [
    ...stops,
    ...tables.flatMap((table) => table.steps),
    ...planHost(unit, observed, marks),
    ...(inside?.steps ?? []),
    ...folders.filter(({ path }) => !observed.folders.has(path)).map((folder): Step => ({ do: 'mkdir', ...folder })),
    ...starts,
    ...(inside?.routing ?? []),
  ]
}

function planHost(unit: Unit, observed: Observed, marks: Marks): Step[] {
  const { name, uplink, links = [], sysctls = {}, addresses = [], taps = [], plug } = unit
  if (uplink && observed.links.get(uplink)?.kind !== 'bridge') {
    throw new Error(`This host has no Linux bridge named ${uplink}. Make it, or correct --bridge-mappings.`)
  }
  return [
    ...links.flatMap((link) =>
      matchesDesign(link, name, observed)
        ? adjustLink(link, observed)
        : [...clearLink(link.name, observed), ...makeLink(link, name, marks)],
    ),
    ...adjustSysctls(sysctls, observed),
    ...addresses.filter((at) => !isPresent(at, observed)).map((at) => addAddress(['ip'], at.device, at.address)),
    ...taps.flatMap((tap) => planAttachment(tap, observed)),
    ...(plug ? planPlug(plug, name, observed, marks) : []),
  ]
}

/**
 * An address cannot be marked, and may be on the operator's bridge. So it is written down before it is added, and one
 * that was there already is never taken for the agent's.
 */
function planAddressRecord({ units }: Blueprint, observed: Observed, options: Options): Job {
  const coming = units.flatMap(({ name, addresses = [] }) =>
    addresses.map((at): PlacedAddress => ({ unit: name, ...at })),
  )
  const placed = [
    ...observed.placed.filter((at) => isPresent(at, observed)),
    ...coming.filter((at) => !isPresent(at, observed)),
  ]
  const content = JSON.stringify(placed)
  const write: Step = { do: 'write', path: placedPath(options), content, mode: 0o600 }
  return { unit: ADDRESS_RECORD_UNIT, needs: [], steps: content === JSON.stringify(observed.placed) ? [] : [write] }
}

function isPresent({ device, address }: HostAddress, observed: Observed): boolean {
  return observed.links.get(device)?.addresses.includes(address) ?? false
}

/** `ip netns exec` gives its command a copy of the mounts, which later ones reach only on some hosts. */
function wayInto(namespace: string, daemons: readonly Daemon[]): string[] {
  if (daemons.some(({ followsMounts }) => followsMounts)) return ['nsenter', `--net=/run/netns/${namespace}`]
  return ['ip', 'netns', 'exec', namespace]
}
