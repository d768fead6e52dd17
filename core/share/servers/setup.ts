import { isDeepStrictEqual } from 'node:util'
import { findTopologies, isRouted, type Topology } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'
import { isRefusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { isOutOfAttempts } from '../../platform/tasks/run.ts'
import { requireBackend } from '../backends/backends.ts'
import { callForServer } from '../jobs/driver-calls.ts'
import { defineJob, isPermanent, type Job, withJobs } from '../jobs/jobs.ts'
import { provisionShare } from '../jobs/shares.ts'
import { holdSharesOn } from '../members.ts'
import {
  isPending,
  type Link,
  type ShareNetwork,
  type ShareServer,
  type ShareSubnet,
  shareNetworks,
  shareServers,
} from '../model.ts'
import { allocate } from './allocations.ts'
import { release } from './release.ts'
import { type AddressSource, findSource, linkOf } from './sources.ts'

/** Finds a new server its addresses, has its driver set it up, and then lets its waiting shares be made. */
export const setUpServer = defineJob<{ readonly workId?: string }>('share_server.setup', {
  async run(ctx, job) {
    const waiting = (await shareServers.get(ctx, job.subject))?.data
    if (!isPending(waiting, 'setup', job.input.workId)) return
    const [backend, { data: network }] = await Promise.all([
      requireBackend(ctx, waiting.backend),
      shareNetworks.require(ctx, waiting.shareNetworkId),
    ])
    const subnets = network.subnets.filter(({ id }) => waiting.shareSubnetIds.includes(id))
    const sources: AddressSource[] = []
    for (const subnet of backend.adminHelper ? [...subnets, null] : subnets) {
      const source = await findSource(ctx, backend, network, waiting, { subnet })
      if (source) sources.push(source)
    }
    const server = await allocate(ctx, backend, waiting.id, sources)
    const details = await callForServer(ctx, job, backend, server, (driver, call) => driver.setupServer?.(call))
    const ready = {
      status: 'active',
      failure: null,
      identifier: server.id,
      secrets: { ...server.secrets, details: details ?? {} },
    } as const
    await finish(ctx, server.id, ready)
  },

  async fail(ctx, job, reason) {
    const server = (await shareServers.get(ctx, job.subject))?.data
    if (!isPending(server, 'setup', job.input.workId)) return
    try {
      const backend = await requireBackend(ctx, server.backend)
      await callForServer(ctx, undefined, backend, server, (driver, call) => driver.teardownServer?.(call)).catch(
        (error: unknown) => logOrThrow(ctx, job, error),
      )
      await release(ctx, backend, server.id, [...server.shareSubnetIds, null])
    } catch (error) {
      // The server still lists whatever it holds, and deleting it gives that back.
      logOrThrow(ctx, job, error)
    }
    await finish(ctx, server.id, { status: 'error', failure: { during: 'setup', reason } })
  },
})

/** Rethrows a temporary error while attempts are left. After that it only logs, so the server does not stay `creating`. */
function logOrThrow(ctx: Context, job: Job, error: unknown): void {
  const lastAttempt = isOutOfAttempts(setUpServer, job) && !isRefusal(error, 'overloaded', 'lease_lost')
  if (!isPermanent(error) && !lastAttempt) throw error
  ctx.log.warn({ server: job.subject, err: error }, 'could not clean up after a failed set-up')
}

/** Ends the set-up, and starts a job for each waiting share, which creates it or records why it cannot be created. */
function finish(ctx: Context, id: string, outcome: Partial<ShareServer>): Promise<void> {
  return withJobs(ctx, (start) =>
    transact(ctx, async (tx) => {
      const [row, held] = await Promise.all([shareServers.require(ctx, id), holdSharesOn(tx, id)])
      if (row.data.pending !== 'setup') return
      const server = shareServers.update(tx, row, { ...row.data, ...outcome, pending: null }).data
      if (!server.failure) await recordLinks(tx, await shareNetworks.require(ctx, server.shareNetworkId), server)
      const revive = row.data.failure !== null && server.failure === null
      const wanted = held.filter(({ data }) => data.status === 'creating' || (data.status === 'error' && revive))
      const ids = wanted.map(({ data }) => data.id)
      start(tx, provisionShare, ids, { revive })
    }),
  )
}

/** The share network with its subnets showing where a server's addresses lie. */
export async function withLinks(ctx: Context, network: ShareNetwork, server: ShareServer): Promise<ShareNetwork> {
  // Every project sees a public share network, and must not learn another's subnet from it.
  if (server.projectId !== network.projectId) return network
  const topologies = await findTopologies(ctx, [...new Set(network.subnets.flatMap((each) => each.neutronNetId ?? []))])
  const links = await Promise.all(
    network.subnets.map((subnet) => shownLink(ctx, server, subnet, topologies.get(subnet.neutronNetId ?? ''))),
  )
  const subnets = network.subnets.map((subnet, index) => {
    const found = links[index]
    if (!found) return subnet
    const { family, cidr, gateway, mtu, networkType, segmentationId } = found
    const link = { family, cidr, gateway, mtu, networkType, segmentationId }
    return isDeepStrictEqual(link, subnet.link) ? subnet : { ...subnet, link, updatedAt: ctx.clock.now() }
  })
  return subnets.every((subnet, index) => subnet === network.subnets[index]) ? network : { ...network, subnets }
}

/** On a routed network the server's address may be in another rack. The share subnet shows the subnet that it names. */
async function shownLink(
  ctx: Context,
  { allocations, shareSubnetIds }: ShareServer,
  { id, neutronSubnetId }: ShareSubnet,
  topology: Topology | undefined,
): Promise<Link | undefined> {
  const own = allocations.find(({ shareSubnetId }) => shareSubnetId === id)
  if (own?.outside) return own
  const named = topology?.subnets.find((subnet) => subnet.id === neutronSubnetId)
  if (!topology || !named || !isRouted(topology) || !shareSubnetIds.includes(id)) return own
  const isOnIt = ({ segmentId }: Link): boolean => topology.segments.some((segment) => segment.id === segmentId)
  return (own ? [own] : allocations).some(isOnIt) ? linkOf(ctx, topology, named, '') : own
}

async function recordLinks(tx: Transaction, row: Row<ShareNetwork>, server: ShareServer): Promise<void> {
  const next = await withLinks(tx.ctx, row.data, server)
  if (next !== row.data) shareNetworks.update(tx, row, next)
}
