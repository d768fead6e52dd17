import type { Context } from '../../platform/context.ts'
import { isRefusal, notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { defineCreator } from '../../platform/tasks/bulk.ts'
import { type Port, ports } from '../model.ts'
import { findTopology } from '../topology/topology.ts'
import { requireHolderKept, requireUnheld } from './held.ts'
import { type NewPort, type PortChange, planCreatePort, planDeletePort, planUpdatePort } from './plans.ts'
import { canSeePort } from './policy.ts'
import { transactReleasing } from './release.ts'
import { type PortView, portView } from './view.ts'

export const portCreator = defineCreator<NewPort, PortView, Port>({
  collection: ports,
  upgrade: ports.upgrade,
  limit: 1000,
  groupSize: 8,
  revealSize: 90,
  commit: (ctx, group, finish) =>
    transact(ctx, async (tx) => {
      const results: PortView[] = []
      for (const input of group) results.push(await planCreatePort(tx, input))
      finish(tx, results)
      return results
    }),
  reveal: (ctx, staged) => eachStaged(ctx, staged, (tx, row) => ports.reveal(tx, row)),
  erase: (ctx, staged) => eachStaged(ctx, staged, (tx, row) => planDeletePort(tx, row, { erase: true })),
})

export const createPort = portCreator.one
export const createPorts = portCreator.many

function eachStaged(
  ctx: Context,
  staged: readonly Row<Port>[],
  plan: (tx: Transaction, row: Row<Port>) => unknown,
): Promise<void> {
  return transact(ctx, async (tx) => {
    const ids = staged.map(({ data }) => data.id)
    const rows = tx.attempt === 1 ? staged : await ports.getMany(ctx, ids, { staged: true })
    for (const row of rows) if (row.bulkId) await plan(tx, row)
  })
}

export async function getPort(ctx: Context, id: string): Promise<PortView> {
  const { data: port } = await ports.require(ctx, id)
  const topology = await findTopology(ctx, port.networkId)
  if (!topology || !canSeePort(ctx, topology.network, port)) throw notFound('port', id)
  return portView(topology, port)
}

export function updatePort(ctx: Context, id: string, change: PortChange, revision?: number): Promise<PortView> {
  return changePort(ctx, id, async (tx, row) => {
    const port = await planUpdatePort(tx, row, change, { revision })
    // Any update drops the addresses of a subnet that has been deleted, which is not this request's doing.
    await requireHolderKept(ctx, row.data, change.fixedIps ? port : { ...port, fixedIps: row.data.fixedIps })
    return port
  })
}

export function deletePort(ctx: Context, id: string, revision?: number): Promise<void> {
  return changePort(ctx, id, async (tx, row) => {
    // The plan comes first, so that only a caller who may delete the port learns what holds it.
    await planDeletePort(tx, row, { revision })
    await requireUnheld(ctx, row.data)
  })
}

export async function changePort<T>(
  ctx: Context,
  id: string,
  plan: (tx: Transaction, row: Row<Port>) => Promise<T>,
): Promise<T> {
  try {
    return await transactReleasing(ctx, async (tx) => plan(tx, await ports.require(ctx, id)))
  } catch (error) {
    // The network was deleted after the port was read.
    throw isRefusal(error, 'network_not_found') ? notFound('port', id) : error
  }
}
