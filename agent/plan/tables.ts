import type { AddressSet, Chain, Table } from '../blueprint.ts'
import type { SeenTable } from '../observed.ts'
import { digest, type Marks } from '../options.ts'
import type { Step } from './steps.ts'

export interface TablePlan {
  readonly steps: readonly Step[]
  /** The names of the chains and sets that are not as designed until the steps have run. */
  readonly stale: ReadonlySet<string>
}

/**
 * Corrects a table in one transaction, and touches only the chains and elements that differ. nftables lists rules in other
 * words than it was given, so each rule carries the digest of its chain: a chain is right when it has that many rules, all
 * with that digest.
 */
export function planTable(unit: string, table: Table, tables: readonly SeenTable[], marks: Marks): TablePlan {
  const name = marks.table + table.name
  const where = `${table.family} ${name}`
  const seen = tables.find((each) => each.family === table.family && each.name === name)
  const { chains: seenChains, sets: seenSets }: Pick<SeenTable, 'chains' | 'sets'> = seen ?? {
    chains: new Map(),
    sets: new Map(),
  }
  const chains = table.chains
    .map((chain) => ({ ...chain, comment: `${unit} ${digest(chain)}` }))
    .filter(({ name, rules, comment }) => {
      const comments = seenChains.get(name)
      return comments?.length !== rules.length || comments.some((each) => each !== comment)
    })
  const sets = (table.sets ?? [])
    .map((set) => ({ name: set.name, lines: setLines(where, set, seenSets.get(set.name)) }))
    .filter(({ lines }) => lines.length > 0)
  const surplusChains = surplus(seenChains, table.chains)
  const replaced = chains.filter((chain) => seenChains.has(chain.name))
  const script = [
    ...[...surplusChains, ...replaced.map((chain) => chain.name)].map((chain) => `flush chain ${where} ${chain}`),
    // A base chain is made anew, since its hook cannot be changed.
    ...replaced.filter((chain) => chain.hook).map((chain) => `delete chain ${where} ${chain.name}`),
    ...sets.flatMap(({ lines }) => lines),
    ...chains.map((chain) => addChain(where, chain)),
    ...chains.flatMap(({ name, rules, comment }) =>
      rules.map((rule) => `add rule ${where} ${name} ${rule} comment "${comment}"`),
    ),
  ]
  // Older kernels count a jump from a map until its transaction has ended, and refuse to delete the chain in the same one.
  const leftovers = [
    ...surplusChains.map((chain) => `delete chain ${where} ${chain}`),
    ...surplus(seenSets, table.sets ?? []).map((set) => `delete set ${where} ${set}`),
  ]
  return {
    steps: [script, leftovers]
      .filter((lines) => lines.length > 0)
      .map((lines) => nft([`add table ${where}`, ...lines])),
    stale: new Set([...chains, ...sets].map((part) => part.name)),
  }
}

function nft(lines: readonly string[]): Step {
  return { do: 'run', argv: ['nft', '-f', '-'], input: `${lines.join('\n')}\n` }
}

function surplus(seen: ReadonlyMap<string, unknown>, wanted: readonly { readonly name: string }[]): string[] {
  const names = new Set(wanted.map(({ name }) => name))
  return [...seen.keys()].filter((name) => !names.has(name))
}

function addChain(where: string, { name, hook }: Chain): string {
  return `add chain ${where} ${name}${hook ? ` { ${hook}; policy accept; }` : ''}`
}

function setLines(where: string, { name, type, elements }: AddressSet, seen?: ReadonlySet<string>): string[] {
  const change = (verb: string, from: Iterable<string>, except?: ReadonlySet<string>): string[] => {
    const items = [...from].filter((item) => !except?.has(item))
    return items.length > 0 ? [`${verb} element ${where} ${name} { ${items.join(', ')} }`] : []
  }
  if (!seen) return [`add set ${where} ${name} { type ${type}; }`, ...change('add', elements)]
  if (seen === elements) return []
  // Adding what is to go keeps its deletion from failing, if someone else has deleted it first.
  return [...change('add', seen, elements), ...change('delete', seen, elements), ...change('add', elements, seen)]
}
