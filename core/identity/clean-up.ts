import { type Context, nearDeadline } from '../platform/context.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { runLeased } from '../platform/tasks/run.ts'
import { enqueue, type TaskType } from '../platform/tasks/task.ts'
import { credentials, type User, users } from './model.ts'
import { forgetSessions } from './sessions.ts'

type Gone = 'user' | 'project'

/** Removes references to a deleted user or project. They grant nothing since the delete, and ids are not reused. */
export const cleanUpTask: TaskType<Gone> = {
  type: 'identity.tidy',
  async run(ctx, { subject: id, input: gone }) {
    for await (const { data } of credentials.by(ctx, gone, id)) {
      await transact(ctx, async (tx) => {
        const row = await credentials.get(ctx, data.id)
        if (row) credentials.remove(tx, row)
      })
      if (nearDeadline(ctx)) return 'more'
    }
    return gone === 'project' ? forgetProject(ctx, id) : undefined
  },
}

async function forgetProject(ctx: Context, id: string): Promise<'more' | undefined> {
  const names = (user: User): boolean =>
    user.defaultProjectId === id || user.assignments.some((held) => held.projectId === id)
  for await (const { data } of users.all(ctx)) {
    if (!names(data)) continue
    await transact(ctx, async (tx) => {
      const row = await users.get(ctx, data.id)
      if (!row) return
      users.update(tx, row, {
        ...row.data,
        defaultProjectId: row.data.defaultProjectId === id ? null : row.data.defaultProjectId,
        assignments: row.data.assignments.filter((held) => held.projectId !== id),
      })
    })
    if (nearDeadline(ctx)) return 'more'
  }
  return undefined
}

/** Deletes a user or a project, then its references: within the request if possible, or else in the background. */
export async function deleteAndCleanUp(
  ctx: Context,
  gone: Gone,
  id: string,
  plan: (tx: Transaction) => Promise<void>,
): Promise<void> {
  const lease = await transact(ctx, async (tx) => {
    await plan(tx)
    return enqueue(tx, cleanUpTask, { subject: id, input: gone, leased: true })
  })
  forgetSessions(ctx)
  await runLeased(ctx, cleanUpTask, lease)
}
