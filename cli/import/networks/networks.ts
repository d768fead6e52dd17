import { folded } from '../../../core/identity/model.ts'
import { formatAddress } from '../../../core/ip/address.ts'
import { prefix } from '../../../core/ip/prefix.ts'
import { groupBy } from '../../../core/platform/group-by.ts'
import { Blocks } from '../blocks.ts'
import type { Existing } from '../existing.ts'
import { BadRow, type Findings, quoted } from '../findings.ts'
import type { Row, Space } from '../sheets/rows.ts'
import { type Found, NetworkFinder } from './finder.ts'
import { keyOf, mayBeIn, scopesOf, spaceOf } from './spaces.ts'

/** A network, new or in the deployment, with the rows that go to it. */
export interface Target {
  readonly network: Found
  readonly rows: Row[]
}

interface Placed {
  readonly space: Space
  readonly target: Target
}

/** Finds each row's network. `fallback` is the one that the user named for rows without a VRF. */
export async function networksOf(
  rows: readonly Row[],
  fallback: string | undefined,
  existing: Existing,
  findings: Findings,
): Promise<Target[]> {
  const groups = [...groupBy(rows, ({ space }) => JSON.stringify(space)).values()] as [Row, ...Row[]][]
  const spaces = new Map(groups.map(([{ space }]) => [keyOf(space), space]))
  const finder = new NetworkFinder([...spaces.values()], fallback, existing)
  await finder.readPorts()
  const targets = new Map<string, Target>()
  const targetFor = (network: Found): Target => {
    const target = targets.get(network.id) ?? { network, rows: [] }
    targets.set(network.id, target)
    return target
  }
  const placed = groups.flatMap((own) => {
    const [{ space, where }] = own
    const network = findings.attempt(where, () => finder.find(space))
    return network ? { space, own, target: targetFor(network) } : []
  })
  const earlier = existing.of('network').flatMap((network) => {
    const space = fallback === undefined && spaceOf(network)
    return space ? { space, target: targetFor(network) } : []
  })
  const listed = groupBy(placed, ({ target }) => target)
  const rowsOf = (target: Target): Row[] => listed.get(target)?.flatMap(({ own }) => own) ?? []
  const scoped = [...placed, ...earlier].filter(({ space }) => scopesOf(space).length > 0)
  const moves = new Map<Row, Target | undefined>()
  for (const { space, own, target } of placed) {
    const others = scoped.filter((other) => other.target !== target && mayBeIn(space, other.space))
    const choose = others.length > 0 ? chooser(target, others, rowsOf, existing, findings) : () => target
    for (const row of own)
      moves.set(
        row,
        findings.attempt(row.where, () => choose(row)),
      )
  }
  for (const row of rows) moves.get(row)?.rows.push(row)
  const used = [...targets.values()].filter((target) => target.rows.length > 0)
  noteLookalikes(used, findings)
  return used
}

/** "Lab-1" beside "Lab 1" may be a slip of the pen. Spaces are never merged, so the user is told. */
function noteLookalikes(targets: readonly Target[], findings: Findings): void {
  const lettersOf = ({ network }: Target): string => folded(network.name).replace(/[^\p{L}\p{N}]/gu, '')
  for (const alike of groupBy(targets, lettersOf).values()) {
    const names = [...new Set(alike.map(({ network }) => quoted(network.name)))]
    if (names.length < 2) continue
    const text = `${names.join(' and ')} are spelled almost alike, and are separate networks`
    for (const { rows } of alike) findings.note(rows[0]?.where ?? '', text)
  }
}

/** One file may name sections and another not. Then an address goes to the only space that has a subnet for it. */
function chooser(
  usual: Target,
  others: readonly Placed[],
  rowsOf: (target: Target) => Row[],
  existing: Existing,
  findings: Findings,
): (row: Row) => Target {
  const subnetsOf = (target: Target): Blocks<true> => {
    const blocks = new Blocks<true>()
    for (const { cidr } of existing.on(target.network.id, 'subnet')) blocks.set(prefix(cidr), true)
    for (const row of rowsOf(target)) if (row.kind === 'prefix' && !row.container) blocks.set(row.block, true)
    return blocks
  }
  const own = subnetsOf(usual)
  const hasPrefixes = rowsOf(usual).some(isPrefix)
  const candidates = [...new Set(others.map(({ target }) => target))].map((target) => {
    const rows = rowsOf(target)
    return { target, subnets: subnetsOf(target), lacksPrefixes: hasPrefixes && rows.length > 0 && !rows.some(isPrefix) }
  })
  return (row) => {
    // Prefixes go to a space that lists only addresses, and take their own addresses along.
    const followsPrefix = isPrefix(row) || own.holding(row.address)
    const takers = candidates.filter((it) => (followsPrefix ? it.lacksPrefixes : it.subnets.holding(row.address)))
    const [first, second] = takers.map(({ target }) => target)
    if (!first) return usual
    if (second) {
      const what = isPrefix(row) ? 'It' : formatAddress(row.address)
      const names = `${quoted(first.network.name)} or ${quoted(second.network.name)}`
      throw new BadRow(`${what} could be in ${names}. Give the file a column that says which.`)
    }
    findings.note(row.where, `Its file does not tell address spaces apart, so it goes to ${quoted(first.network.name)}`)
    return first
  }
}

function isPrefix(row: Row): row is Extract<Row, { kind: 'prefix' }> {
  return row.kind === 'prefix'
}
