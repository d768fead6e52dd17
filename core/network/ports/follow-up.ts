import { type Context, nearDeadline } from '../../platform/context.ts'
import { isRefusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { enqueue, type TaskType } from '../../platform/tasks/task.ts'
import { type Port, ports, subnets } from '../model.ts'
import { followTopology } from '../topology/hooks.ts'
import { findTopology } from '../topology/topology.ts'
import { homeSegment, serves } from './eligibility.ts'
import { planUpdatePort } from './plans.ts'
import { transactReleasing } from './release.ts'

/** Brings what higher domains keep for a network, such as its DHCP servers, in line with its topology. */
export const networkChangedTask: TaskType<null> = {
  type: 'network.settle',
  run: (ctx, { subject }) => followTopology(ctx, subject),
}

/** Gives existing ports their address on a new SLAAC subnet. Its input is the last port that an earlier run handled. */
export const addSlaacAddressesTask: TaskType<string | null> = {
  type: 'subnet.spread',
  async run(ctx, { subject, input }) {
    const networkId = (await subnets.get(ctx, subject))?.data.networkId
    const topology = networkId === undefined ? undefined : await findTopology(ctx, networkId)
    const subnet = topology?.subnets.find(({ id }) => id === subject)
    if (!topology || !subnet) return
    const lacks = (port: Port): boolean =>
      serves(subnet, port.deviceOwner) &&
      homeSegment(topology, port) === subnet.segmentId &&
      !port.fixedIps.some(({ subnetId }) => subnetId === subnet.id)
    const rows = ports.by(ctx, 'network', subnet.networkId, { after: input ?? undefined })
    const stoppedAt = await refreshPorts(ctx, rows, lacks)
    if (stoppedAt) await transact(ctx, (tx) => enqueue(tx, addSlaacAddressesTask, { subject, input: stoppedAt }))
  },
}

/** Brings the chosen ports in line with their network's subnets. If time runs out, it returns the last port it saw. */
export async function refreshPorts(
  ctx: Context,
  rows: AsyncIterable<Row<Port>>,
  chosen: (port: Port) => boolean,
): Promise<string | undefined> {
  for await (const listed of rows) {
    const refresh = async (tx: Transaction): Promise<unknown> =>
      planUpdatePort(tx, tx.attempt === 1 ? listed : await ports.require(ctx, listed.data.id), {}, { refresh: true })
    if (chosen(listed.data)) await transactReleasing(ctx, refresh).catch(unlessGone)
    if (nearDeadline(ctx)) return listed.data.id
  }
  return undefined
}

/** For a step whose port or network someone else may have deleted first. */
export function unlessGone(error: unknown): void {
  if (!isRefusal(error, 'port_not_found', 'network_not_found')) throw error
}
