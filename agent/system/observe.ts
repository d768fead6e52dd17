import { existsSync } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import pMap from 'p-map'
import type { Blueprint, Route } from '../blueprint.ts'
import { canonical, everywhere, isV6 } from '../design/values.ts'
import type { Observed, PlacedAddress, SeenLink, SeenNamespace } from '../observed.ts'
import { type AgentOptions, type Marks, marksOf, unitFolder, unitsFolder } from '../options.ts'
import { ifMissing } from '../reason.ts'
import { placedPath } from '../state.ts'
import { execute } from './command.ts'
import { observeDaemons } from './daemons.ts'
import { readJson } from './files.ts'
import { TableReader } from './tables.ts'

export const NAMESPACES = '/run/netns'

/** As `ip -j -d -N link` and `ip -j address` print them. */
interface IpLink {
  readonly ifname: string
  readonly ifalias?: string
  readonly flags: readonly string[]
  readonly mtu: number
  readonly group?: string
  readonly master?: string
  readonly address?: string
  readonly linkinfo?: { readonly info_kind?: string }
  readonly addr_info?: readonly { readonly local: string; readonly prefixlen: number }[]
}

interface IpRoute {
  readonly dst: string
  readonly gateway?: string
  readonly dev: string
  /** The kernel gives each IPv6 route one, and no IPv4 route. */
  readonly pref?: string
}

interface FdbEntry {
  readonly mac: string
  readonly ifname: string
  readonly dst?: string
}

/** Reads the host, and changes nothing. The blueprint says which settings and folders are of interest. */
export async function observe(
  { units, complete }: Blueprint,
  options: Pick<AgentOptions, 'host' | 'stateDir'>,
  nftables = new TableReader(marksOf(options.host)),
): Promise<Observed> {
  const marks = marksOf(options.host)
  const keys = units
    .flatMap((unit) => [unit, ...(unit.links ?? [])])
    .flatMap(({ sysctls = {} }) => Object.keys(sysctls))
  const [links, sysctls, namespaces, tables, daemons, placed] = await Promise.all([
    observeHostLinks(marks),
    observeSysctls(keys),
    // Each costs a process, and none is removed until the blueprint is complete.
    complete || units.some((unit) => unit.namespace) ? observeNamespaces(marks) : new Map(),
    nftables.read().catch((error: Error) => error),
    observeDaemons(unitsFolder(options)),
    readJson<PlacedAddress[]>(placedPath(options), { lenient: true }),
  ])
  const folders = new Set(units.flatMap((unit) => unit.folders?.map(({ path }) => path) ?? []).filter(existsSync))
  const paths = units.flatMap(({ name, daemons = [] }) =>
    daemons.flatMap(({ upkeep }) => upkeep?.reads.map((file) => join(unitFolder(options, name), file)) ?? []),
  )
  const read = async (path: string): Promise<[string, string]> => [
    path,
    await readFile(path, 'utf8').catch(ifMissing('')),
  ]
  const files = new Map(await pMap(paths, read, { concurrency: 4 }))
  return { links, sysctls, namespaces, tables, daemons, folders, files, placed: placed ?? [] }
}

async function observeHostLinks(marks: Marks): Promise<Map<string, SeenLink>> {
  const { links } = await observeNetwork([], marks)
  if (![...links.values()].some(({ own, kind }) => own && kind === 'vxlan')) return links
  const entries: FdbEntry[] = JSON.parse(await execute(['bridge', '-j', 'fdb', 'show', 'state', 'permanent']))
  const peers = new Map<string, string[]>()
  for (const { mac, ifname, dst } of entries) {
    if (!dst || mac !== '00:00:00:00:00:00') continue
    if (!peers.get(ifname)?.push(canonical(dst))) peers.set(ifname, [canonical(dst)])
  }
  return new Map([...links].map(([name, link]) => [name, { ...link, floodTo: peers.get(name) ?? [] }]))
}

async function observeNamespaces(marks: Marks): Promise<Observed['namespaces']> {
  const names = (await readdir(NAMESPACES).catch(ifMissing<string[]>([]))).filter((n) => n.startsWith(marks.prefix))
  const read = async (name: string): Promise<[string, SeenNamespace | 'dead' | Error]> => [
    name.slice(marks.prefix.length),
    await observeNetwork(['-n', name], marks).catch((error: Error) =>
      /setting the network namespace .* Invalid argument/.test(error.message) ? 'dead' : error,
    ),
  ]
  return new Map(await pMap(names, read, { concurrency: 4 }))
}

/** One process for each namespace, however much is in it. The host's own routes may be many, and are not read. */
async function observeNetwork(
  where: string[],
  marks: Marks,
): Promise<SeenNamespace & { links: Map<string, SeenLink> }> {
  const queries = ['link show', 'address show', ...(where.length > 0 ? ['route show table all proto static'] : [])]
  const output = await execute(['ip', ...where, '-j', '-d', '-N', '-batch', '-'], `${queries.join('\n')}\n`)
  const [links = [], addressed = [], routes = []] = output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const addresses = new Map((addressed as IpLink[]).map((link) => [link.ifname, link.addr_info ?? []]))
  const seen = (link: IpLink): SeenLink => ({
    kind: link.linkinfo?.info_kind,
    own: link.group === String(marks.group),
    alias: link.ifalias,
    mac: link.address ?? '',
    mtu: link.mtu,
    up: link.flags.includes('UP'),
    master: link.master,
    addresses: (addresses.get(link.ifname) ?? [])
      .filter(({ local }) => local && !/^(fe80:|127\.0\.0\.1$|::1$)/.test(local))
      .map(({ local, prefixlen }) => canonical(`${local}/${prefixlen}`)),
    floodTo: [],
  })
  return { links: new Map((links as IpLink[]).map((link) => [link.ifname, seen(link)])), routes: routes.map(routeOf) }
}

function routeOf({ dst, gateway, dev, pref }: IpRoute): Route {
  const single = `${dst}/${isV6(dst) ? 128 : 32}`
  const destination = dst === 'default' ? everywhere(pref ? '::' : '') : canonical(dst.includes('/') ? dst : single)
  return { destination, device: dev, via: gateway && canonical(gateway) }
}

async function observeSysctls(keys: readonly string[]): Promise<Map<string, string>> {
  const values = new Map<string, string>()
  for (const key of new Set(keys)) {
    const value = await readFile(`/proc/sys/${key}`, 'utf8').catch(ifMissing(undefined))
    if (value !== undefined) values.set(key, value.trim())
  }
  return values
}
