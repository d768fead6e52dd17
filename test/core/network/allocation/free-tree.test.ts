import { expect, test } from 'vitest'
import { union } from '../../../../core/ip/range.ts'
import { decodeNode, encodeNode, FreeTree, isRun } from '../../../../core/network/allocation/free-tree.ts'
import { seededRandom } from '../../../support/random.ts'

const SIZE = 3000
const REST = 400

function memoryPages() {
  const stored = new Map<number, string>()
  let next = 0
  return {
    stored,
    reads: 0,
    async read({ page }) {
      this.reads++
      return decodeNode(stored.get(page))
    },
    write(node, page = next++) {
      stored.set(page, encodeNode(node))
      return { page, version: 0 }
    },
    drop: (page) => void stored.delete(page),
  }
}

async function shape(pages, node): Promise<{ depth: number; pages: number }> {
  const below = await Promise.all(
    node.filter((entry) => !isRun(entry)).map(async (ref) => shape(pages, await pages.read(ref))),
  )
  return {
    depth: 1 + Math.max(0, ...below.map((each) => each.depth)),
    pages: below.reduce((sum, each) => sum + 1 + each.pages, 0),
  }
}

test.each([1, 2, 3])('agrees with a plain map of free positions (seed %d)', async (seed) => {
  const random = seededRandom(seed)
  const pages = memoryPages()
  const free = new Map(Array.from({ length: SIZE }, (_, position) => [position, 0]))
  let root = decodeNode(encodeNode([{ first: 0n, last: BigInt(SIZE - 1), since: 0 }]))
  let deepest = 0
  for (let now = REST; now < 9000; now++) {
    const tree = new FreeTree(root, pages, now - REST)
    const position = random.below(SIZE)
    // It fills up, and then drains.
    if (random.below(100) < (now < 5000 ? 80 : 20)) {
      expect(await tree.take(BigInt(position))).toBe(free.delete(position))
    } else {
      expect(await tree.give(BigInt(position), now)).toBe(!free.has(position))
      if (!free.has(position)) free.set(position, now)
    }
    root = decodeNode(encodeNode(tree.root))
    if (now % 40 > 0) continue

    const starts = [random.below(SIZE), random.below(SIZE)]
    const window = union(
      starts.map((first) => ({ first: BigInt(first), last: BigInt(first + random.below(2 ** random.below(12))) })),
    )
    const inside = [...free].filter(([each]) => window.some(({ first, last }) => first <= each && each <= last))
    const rested = inside.filter(([, since]) => since <= now - REST).map(([each]) => each)
    expect(await tree.count(window)).toEqual({
      free: BigInt(inside.length),
      resting: BigInt(inside.length - rested.length),
    })
    expect(await tree.firstRested(window)).toBe(rested.length > 0 ? BigInt(Math.min(...rested)) : undefined)
    if (rested.length > 0) expect(tree.mayHaveRested(window)).toBe(true)
    else {
      const oldest = inside.toSorted((a, b) => a[1] - b[1])[0]
      expect((await tree.longestFree(window))?.first).toBe(oldest && BigInt(oldest[0]))
    }
    const { depth, pages: reachable } = await shape(pages, root)
    expect(reachable).toBe(pages.stored.size)
    deepest = Math.max(deepest, depth)
  }
  expect(deepest).toBe(3)
})

test('stays shallow and small under the worst fragmentation, and leaves no page when it is emptied', async () => {
  const pages = memoryPages()
  const tree = new FreeTree([{ first: 0n, last: 19_999n, since: 0 }], pages, 0)
  for (let position = 0n; position < 20_000n; position += 2n) await tree.take(position)
  expect((await shape(pages, tree.root)).depth).toBeLessThanOrEqual(4)
  expect(Math.max(...[...pages.stored.values()].map((text) => text.length))).toBeLessThan(1024)
  pages.reads = 0
  expect(await tree.firstRested([{ first: 15_000n, last: 16_000n }])).toBe(15_001n)
  expect(pages.reads).toBeLessThanOrEqual(3)
  for (let position = 1n; position < 20_000n; position += 2n) await tree.take(position)
  expect([tree.root, pages.stored.size]).toEqual([[], 0])
})
