import { withHeartbeats } from '../../hosts/heartbeats.ts'
import { fabricsOf, hostId, hosts } from '../../hosts/model.ts'
import { fabricOf, ports, segments } from '../../network/model.ts'
import type { Context } from '../../platform/context.ts'
import type { ShareServer } from '../model.ts'
import type { Backend } from './config.ts'
import { partsOf, serviceNetworks } from './helpers/service-network.ts'

/** A back end with shares may change its host only if the old one is down, and the new one can serve them all. */
export async function checkMove(
  ctx: Context,
  before: Backend,
  after: Backend,
  servers: readonly ShareServer[],
  held: string,
): Promise<void> {
  if (before.host === after.host) return
  const refuse = (cause: string): undefined => after.section.report('host', cause)
  const stay = `must stay ${before.host} while the back end has ${held}`
  if (!after.driver.abilities.hosted) return refuse(`${stay}. Delete them first`)
  const known = await withHeartbeats(ctx, await hosts.getMany(ctx, [before.host, after.host].map(hostId)))
  const [old, next] = [before, after].map(({ host }) => known.find(({ name }) => name === host))
  if (old?.alive)
    return refuse(`${stay} and that host is alive. To move them, shut it down and wait until it is silent`)
  if (!next?.alive) return refuse(`${after.host} has no live agent. Start one there, with the disk as its --share-dir`)
  for (const server of servers) {
    const lacking = (await fabricsNeeded(ctx, server)).find((fabric) => !fabricsOf(next).includes(fabric))
    if (lacking) return refuse(`${after.host} does not reach ${lacking}, which share server ${server.id} needs`)
  }
}

/** Those of the server's own addresses, and of its forwarders' on the tenant's side. */
async function fabricsNeeded(ctx: Context, { id, allocations, shareSubnetIds }: ShareServer): Promise<string[]> {
  const services = await Promise.all(shareSubnetIds.map((each) => serviceNetworks.find(ctx, 'user', `${id}/${each}`)))
  const ends = await ports.getMany(
    ctx,
    services.flatMap((row) => (row ? partsOf(row.data).tenantPortId : [])),
  )
  const bound = await segments.getMany(
    ctx,
    ends.flatMap(({ data }) => data.boundSegmentId ?? []),
  )
  return [
    ...allocations.flatMap(({ networkType: type, physicalNetwork }) =>
      type ? fabricOf({ type, physicalNetwork }) : [],
    ),
    ...bound.map(({ data }) => fabricOf(data)),
  ]
}
