import { eachWithHeartbeat } from '../hosts/heartbeats.ts'
import { type Host, hosts } from '../hosts/model.ts'
import { fabricOf } from '../network/model.ts'
import type { Context } from '../platform/context.ts'
import type { Row } from '../platform/store/item.ts'
import { groupId, loadsOf } from './model.ts'
import type { Scope } from './scopes.ts'

/** How many live hosts are compared. Every host of a site may reach a tunnel, and reading them all would not pay. */
const SAMPLE = 16

/**
 * Up to `count` live hosts to join `serving`. The network's zone hints come first, then a zone that has no server yet,
 * then the fewest servers.
 */
export async function chooseHosts(
  ctx: Context,
  scope: Scope,
  serving: readonly Host[],
  count: number,
): Promise<Host[]> {
  if (count <= 0) return []
  const sample = await sampleHosts(ctx, scope, new Set(serving.map((host) => host.name)))
  const names = sample.map((host) => host.name)
  const loads = await loadsOf(ctx, names)
  const rest = sample.map((host, n) => ({ host, load: loads[n] ?? 0 }))
  const chosen: Host[] = []
  const serversInZone = ({ zone }: Host): number => [...serving, ...chosen].filter((host) => host.zone === zone).length
  while (chosen.length < count) {
    rest.sort(
      (a, b) =>
        Number(isHinted(scope, b.host)) - Number(isHinted(scope, a.host)) ||
        serversInZone(a.host) - serversInZone(b.host) ||
        a.load - b.load,
    )
    const best = rest.shift()
    if (!best) break
    chosen.push(best.host)
  }
  return chosen
}

function isHinted({ network: { zoneHints } }: Scope, { zone }: Host): boolean {
  return zoneHints.length === 0 || (zone !== null && zoneHints.includes(zone))
}

async function sampleHosts(ctx: Context, scope: Scope, taken: ReadonlySet<string>): Promise<Host[]> {
  const sample = new Map<string, Host>()
  let hinted = 0
  for await (const host of eachWithHeartbeat(ctx, offering(ctx, scope), SAMPLE)) {
    if (!host.alive || taken.has(host.name) || sample.has(host.name)) continue
    sample.set(host.name, host)
    if (isHinted(scope, host) && ++hinted === SAMPLE) break
  }
  return [...sample.values()]
}

/** The hosts that offer DHCP to a scope. Each scope starts at another place in the index, which spreads the load. */
async function* offering(ctx: Context, scope: Scope): AsyncGenerator<Row<Host>> {
  const start = groupId(scope.network.id, scope.segmentId)
  for (const fabric of new Set(scope.segments.map(fabricOf))) {
    yield* hosts.by(ctx, 'dhcp', fabric, { after: start, pageSize: SAMPLE })
    yield* hosts.by(ctx, 'dhcp', fabric, { after: start, pageSize: SAMPLE, reverse: true })
  }
}
