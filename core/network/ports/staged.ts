import type { Context } from '../../platform/context.ts'
import { withoutStaged } from '../../platform/store/staging.ts'
import { ownTasks } from '../../platform/tasks/queue.ts'
import { ports } from '../model.ts'
import { portCreator } from './ports.ts'

/** The addresses of a subnet that bulk requests hold but have not committed. It reads every task, so call it seldom. */
export async function stagedAddresses(ctx: Context, subnetId: string): Promise<string[]> {
  const bulks = (await ownTasks(ctx)).filter(({ type }) => type === portCreator.task.type)
  const ids = bulks.flatMap(({ input }) => input as string[])
  const rows = await ports.getMany(ctx, ids, { staged: true })
  const committed = new Set((await withoutStaged(ctx, rows)).map(({ data }) => data.id))
  return rows
    .flatMap(({ data }) => (committed.has(data.id) ? [] : data.fixedIps))
    .flatMap((fixedIp) => (fixedIp.subnetId === subnetId ? fixedIp.address : []))
}
