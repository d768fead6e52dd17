import type { Link, Sysctls } from '../blueprint.ts'
import { isV6 } from '../design/values.ts'
import type { Observed, SeenLink } from '../observed.ts'
import { digest, type Marks } from '../options.ts'
import { run, type Step } from './steps.ts'

const EVERY_MAC = '00:00:00:00:00:00'

/** The unit that a link was made for, by its alias. */
export function unitOfLink({ alias }: SeenLink): string | undefined {
  return alias?.split(' ')[1]
}

/** Whether the link exists as it was designed. Its alias says from what it was made. */
export function matchesDesign(link: Link, unit: string, observed: Observed): boolean {
  const seen = observed.links.get(link.name)
  return seen?.own === true && seen.alias === aliasOf(link, unit)
}

/** Deletes what stands in the way of making a link, if the agent made that too. */
export function clearLink(name: string, observed: Observed): Step[] {
  const seen = observed.links.get(name)
  if (!seen) return []
  if (!seen.own) throw new Error(`A link named ${name} exists that this agent did not make. Rename or delete it.`)
  return [run('ip', 'link', 'delete', 'dev', name)]
}

export function makeLink(link: Link, unit: string, marks: Marks): Step[] {
  const { name, creation, mtu, master, sysctls, floodTo = [] } = link
  return [
    run('ip', 'link', 'add', 'name', name, 'group', String(marks.group), ...creation),
    ...setSysctls(sysctls),
    run('ip', 'link', 'set', 'dev', name, 'alias', aliasOf(link, unit), ...settings(mtu, master)),
    ...floodTo.map((peer) => flood('append', name, peer)),
  ]
}

/** Corrects what can be changed without making the link again. */
export function adjustLink({ name, mtu, master, sysctls, floodTo }: Link, observed: Observed): Step[] {
  const seen = observed.links.get(name)
  if (!seen) return []
  const upToDate = seen.up && seen.mtu === mtu && seen.master === master
  return [
    ...adjustSysctls(sysctls, observed),
    ...(upToDate ? [] : [run('ip', 'link', 'set', 'dev', name, ...settings(mtu, master))]),
    ...without(floodTo ?? [], seen.floodTo).map((peer) => flood('append', name, peer)),
    ...without(seen.floodTo, floodTo ?? seen.floodTo).map((peer) => flood('delete', name, peer)),
  ]
}

/** A setting that this kernel lacks, as IPv6's where that is switched off, is skipped. */
export function adjustSysctls(sysctls: Sysctls, observed: Observed): Step[] {
  const wrong = Object.entries(sysctls).filter(([key, value]) => (observed.sysctls.get(key) ?? value) !== value)
  return setSysctls(Object.fromEntries(wrong))
}

export function setSysctls(sysctls: Sysctls, within: readonly string[] = []): Step[] {
  const pairs = Object.entries(sysctls).map(([key, value]) => `${key}=${value}`)
  return pairs.length > 0 ? [run(...within, 'sysctl', '-q', '-e', '-w', ...pairs)] : []
}

/** Berth has made sure that the address is unique, and a daemon cannot bind it while the kernel checks again. */
export function addAddress(ip: readonly string[], device: string, address: string): Step {
  return run(...ip, 'address', 'replace', address, 'dev', device, ...(isV6(address) ? ['nodad'] : []))
}

export function without(items: readonly string[], others: readonly string[]): string[] {
  const excluded = new Set(others)
  return [...new Set(items)].filter((item) => !excluded.has(item))
}

function aliasOf(link: Link, unit: string): string {
  return `berth ${unit} ${digest(link.creation)}`
}

function settings(mtu: number, master: string | undefined): string[] {
  return ['mtu', String(mtu), ...(master ? ['master', master] : ['nomaster']), 'up']
}

function flood(verb: string, device: string, peer: string): Step {
  return run('bridge', 'fdb', verb, EVERY_MAC, 'dev', device, 'dst', peer)
}
