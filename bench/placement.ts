import { setTimeout } from 'node:timers/promises'
import { SETTLING_MS } from '../core/hosts/fabric-cache.ts'
import { caughtUp } from './feed.ts'
import { type Figure, grown } from './figure.ts'
import { create } from './http.ts'
import { type Berth, startBerth, using } from './servers.ts'
import { drive, medians } from './timing.ts'

const HOSTS_PER_RACK = 40
const PORTS_PER_RACK = 8

/** A routed network with a /24, some ports and 40 hosts in each rack. */
export async function site(berth: Berth, racks: number): Promise<string> {
  const { network, addHost } = berth
  const { id } = await create(network, 'network', {})
  for (let rack = 0; rack < racks; rack++) {
    const segment = await create(network, 'segment', {
      network_id: id,
      network_type: 'flat',
      physical_network: `rack${rack}`,
    })
    await create(network, 'subnet', {
      network_id: id,
      segment_id: segment.id,
      ip_version: 4,
      cidr: `10.0.${rack}.0/24`,
    })
  }
  await drive(
    16,
    (n) => n < racks * HOSTS_PER_RACK,
    (n) => addHost(`h${n}`, `rack${n % racks}`),
  )
  const bound = (n: number): Promise<unknown> => create(network, 'port', { network_id: id, 'binding:host_id': `h${n}` })
  await drive(PORTS_PER_RACK, (n) => n < racks * PORTS_PER_RACK, bound)
  await caughtUp(berth)
  await setTimeout(SETTLING_MS)
  return id
}

export function placement(): Promise<Figure[]> {
  return using(startBerth(), (small) =>
    using(startBerth(), async (large) => {
      const [few, many] = [await site(small, 20), await site(large, 200)]
      const candidates = (berth: Berth, id: string) => () => berth.native('GET', `/networks/${id}/candidates`)
      const availability = (berth: Berth, id: string) => () => berth.network('GET', `/network-ip-availabilities/${id}`)
      const figures: Figure[] = []
      for (const [name, ask] of Object.entries({ Candidates: candidates, Availability: availability })) {
        const [tenth = 0, whole = 0] = await medians(25, ask(small, few), ask(large, many))
        figures.push(grown(`${name} with 200 segments and 8,000 hosts, against a tenth`, tenth, whole, 12))
      }
      return figures
    }),
  )
}
