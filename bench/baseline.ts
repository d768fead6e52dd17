import { slash16 } from './allocation.ts'
import { caughtUp } from './feed.ts'
import { type Figure, fasterThan, rounded } from './figure.ts'
import { create } from './http.ts'
import { site } from './placement.ts'
import { type Berth, besideBaseline } from './servers.ts'
import { drive, median, medians, timeOf } from './timing.ts'

const CLIENTS = 16
const CREATES = 1000
const ROUNDS = 7

/** Creates a second, until the last event is in the feed. The ports join the default group, if the release has groups. */
async function createRate(berth: Berth, networkId: string): Promise<number> {
  const one = (n: number): Promise<unknown> => create(berth.network, 'port', { network_id: networkId, name: `p${n}` })
  return CREATES / ((await timeOf(() => drive(CLIENTS, (n) => n < CREATES, one).then(() => caughtUp(berth)))) / 1000)
}

export function baseline(): Promise<Figure[]> {
  return besideBaseline(async (own, earlier) => {
    const networks = [await slash16(own.network), await slash16(earlier.network)]
    const rates: [number[], number[]] = [[], []]
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [n, berth] of [own, earlier].entries())
        rates[n]?.push(await createRate(berth, networks[n]?.networkId ?? ''))
    }
    // The first round warms them up.
    const [now = 0, before = 0] = rates.map((each) => median(each.slice(1)))
    const sites = [await site(earlier, 200), await site(own, 200)]
    const [fast = 0, slow = 0] = await medians(
      25,
      () => own.native('GET', `/networks/${sites[1]}/candidates`),
      () => earlier.native('GET', `/networks/${sites[0]}/candidates`),
    )
    return [
      {
        name: 'Creates a second with the default group',
        measured: `${rounded(now)}; the baseline ${rounded(before)}: ${rounded(now / before)} times`,
        target: '0.9 times',
        met: now >= before * 0.9,
      },
      fasterThan('Candidates at 8,000 hosts', fast, 'the baseline', slow, 5),
    ]
  })
}
