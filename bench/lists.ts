import { slash16 } from './allocation.ts'
import { caughtUp } from './feed.ts'
import { type Figure, rounded } from './figure.ts'
import { startBerth, using } from './servers.ts'
import { drive } from './timing.ts'

const PORTS = 40_000
/** As many as commit in one transaction. */
const PER_CREATE = 8
const LISTS_AT_ONCE = 6
const HEAP_MB = 256
const PAGE = 20

/** Sorted lists read every port, and must not hold them. */
export function lists(): Promise<Figure[]> {
  return using(startBerth('', [`--max-old-space-size=${HEAP_MB}`]), async (berth) => {
    const { networkId } = await slash16(berth.network)
    const names = Array.from({ length: PORTS }, (_, n) => `port-${n}`)
    const create = (group: number): Promise<unknown> => {
      const some = names.slice(group * PER_CREATE, (group + 1) * PER_CREATE)
      return berth.network('POST', '/ports', { ports: some.map((name) => ({ network_id: networkId, name })) })
    }
    await drive(4, (group) => group * PER_CREATE < PORTS, create)
    await caughtUp(berth)

    const first = names.toSorted().slice(0, PAGE).join()
    const list = async (): Promise<void> => {
      const { ports } = await berth.network('GET', `/ports?limit=${PAGE}&sort_key=name&sort_dir=asc`)
      const found = ports.map(({ name }: { name: string }) => name).join()
      if (found !== first) throw new Error(`A sorted list begins with ${found}.`)
    }
    const [before, started] = [berth.memory().peak, performance.now()]
    await Promise.all(Array.from({ length: LISTS_AT_ONCE }, list))
    const seconds = (performance.now() - started) / 1000
    return [
      {
        name: `${LISTS_AT_ONCE} lists of ${rounded(PORTS)} ports by name at once, with a heap of ${HEAP_MB} MB`,
        measured: `${rounded(seconds)} s; peak memory ${rounded(berth.memory().peak)} MB, ${rounded(before)} MB before`,
        target: 'all answered',
        met: true,
      },
    ]
  })
}
