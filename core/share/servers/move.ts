import { ports } from '../../network/model.ts'
import { planUpdatePort } from '../../network/ports/plans.ts'
import { whenChanged } from '../../platform/config/changes.ts'
import { type Context, nearDeadline } from '../../platform/context.ts'
import type { Sweep } from '../../platform/domain.ts'
import { transact } from '../../platform/store/transaction.ts'
import { enqueue, type TaskType } from '../../platform/tasks/task.ts'
import { listBackends, serviceName } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import { forwarderPortsOf, moveServiceNetwork, serviceNetworks } from '../backends/helpers/service-network.ts'
import { changeEach, dataOf } from '../members.ts'
import { hostOf, type Share, type ShareServer, shareServers, shares } from '../model.ts'

// When a storage host is lost, its disk is attached to another and the back end's `host` is changed. The new host's agent
// serves the shares at once, since it goes by the configuration. This brings the records and the ports after it.

async function hostedBackends(ctx: Context): Promise<Backend[]> {
  return (await listBackends(ctx)).filter(({ driver }) => driver.abilities.hosted)
}

export async function noticeMoves(ctx: Context): Promise<void> {
  const value = (await hostedBackends(ctx)).map(serviceName).sort().join()
  await whenChanged(ctx, 'share_hosts', { value, initial: '' }, (tx) =>
    enqueue(tx, moveTask, { subject: 'share_backends', input: null }),
  )
}

export const moveSweep: Sweep = { name: 'share_backends.moved', run: noticeMoves }

/** A server's own record is changed last, so a run that is cut short finds the rest of its work again. */
export const moveTask: TaskType<null> = {
  type: 'share_backend.move',
  async run(ctx) {
    for (const backend of await hostedBackends(ctx)) {
      await moveShares(ctx, backend, await dataOf(shares.by(ctx, 'serverless', backend.name)))
      for (const server of await dataOf(shareServers.by(ctx, 'backend', backend.name))) {
        if (server.host === serviceName(backend)) continue
        await moveServer(ctx, backend, server)
        if (nearDeadline(ctx)) return 'more'
      }
    }
    return undefined
  },
}

async function moveServer(
  ctx: Context,
  backend: Backend,
  { id, allocations, shareSubnetIds }: ShareServer,
): Promise<void> {
  for (const { portId, outside } of allocations) if (!outside) await rebind(ctx, portId, backend.host)
  for (const subnetId of shareSubnetIds) {
    const service = (await serviceNetworks.find(ctx, 'user', `${id}/${subnetId}`))?.data
    if (!service) continue
    for (const { portId } of forwarderPortsOf(service)) await rebind(ctx, portId, backend.host)
    await moveServiceNetwork(ctx, service.id, backend.host)
  }
  await moveShares(ctx, backend, await dataOf(shares.by(ctx, 'server', id)))
  await changeEach(ctx, shareServers, [id], (tx, row) => {
    shareServers.update(tx, row, { ...row.data, host: serviceName(backend) })
  })
}

function rebind(ctx: Context, portId: string, host: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await ports.get(ctx, portId)
    if (row && row.data.host !== host) await planUpdatePort(tx, row, { host })
  })
}

function moveShares(ctx: Context, backend: Backend, all: readonly Share[]): Promise<void> {
  const ids = all.flatMap(({ id, host }) => (hostOf(host) === backend.host ? [] : id))
  return changeEach(ctx, shares, ids, (tx, row) => {
    shares.update(tx, row, { ...row.data, host: `${serviceName(backend)}#${row.data.host?.split('#')[1]}` })
  })
}
