import type { Blueprint, HostAddress, Unit } from '../blueprint.ts'
import type { Observed, PlacedAddress } from '../observed.ts'
import { type AgentOptions, type Marks, marksOf, unitFolder } from '../options.ts'
import { reasonOf } from '../reason.ts'
import { placedPath } from '../state.ts'
import { planDaemons } from './daemons.ts'
import { addAddress, adjustLink, adjustSysctls, clearLink, makeLink, matchesDesign } from './links.ts'
import { planNamespace } from './namespaces.ts'
import { planRemoval } from './removal.ts'
import { type Job, type Plan, run, type Step } from './steps.ts'
import { planTable } from './tables.ts'

type Options = Pick<AgentOptions, 'host' | 'stateDir'>

const ADDRESS_RECORD_UNIT = 'addresses'

/**
 * The steps from what there is to what there should be: none, once they are the same. Pure. Removals come first, since
 * a new segment may have the VLAN id or VNI of an old one.
 */
export function plan(blueprint: Blueprint, observed: Observed, options: Options): Plan {
  const jobs = blueprint.units.map((unit): Job => {
    const needs = [...(unit.needs ?? []), ...(unit.addresses ? [ADDRESS_RECORD_UNIT] : [])]
    try {
      return { unit: unit.name, needs, steps: planUnit(unit, observed, options) }
    } catch (error) {
      return { unit: unit.name, needs, steps: [], refusal: reasonOf(error) }
    }
  })
  const refusals = [...blueprint.refused].map(([unit, refusal]): Job => ({ unit, needs: [], steps: [], refusal }))
  return [
    planRemoval(blueprint, observed, options),
    [...refusals, planAddressRecord(blueprint, observed, options), ...jobs.filter((job) => job.needs.length === 0)],
    jobs.filter((job) => job.needs.length > 0),
  ]
}

function planUnit(unit: Unit, observed: Observed, options: Options): Step[] {
  const marks = marksOf(options.host)
  const { name, tables = [], folders = [], daemons = [] } = unit
  const inside = unit.namespace && planNamespace(name, unit.namespace, observed, marks)
  const { stops, starts } = planDaemons(daemons, (daemons.length > 0 && observed.daemons.get(name)) || new Map(), {
    folder: unitFolder(options, name),
    within: inside ? ['ip', 'netns', 'exec', marks.prefix + name] : [],
    contents: observed.files,
    uproots: inside?.uproots ?? (() => false),
  })
  return [
    ...stops,
    ...tables.flatMap((table) => planTable(name, table, observed, marks)),
    ...planHost(unit, observed, marks),
    ...(inside?.steps ?? []),
    ...folders.filter(({ path }) => !observed.folders.has(path)).map((folder): Step => ({ do: 'mkdir', ...folder })),
    ...starts,
    ...(inside?.routing ?? []),
  ]
}

function planHost(unit: Unit, observed: Observed, marks: Marks): Step[] {
  const { name, uplink, links = [], sysctls = {}, addresses = [], taps = [] } = unit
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
    ...taps
      .filter(({ device }) => observed.links.has(device) && !observed.links.get(device)?.master)
      .map(({ device, bridge }) => run('ip', 'link', 'set', 'dev', device, 'master', bridge)),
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
