import type { Blueprint } from '../blueprint.ts'
import type { Observed } from '../observed.ts'
import { type AgentOptions, marksOf, namespaceOf, unitFolder } from '../options.ts'
import { stopDaemon } from './daemons.ts'
import { unitOfLink } from './links.ts'
import { hostEndName } from './namespaces.ts'
import { type Job, run, type Step } from './steps.ts'

/** Removes what the agent made and no unit wants any more, each former unit in a job of its own. */
export function planRemoval(
  { units, refused, complete }: Blueprint,
  observed: Observed,
  options: Pick<AgentOptions, 'host' | 'stateDir'>,
): Job[] {
  if (!complete) return []
  const marks = marksOf(options.host)
  const jobs = new Map<string, Step[]>()
  const add = (unit: string, step: Step): void => {
    if (!refused.has(unit)) jobs.set(unit, [...(jobs.get(unit) ?? []), step])
  }
  const withDaemons = new Set(units.filter((unit) => unit.daemons?.length).map((unit) => unit.name))
  const idle = [...observed.daemons].filter(([unit]) => !withDaemons.has(unit))
  for (const [unit, daemons] of idle) {
    for (const [name, daemon] of daemons) add(unit, stopDaemon(unitFolder(options, unit), name, daemon))
  }

  const addresses = new Set(units.flatMap((unit) => unit.addresses ?? []).map((at) => `${at.device} ${at.address}`))
  const links = new Set(
    units.flatMap(({ name, links = [], namespace }) => [
      ...links.map((link) => link.name),
      ...(namespace?.ports.map((port) => hostEndName(name, port, marks)) ?? []),
    ]),
  )
  for (const { unit, device, address } of observed.placed) {
    const link = observed.links.get(device)
    const goesWithLink = link?.own && !links.has(device)
    if (addresses.has(`${device} ${address}`) || goesWithLink || !link?.addresses.includes(address)) continue
    add(unit, run('ip', 'address', 'delete', address, 'dev', device))
  }
  for (const [name, link] of observed.links) {
    if (link.own && !links.has(name)) add(unitOfLink(link) ?? name, run('ip', 'link', 'delete', 'dev', name))
  }

  const tables = new Set(units.flatMap((unit) => unit.tables ?? []).map((t) => `${t.family} ${marks.table}${t.name}`))
  for (const { family, name, chains } of observed.tables instanceof Error ? [] : observed.tables) {
    if (tables.has(`${family} ${name}`)) continue
    add([...chains.values()].flat()[0]?.split(' ')[0] || name, run('nft', 'delete', 'table', family, name))
  }

  const housed = new Set(units.filter((unit) => unit.namespace).map((unit) => unit.name))
  for (const unit of observed.namespaces.keys()) {
    if (!housed.has(unit)) add(unit, run('ip', 'netns', 'delete', namespaceOf(options, unit)))
  }
  for (const [unit] of idle) add(unit, { do: 'remove', path: unitFolder(options, unit) })
  return [...jobs].map(([unit, steps]) => ({ unit, needs: [], steps }))
}
