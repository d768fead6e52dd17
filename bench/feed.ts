import { setTimeout } from 'node:timers/promises'
import { type Figure, rounded } from './figure.ts'
import { create } from './http.ts'
import { type Berth, startBerth, using } from './servers.ts'
import { median, timeOf } from './timing.ts'

/** Makes a change and waits until it is in the feed, and so every earlier one but an import's. Answers how long that took. */
export async function caughtUp({ network, native }: Berth): Promise<number> {
  let { next } = await native('GET', '/events?after=now')
  const { id } = await create(network, 'network', {})
  const delay = await timeOf(async () => {
    for (;;) {
      await setTimeout(20)
      const page = await native('GET', `/events?after=${next}&type=network.created&resource_id=${id}`)
      if (page.events.length > 0) return
      next = page.next
    }
  })
  await network('DELETE', `/networks/${id}`)
  return delay
}

/** Waits until the events of a large import have been made. */
export async function backlogDone(berth: Berth): Promise<void> {
  await caughtUp(berth)
  while ((await berth.native('GET', '/tasks?type=event.backlog')).tasks.length > 0) await setTimeout(200)
}

export function feed(): Promise<Figure[]> {
  return using(startBerth(), async (berth) => {
    const delays: number[] = []
    while (delays.length < 30) delays.push(await caughtUp(berth))
    const longest = Math.max(...delays)
    const measured = `median ${rounded(median(delays))} ms, longest of ${delays.length} ${rounded(longest)} ms`
    return [{ name: 'From a write to its event in the feed', measured, target: 'under 1 s', met: longest < 1000 }]
  })
}
