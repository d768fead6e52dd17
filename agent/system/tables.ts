import { isIP } from 'node:net'
import pMap from 'p-map'
import { address, formatAddress } from '../../core/ip/address.ts'
import type { Unit } from '../blueprint.ts'
import type { SeenTable } from '../observed.ts'
import type { Marks } from '../options.ts'
import { ifMissing } from '../reason.ts'
import { execute } from './command.ts'

/** As `nft -j list` prints them. */
interface NftObject {
  readonly table?: { readonly family: string; readonly name: string }
  readonly chain?: { readonly name: string }
  readonly rule?: { readonly chain: string; readonly comment?: string }
  readonly set?: { readonly name: string; readonly elem?: readonly unknown[] }
}

/** So long may an element go unnoticed that someone else has added or deleted. */
const REREAD_SETS_MS = 10 * 60_000

/**
 * Reads the agent's nftables tables. Listing a set costs by its size, so it remembers the elements that the agent has put
 * there, and lists them only now and then, and after a failure.
 */
export class TableReader {
  private readonly marks: Marks
  private known = new Map<string, ReadonlySet<string>>()
  private listedAt = performance.now()

  constructor(marks: Marks) {
    this.marks = marks
  }

  /** A host without nftables has no tables, and needs none until it has a VNIC. */
  async read(): Promise<SeenTable[]> {
    if (performance.now() - this.listedAt > REREAD_SETS_MS) {
      this.known.clear()
      this.listedAt = performance.now()
    }
    const own = (await list('list', 'tables').catch(ifMissing([]))).flatMap(({ table }) =>
      table?.name.startsWith(this.marks.table) ? [table] : [],
    )
    return pMap(own, ({ family, name }) => this.readTable(family, name), { concurrency: 4 })
  }

  /** These units are now as designed. The sets of all others are forgotten. */
  remember(units: readonly Unit[]): void {
    this.known = new Map(
      units
        .flatMap(({ tables = [] }) => tables)
        .flatMap(({ family, name, sets = [] }) =>
          sets.map((set) => [`${family} ${this.marks.table}${name} ${set.name}`, set.elements] as const),
        ),
    )
  }

  private async readTable(family: string, name: string): Promise<SeenTable> {
    const chains = new Map<string, string[]>()
    const sets = new Map<string, ReadonlySet<string>>()
    let listed: Map<string, Set<string>> | undefined
    for (const { chain, rule, set } of await list('--terse', 'list', 'table', family, name)) {
      if (chain && !chains.has(chain.name)) chains.set(chain.name, [])
      if (rule && !chains.get(rule.chain)?.push(rule.comment ?? '')) chains.set(rule.chain, [rule.comment ?? ''])
      if (!set) continue
      const known = this.known.get(`${family} ${name} ${set.name}`)
      if (!known) listed ??= await elementsIn(family, name)
      sets.set(set.name, known ?? listed?.get(set.name) ?? new Set())
    }
    return { family, name, chains, sets }
  }
}

async function elementsIn(family: string, table: string): Promise<Map<string, Set<string>>> {
  const sets = (await list('list', 'table', family, table)).flatMap(({ set }) => set ?? [])
  // Someone else's set may hold anything, and is about to be deleted.
  const isAddress = (item: unknown): item is string => typeof item === 'string' && isIP(item) !== 0
  return new Map(sets.map(({ name, elem = [] }) => [name, new Set(elem.filter(isAddress).map(spelled))]))
}

/** The kernel's tools write a few IPv6 addresses otherwise than Berth does. */
function spelled(text: string): string {
  return text.includes(':') ? formatAddress(address(text)) : text
}

async function list(...words: string[]): Promise<NftObject[]> {
  return JSON.parse(await execute(['nft', '-j', ...words])).nftables
}
