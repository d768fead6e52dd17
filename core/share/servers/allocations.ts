import { formatAddress, parseAddress } from '../../ip/address.ts'
import { parseMac } from '../../ip/mac.ts'
import { holds, prefix } from '../../ip/prefix.ts'
import type { Port } from '../../network/model.ts'
import { planCreatePort } from '../../network/ports/plans.ts'
import { allRoutes } from '../../network/subnets/placement.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal } from '../../platform/errors.ts'
import { derivedId } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import type { Backend } from '../backends/config.ts'
import { derivedMac, heeding, SERVER_PORT_OWNER, SHARE_PROJECT } from '../backends/helpers/helper.ts'
import { shareError } from '../errors.ts'
import { type Allocation, type ShareServer, shareServers } from '../model.ts'
import { PORTS_AT_ONCE } from './release.ts'
import { type AddressSource, neededSources, type OutsideSource, type OwnSource, subnetFull } from './sources.ts'

// A server's list of allocations changes in the same transaction as the ports that it names. So at every moment the
// list is exactly what the server holds, and whoever finds a server half done can go on from it, or give it all back.
// Another manager's addresses are listed only after they were taken, so their helper gives them back by the server's id.

/** Allocates the addresses that the server still lacks from each source. */
export async function allocate(
  ctx: Context,
  backend: Backend,
  serverId: string,
  sources: AddressSource[],
): Promise<ShareServer> {
  const lacking = (server: ShareServer): Wanted[] =>
    neededSources(server, sources).flatMap((source) => {
      const held = server.allocations.filter(({ shareSubnetId }) => shareSubnetId === source.shareSubnetId)
      const keys = Array.from({ length: backend.driver.abilities.allocations }, (_, index) =>
        derivedId(serverId, source.shareSubnetId ?? 'admin', String(index)),
      )
      // Addresses are taken in the order of their keys.
      return keys.slice(held.length).map((key) => ({ source, key }))
    })
  for (;;) {
    const server = await transact(ctx, async (tx) => {
      const row = await shareServers.require(ctx, serverId)
      const added: Allocation[] = []
      for (const { source, key } of lacking(row.data).slice(0, PORTS_AT_ONCE)) {
        const port = { id: key, deviceId: serverId, host: backend.host }
        // Taking is repeatable, so it is safe in a plan.
        added.push(await ('place' in source ? takeOutside(source, key) : planPort(tx, source, port)))
      }
      const allocations = [...row.data.allocations, ...added]
      return added.length > 0 ? shareServers.update(tx, row, { ...row.data, allocations }).data : row.data
    })
    if (lacking(server).length === 0) return server
  }
}

interface Wanted {
  readonly source: AddressSource
  /** On Berth's networks it is the port's id. */
  readonly key: string
}

async function takeOutside({ shareSubnetId, link, place }: OutsideSource, key: string): Promise<Allocation> {
  const taken = await heeding(() => place.take(key))
  const [found, mac] = [parseAddress(String(taken?.address)), parseMac(taken?.mac ?? derivedMac(key))]
  if (!found || !holds(prefix(link.cidr), found) || !mac) {
    throw shareError(
      'network_unusable',
      `The network helper gave ${JSON.stringify(taken)}, which is no address in ${link.cidr}.`,
    )
  }
  const routes = place.routes ?? []
  return { ...link, portId: taken.portId ?? key, shareSubnetId, address: formatAddress(found), mac, routes }
}

async function planPort(
  tx: Transaction,
  source: OwnSource,
  port: { id: string; deviceId: string; host: string },
): Promise<Allocation> {
  const { subnet } = source
  try {
    const made = await planCreatePort(tx, {
      portSecurity: null,
      ...port,
      networkId: subnet.networkId,
      projectId: SHARE_PROJECT,
      deviceOwner: SERVER_PORT_OWNER,
      fixedIps: [{ subnetId: subnet.id }],
    })
    return allocationOf(source, made)
  } catch (error) {
    throw isRefusal(error, 'addresses_exhausted') ? subnetFull(subnet) : error
  }
}

export function allocationOf(
  { shareSubnetId, subnet, link, topology }: OwnSource,
  { id, mac, fixedIps }: Port,
): Allocation {
  const address = fixedIps.find(({ subnetId }) => subnetId === subnet.id)?.address
  if (!address) throw shareError('network_unusable', `Subnet ${subnet.cidr} gives no addresses to share servers.`)
  return { ...link, portId: id, shareSubnetId, address, mac, routes: allRoutes(topology, subnet) }
}
