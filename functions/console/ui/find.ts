import type { Filters, Port } from '../../../client/networks.ts'
import type { SearchResults } from '../../../client/search.ts'
import { formatAddress, parseAddress } from '../../../core/ip/address.ts'
import { parseMac } from '../../../core/ip/mac.ts'
import { type Prefix, parsePrefix } from '../../../core/ip/prefix.ts'
import type { Api } from './api.ts'
import { byLabel, labelOf } from './format.ts'
import { listShareNetworks, listShareServers } from './manila.ts'

export const MOST_FOUND = 100

/** What a search text stands for. */
export interface Reading {
  readonly text: string
  /** These two are in their one spelling. */
  readonly address?: string
  readonly mac?: string
  readonly block?: Prefix
}

/** Reads an address or a MAC as people paste it: with spaces, brackets, a port or a mask, or without separators. */
export function readingOf(text: string): Reading {
  const bare = text.replace(/\s/g, '').replace(/^[[(<"']+|[\])>"',;]+(:\d+)?$|[\])>]+(?=\/)/g, '')
  const [host = '', mask] = bare.replace(/^([\d.]+):\d+$/, '$1').split('/')
  const parsed = parseAddress(host)
  const mac = parseMac(bare) ?? parseMac(bare.replace(/^[\da-f]{12}$/i, (digits) => digits.replace(/..(?!$)/g, '$&:')))
  if (!parsed) return { text, mac }
  const address = formatAddress(parsed)
  const block = parsePrefix(`${address}/${mask}`) ?? parsePrefix(`${address}/${parsed.family === 4 ? 32 : 128}`)
  // The first address of a block names the block, and any other a machine in it.
  const namesBlock = block && block.first === parsed.value && block.last > block.first
  return { text, block, address: namesBlock ? undefined : address }
}

export interface FoundPorts extends Omit<SearchResults, 'ports'> {
  readonly ports: readonly Port[]
}

const NO_RESULTS: SearchResults = { ports: [], shares: [], past_holders: [], more: false }

/** Each of these questions is answered from an index, however many ports there are. */
export async function findPorts(
  api: Api,
  { text, address, mac, block }: Reading,
  network_id?: string,
): Promise<FoundPorts> {
  const results = block ? NO_RESULTS : await api.search.find(mac ?? text, { network_id, limit: MOST_FOUND })
  const exact = ['name', 'device_id', ...(api.admin ? ['binding:host_id'] : [])].map((field) => ({ [field]: text }))
  const questions: Filters[] = [
    ...(address ? [{ fixed_ips: `ip_address=${address}` }] : exact),
    ...(mac ? [{ mac_address: mac }] : []),
    ...(results.ports.length > 0 ? [{ id: results.ports.map(({ id }) => id) }] : []),
  ]
  const pages = await Promise.all(
    questions.map((each) => api.ports.page({ ...each, network_id, limit: MOST_FOUND + 1 })),
  )
  const ports = [...new Map(pages.flatMap((page) => page.items).map((port) => [port.id, port])).values()].sort(byLabel)
  return { ...results, ports: ports.slice(0, MOST_FOUND), more: results.more || ports.length > MOST_FOUND }
}

/** Something that has no page of its own in the results, with the page that shows it. */
export interface Other {
  readonly kind: string
  readonly section: string
  readonly to: { readonly id: string; readonly name: string }
}

/** The other things whose short ids the console shows. They have no index, so they are listed only for such an id. */
export async function findOthers(api: Api, text: string): Promise<Other[]> {
  const start = text.toLowerCase()
  if (!/^[\da-f]{8}[\da-f-]*$/.test(start)) return []
  const [networks, servers, segments] = await Promise.all([
    listShareNetworks(api),
    api.admin ? listShareServers(api) : [],
    api.admin ? api.segments.list({ fields: ['id', 'name', 'network_id'] }) : [],
  ])
  const others = <T extends Parameters<typeof labelOf>[0]>(
    kind: string,
    section: string,
    all: T[],
    pageOf: (each: T) => string,
  ): Other[] =>
    all
      .filter(({ id }) => id.startsWith(start))
      .map((each) => ({ kind, section, to: { id: pageOf(each), name: labelOf(each) } }))
  return [
    ...others('Share network', 'shares', networks, ({ id }) => id),
    ...others('Share server', 'shares', servers, (server) => server.share_network_id),
    ...others('Segment', 'networks', segments, (segment) => segment.network_id),
  ]
}
