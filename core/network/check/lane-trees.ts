import { isDeepStrictEqual } from 'node:util'
import { sizeOf } from '../../ip/range.ts'
import type { Row } from '../../platform/store/item.ts'
import { chunks } from '../../platform/store/read.ts'
import { type Branch, decodeNode, encodeNode, isRun, type Node, type Run } from '../allocation/free-tree.ts'
import type { Head, Page } from '../allocation/lane.ts'

// Reads or rebuilds the whole tree of a lane. The allocator itself only ever follows one path through it.

/** Small enough for both leaves and branches. */
const ENTRIES_PER_NODE = 16

/** The free runs of a lane, in order. It throws if the head and the pages do not form exactly one sound tree. */
export function readRuns(head: Head, pages: readonly Row<Page>[]): Run[] {
  const unvisited = new Map(pages.map((row) => [Number(row.sk), row.data]))
  const below = (entry: Run | Branch): Run[] => {
    if (isRun(entry)) return [entry]
    const page = unvisited.get(entry.page)
    if (page?.version !== entry.version) throw new Error(`page ${entry.page} is missing or of another version`)
    if (entry.page >= head.nextPage) throw new Error(`page ${entry.page} would be given out again`)
    unvisited.delete(entry.page)
    const node = decodeNode(page.node)
    if (!isDeepStrictEqual(entry, branchOver(node, entry.page, entry.version))) {
      throw new Error(`page ${entry.page} is not as its parent sums it up`)
    }
    return node.flatMap(below)
  }
  const runs = decodeNode(head.root).flatMap(below)
  if (unvisited.size > 0) throw new Error(`nothing leads to page ${[...unvisited.keys()].join(', ')}`)
  if (runs.some((run, n) => run.first > run.last || run.first <= (runs[n - 1]?.last ?? -1n))) {
    throw new Error('its runs are out of order')
  }
  return runs
}

/**
 * Builds a new tree of these runs. It avoids every page number that `old` or its pages may use. It has no generation
 * until its next write, so no instance mistakes a cached page for one of the new tree.
 */
export function buildTree(
  runs: readonly Run[],
  old: Partial<Head> | undefined,
  oldPages: readonly Row[],
): { head: Head; pages: Map<number, Page> } {
  const version = (Number(old?.version) || 0) + 1
  let nextPage = Math.max(Number(old?.nextPage) || 0, ...oldPages.map(({ sk }) => (Number(sk) || 0) + 1))
  const pages = new Map<number, Page>()
  let level: Node = runs
  while (level.length > ENTRIES_PER_NODE) {
    level = chunks(level, ENTRIES_PER_NODE).map((node) => {
      pages.set(nextPage, { node: encodeNode(node), version })
      return branchOver(node, nextPage++, version)
    })
  }
  return { head: { root: encodeNode(level), version, nextPage }, pages }
}

function branchOver(node: Node, page: number, version: number): Branch {
  return {
    first: node[0]?.first ?? 0n,
    last: node.at(-1)?.last ?? -1n,
    free: node.reduce((sum, entry) => sum + (isRun(entry) ? sizeOf(entry) : entry.free), 0n),
    oldest: Math.min(...node.map((entry) => (isRun(entry) ? entry.since : entry.oldest))),
    newest: Math.max(...node.map((entry) => (isRun(entry) ? entry.since : entry.newest))),
    page,
    version,
  }
}
