import { clip, contains, type Range, type RangeSet, sizeOf, totalSize } from '../../ip/range.ts'

/** Free positions that were all released at `since`. That is 0 once they have rested, or if they were never held. */
export interface Run extends Range {
  readonly since: number
}

/** Names one version of a page. A page never changes under the same version, so it can be cached for ever. */
export interface PageRef {
  readonly page: number
  readonly version: number
}

/** Sums up a page, so that a search can pass it by unread. `first` and `last` are both free. */
export interface Branch extends Range, PageRef {
  readonly free: bigint
  readonly oldest: number
  readonly newest: number
}

/** Sorted and disjoint. A leaf holds only runs; any other node holds only branches. */
export type Node = readonly (Run | Branch)[]

/** Where the nodes below the root are kept. */
export interface Pages {
  read(ref: PageRef): Promise<Node>
  /** Stores a node, in a new page unless one is named. */
  write(node: Node, page?: number): PageRef
  drop(page: number): void
}

/** Each keeps a node near 1 KB, which is one write unit. */
const MAX_RUNS = 32
const MAX_BRANCHES = 16

/**
 * A set of free positions: a B-tree of runs. Most never outgrow their root. One with 500 gaps has three levels, and
 * one with 100,000 has five.
 */
export class FreeTree {
  root: Node
  private readonly pages: Pages
  /** A position released at this time or before has rested. */
  private readonly restedBy: number

  constructor(root: Node, pages: Pages, restedBy: number) {
    this.root = root
    this.pages = pages
    this.restedBy = restedBy
  }

  /** Reads no page: false is certain, true is likely. */
  mayHaveRested(window: RangeSet): boolean {
    return this.root.some((entry) => oldestIn(entry) <= this.restedBy && clip(window, entry).length > 0)
  }

  /** Reads no page: nothing in the window was released before this. Infinite if nothing there is free. */
  earliestRelease(window: RangeSet): number {
    return Math.min(...this.root.filter((entry) => clip(window, entry).length > 0).map(oldestIn))
  }

  /** The lowest position in the window that is free and has rested. */
  async firstRested(window: RangeSet, node = this.root): Promise<bigint | undefined> {
    for (const entry of node) {
      const part = oldestIn(entry) <= this.restedBy ? clip(window, entry) : []
      if (part.length === 0) continue
      const found = isRun(entry) ? part[0]?.first : await this.firstRested(part, await this.pages.read(entry))
      if (found !== undefined) return found
    }
    return undefined
  }

  /** The free position in the window that was released longest ago. */
  async longestFree(window: RangeSet, node = this.root): Promise<Run | undefined> {
    let best: Run | undefined
    for (const entry of node.toSorted((a, b) => oldestIn(a) - oldestIn(b))) {
      if (best && best.since <= oldestIn(entry)) break
      const part = clip(window, entry)
      if (!part[0]) continue
      const found = isRun(entry)
        ? { ...part[0], since: entry.since }
        : await this.longestFree(part, await this.pages.read(entry))
      if (found && (!best || found.since < best.since)) best = found
    }
    return best
  }

  /** How many positions in the window are free, and how many of those are still resting. */
  async count(window: RangeSet, node = this.root): Promise<{ free: bigint; resting: bigint }> {
    const sum = { free: 0n, resting: 0n }
    for (const entry of node) {
      const part = clip(window, entry)
      if (part.length === 0) continue
      const resting = oldestIn(entry) > this.restedBy
      const alike = resting || newestIn(entry) <= this.restedBy
      if (isRun(entry) || (alike && totalSize(part) === sizeOf(entry))) {
        const free = isRun(entry) ? totalSize(part) : entry.free
        sum.free += free
        sum.resting += resting ? free : 0n
      } else {
        const below = await this.count(part, await this.pages.read(entry))
        sum.free += below.free
        sum.resting += below.resting
      }
    }
    return sum
  }

  /** Makes a position held. Returns false, changing nothing, if it was held already. */
  take(position: bigint): Promise<boolean> {
    return this.edit(position, (runs) => {
      const run = runs.find((candidate) => contains(candidate, position))
      if (!run) return undefined
      const sides = [
        { ...run, last: position - 1n },
        { ...run, first: position + 1n },
      ].filter((side) => side.first <= side.last)
      return runs.flatMap((other) => (other === run ? sides : other))
    })
  }

  /** Makes a position free. Returns false, changing nothing, if it was free already. */
  give(position: bigint, since: number): Promise<boolean> {
    return this.edit(position, (runs) => {
      if (runs.some((run) => contains(run, position))) return undefined
      const before = runs.filter((run) => run.last < position)
      return [...before, { first: position, last: position, since }, ...runs.slice(before.length)]
    })
  }

  private async edit(position: bigint, change: (runs: Run[]) => Run[] | undefined): Promise<boolean> {
    let root = await this.editBelow(this.root, position, change)
    if (!root) return false
    for (let [only] = root; root.length === 1 && only && !isRun(only); [only] = root) {
      root = await this.pages.read(only)
      this.pages.drop(only.page)
    }
    this.root = overflows(root) ? this.store(root) : root
    return true
  }

  /** Returns the changed node, which may now be empty or overflow. */
  private async editBelow(
    node: Node,
    at: bigint,
    change: (runs: Run[]) => Run[] | undefined,
  ): Promise<Node | undefined> {
    const branches = node.filter((entry) => !isRun(entry))
    const branch = branches.find(({ last }) => at <= last) ?? branches.at(-1)
    if (!branch || isRun(branch)) {
      const runs = change(node.filter(isRun))
      return runs && this.joined(runs)
    }
    const child = await this.editBelow(await this.pages.read(branch), at, change)
    if (!child) return undefined
    const stored = this.store(child, branch.page)
    return node.flatMap((entry) => (entry === branch ? stored : entry))
  }

  /** Stores a node in no page, one or two, as its size demands. */
  private store(node: Node, page?: number): Branch[] {
    if (overflows(node)) {
      const half = node.length >> 1
      return [...this.store(node.slice(0, half), page), ...this.store(node.slice(half))]
    }
    const [first, last] = [node[0]?.first, node.at(-1)?.last]
    if (first === undefined || last === undefined) {
      if (page !== undefined) this.pages.drop(page)
      return []
    }
    const free = node.reduce((sum, entry) => sum + (isRun(entry) ? sizeOf(entry) : entry.free), 0n)
    const [oldest, newest] = [Math.min(...node.map(oldestIn)), Math.max(...node.map(newestIn))]
    return [{ first, last, free, oldest, newest, ...this.pages.write(node, page) }]
  }

  /** Forgets when rested runs were released, which lets neighbours become one. */
  private joined(runs: readonly Run[]): Run[] {
    const joined: Run[] = []
    for (const run of runs) {
      const since = run.since <= this.restedBy ? 0 : run.since
      const previous = joined.at(-1)
      const extending = previous?.since === since && previous.last + 1n === run.first
      if (extending) joined[joined.length - 1] = { ...previous, last: run.last }
      else joined.push({ first: run.first, last: run.last, since })
    }
    return joined
  }
}

export function isRun(entry: Run | Branch): entry is Run {
  return 'since' in entry
}

function oldestIn(entry: Run | Branch): number {
  return isRun(entry) ? entry.since : entry.oldest
}

function newestIn(entry: Run | Branch): number {
  return isRun(entry) ? entry.since : entry.newest
}

function overflows(node: Node): boolean {
  return node.length > (node.every(isRun) ? MAX_RUNS : MAX_BRANCHES)
}

/** A node as text: entries between spaces, each a list of hex numbers between commas. */
export function encodeNode(node: Node): string {
  const fields = (entry: Run | Branch): (bigint | number)[] =>
    isRun(entry)
      ? [entry.first, entry.last, entry.since]
      : [entry.first, entry.last, entry.free, entry.oldest, entry.newest, entry.page, entry.version]
  const hex = (field: bigint | number): string => field.toString(16)
  return node.map((entry) => fields(entry).map(hex).join(',')).join(' ')
}

export function decodeNode(text: string): Node {
  if (text === '') return []
  return text.split(' ').map((entry) => {
    const [first = 0n, last = 0n, third = 0n, ...rest] = entry.split(',').map((field) => BigInt(`0x${field}`))
    if (rest.length === 0) return { first, last, since: Number(third) }
    const [oldest = 0, newest = 0, page = 0, version = 0] = rest.map(Number)
    return { first, last, free: third, oldest, newest, page, version }
  })
}
