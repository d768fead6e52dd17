import type { Context } from '../../platform/context.ts'
import { collect } from '../../platform/store/read.ts'
import { walkShards } from '../../platform/store/shards.ts'
import { withoutStaged } from '../../platform/store/staging.ts'
import { OWN_TASKS, type Task } from '../../platform/tasks/task.ts'
import { ports } from '../model.ts'
import { portCreator } from './ports.ts'

/** The addresses of a subnet that bulk requests hold but have not committed. It reads every task, so call it seldom. */
export async function stagedAddresses(ctx: Context, subnetId: string): Promise<string[]> {
  const tasks = (await collect(walkShards<Task<string[]>>(ctx, OWN_TASKS.set, OWN_TASKS.shards, {}))).flat()
  const ids = tasks.flatMap(({ data }) => (data.type === portCreator.task.type ? data.input : []))
  const rows = await ports.getMany(ctx, ids, { staged: true })
  const committed = new Set((await withoutStaged(ctx, rows)).map(({ data }) => data.id))
  return rows
    .flatMap(({ data }) => (committed.has(data.id) ? [] : data.fixedIps))
    .flatMap((fixedIp) => (fixedIp.subnetId === subnetId ? fixedIp.address : []))
}
