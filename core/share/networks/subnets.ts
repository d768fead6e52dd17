import { visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import { AS_STORED, createOnce } from '../../platform/store/idempotency.ts'
import type { Row } from '../../platform/store/item.ts'
import { patched } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { findZone } from '../backends/zones.ts'
import { shareError } from '../errors.ts'
import { withJobs } from '../jobs/jobs.ts'
import { holdServersOf } from '../members.ts'
import { type DisplayedLink, type ShareNetwork, type ShareServer, type ShareSubnet, shareNetworks } from '../model.ts'
import { planRetire, RETIRE_AT_ONCE, requireIdle } from '../servers/delete.ts'
import { withUsage } from '../usage.ts'
import { shareNetworkToChange } from './access.ts'
import { planNetworkChange } from './change.ts'
import { affectedServers, dryRunSubnet, type SubnetCheck } from './subnet-check.ts'

export interface SubnetSpec extends Partial<Pick<ShareSubnet, 'zone' | 'neutronNetId' | 'neutronSubnetId'>> {
  readonly link?: Partial<DisplayedLink>
}

export interface SubnetInNetwork {
  readonly network: ShareNetwork
  readonly subnet: ShareSubnet
}

/** Subnets are stored in their share network's item, and a server's addresses in the server's. */
const MAX_SUBNETS = 32

const NO_LINK: DisplayedLink = {
  family: null,
  cidr: null,
  gateway: null,
  mtu: null,
  networkType: null,
  segmentationId: null,
}

/** Checks only that the ids come as a pair. The helper checks that they exist and may be used: a flat one ignores them. */
export function checkedIds(spec: SubnetSpec): Pick<ShareSubnet, 'neutronNetId' | 'neutronSubnetId'> {
  const [neutronNetId, neutronSubnetId] = [spec.neutronNetId || null, spec.neutronSubnetId || null]
  if ((neutronNetId === null) === (neutronSubnetId === null)) return { neutronNetId, neutronSubnetId }
  throw shareError('invalid_share_subnet', 'A network id and a subnet id go together. Give both, or neither.')
}

export async function newSubnet(ctx: Context, spec: SubnetSpec): Promise<ShareSubnet> {
  const ids = checkedIds(spec)
  const zone = spec.zone ? await findZone(ctx, spec.zone) : null
  if (zone === undefined) {
    throw shareError(
      'invalid_share_subnet',
      `There is no availability zone ${spec.zone}. List the zones to see theirs.`,
    )
  }
  const now = ctx.clock.now()
  const link = patched(NO_LINK, spec.link ?? {})
  return { id: ctx.random.uuid(), zone, ...ids, link, createdAt: now, updatedAt: now }
}

/**
 * If the subnet's group has servers, they are checked and updated after this has been accepted, and a refusal takes the
 * subnet away again. `several` is false for a client that knows of only one subnet in a zone.
 */
export async function addShareSubnet(
  ctx: Context,
  networkId: string,
  spec: SubnetSpec,
  { several = true } = {},
): Promise<SubnetInNetwork> {
  checkedIds(spec)
  await visibleRow(ctx, shareNetworks, networkId)
  const subnet = await newSubnet(ctx, spec)
  return withJobs(ctx, (start) =>
    createOnce(ctx, AS_STORED, async (tx) => {
      const row = await shareNetworkToChange(tx, networkId, 'Adding a subnet to a share network')
      const { subnets } = row.data
      if (!several && subnets.some(({ zone }) => zone === subnet.zone)) {
        const which = subnet.zone ? `subnet in zone ${subnet.zone}` : 'default subnet'
        throw shareError(
          'share_subnet_exists',
          `Share network ${networkId} has a ${which}. More need microversion 2.70.`,
        )
      }
      if (subnets.length >= MAX_SUBNETS) {
        throw shareError('invalid_share_subnet', `A share network may have ${MAX_SUBNETS} subnets. Delete one first.`)
      }
      const servers = await affectedServers(tx, row.data, subnet)
      if (servers.length > 0) return { network: planNetworkChange(tx, start, row, subnet, servers), subnet }
      return { network: shareNetworks.update(tx, row, { ...row.data, subnets: [...subnets, subnet] }).data, subnet }
    }),
  )
}

/** Whether this subnet could be added now. The result is not stored, so it cannot go stale or approve another subnet. */
export async function checkShareSubnet(ctx: Context, networkId: string, spec: SubnetSpec): Promise<SubnetCheck> {
  checkedIds(spec)
  const { network, subnet, servers } = await transact(ctx, async (tx) => {
    const { data } = await shareNetworkToChange(tx, networkId, 'Checking a subnet for a share network')
    const asked = await newSubnet(ctx, spec)
    return { network: data, subnet: asked, servers: await affectedServers(tx, data, asked) }
  })
  return dryRunSubnet(ctx, network, subnet, servers)
}

export async function getShareSubnet(ctx: Context, networkId: string, id: string): Promise<SubnetInNetwork> {
  const network = (await visibleRow(ctx, shareNetworks, networkId)).data
  return { network, subnet: subnetIn(network, id) }
}

function subnetIn({ subnets }: ShareNetwork, id: string): ShareSubnet {
  const subnet = subnets.find((each) => each.id === id)
  if (!subnet) throw notFound('share_network_subnet', id)
  return subnet
}

/** A server cannot give up one subnet, so those on it must be empty, and are deleted whole. */
export function deleteShareSubnet(ctx: Context, networkId: string, id: string): Promise<void> {
  return removeWithServers(ctx, networkId, 'Deleting a subnet of a share network', {
    async choose(_, network, servers) {
      const { zone } = subnetIn(network, id)
      return servers.filter(({ data }) => data.zone === zone)
    },
    async finish(tx, row) {
      shareNetworks.update(tx, row, { ...row.data, subnets: row.data.subnets.filter((subnet) => subnet.id !== id) })
    },
  })
}

interface Removal {
  /** The servers that must go first. */
  choose(tx: Transaction, network: ShareNetwork, servers: Row<ShareServer>[]): Promise<Row<ShareServer>[]>
  finish(tx: Transaction, row: Row<ShareNetwork>): Promise<void>
}

/** Retires servers in batches, and calls `finish` with the last batch. If any server is busy, none is retired. */
export function removeWithServers(ctx: Context, networkId: string, action: string, removal: Removal): Promise<void> {
  return withJobs(ctx, async (start) => {
    for (let more = true; more; ) {
      more = await transact(ctx, async (tx) => {
        const row = await shareNetworkToChange(tx, networkId, action)
        const going = await removal.choose(tx, row.data, await holdServersOf(tx, networkId))
        const servers = going.map(({ data }) => data)
        for (const [server, { shares }] of await withUsage(ctx, servers)) requireIdle(server, shares, row.data)
        const kept = servers.find(({ autoDeletable }) => autoDeletable === false)
        if (kept) {
          const cause = `Share server ${kept.id} may still hold the data of a share that was unmanaged.`
          throw shareError('share_server_in_use', `${cause} An admin must delete that server first.`)
        }
        await planRetire(tx, start, row, going.slice(0, RETIRE_AT_ONCE))
        if (going.length > RETIRE_AT_ONCE) return true
        await removal.finish(tx, row)
        return false
      })
    }
  })
}
