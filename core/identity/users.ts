import { isAdmin, requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { notFound } from '../platform/errors.ts'
import { createOnce } from '../platform/store/idempotency.ts'
import { patched } from '../platform/store/resource.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { adminProjectIds, keepAnAdmin } from './admins.ts'
import { deleteAndCleanUp } from './clean-up.ts'
import { identityError } from './errors.ts'
import { provePassword } from './login.ts'
import { blankUser, lookUp, newId, projects, type User, users } from './model.ts'
import { hashPassword } from './password.ts'
import { forgetSessions } from './sessions.ts'

export type UserView = Omit<User, 'secrets'>

export interface UserChange
  extends Partial<Pick<User, 'name' | 'description' | 'email' | 'enabled' | 'defaultProjectId'>> {
  /** With `null` the user has none, and cannot log in with one. */
  readonly password?: string | null
}

function viewOf({ secrets: _, ...user }: User): UserView {
  return user
}

async function storedForm(ctx: Context, { password, ...change }: UserChange): Promise<Partial<User>> {
  if (change.defaultProjectId) await projects.require(ctx, change.defaultProjectId)
  if (password === undefined) return change
  return { ...change, secrets: { passwordHash: password === null ? null : await hashPassword(ctx, password) } }
}

export async function createUser(ctx: Context, input: UserChange & { readonly name: string }): Promise<UserView> {
  requireRole(ctx, 'admin', 'Creating a user')
  const user = patched(blankUser(ctx, newId(ctx), input.name), await storedForm(ctx, input))
  return createOnce(ctx, users, (tx) => viewOf(users.insert(tx, user).data))
}

export async function getUser(ctx: Context, id: string): Promise<UserView> {
  if (!isAdmin(ctx) && id !== ctx.caller.userId) throw notFound('user', id)
  return viewOf((await users.require(ctx, id)).data)
}

/** Every user for an admin; anyone else sees only themselves. A name only narrows the read. */
export async function* listUsers(ctx: Context, name?: string): AsyncGenerator<UserView> {
  const only = isAdmin(ctx) ? name !== undefined && { name } : { id: ctx.caller.userId }
  const rows = only ? [await lookUp(ctx, users, only)] : users.all(ctx)
  for await (const row of rows) if (row) yield viewOf(row.data)
}

export async function updateUser(ctx: Context, id: string, change: UserChange): Promise<UserView> {
  requireRole(ctx, 'admin', 'Changing a user')
  const stored = await storedForm(ctx, change)
  return reviseUser(ctx, id, (user) => patched(user, stored))
}

/** Needs no token: the old password is the proof. */
export async function changePassword(
  ctx: Context,
  id: string,
  change: { readonly original: string; readonly password: string; readonly source: string },
): Promise<void> {
  const { epoch } = await provePassword(ctx, { id }, change.original, change.source)
  const passwordHash = await hashPassword(ctx, change.password, id)
  await reviseUser({ ...ctx, caller: { userId: id, projectId: '', roles: [] } }, id, (user) => {
    if (user.epoch !== epoch) throw identityError('login_failed', 'The password was changed meanwhile.')
    return { ...user, secrets: { passwordHash } }
  })
}

/** Every change of a user goes through here, which protects the last admin and invalidates tokens when needed. */
export async function reviseUser(
  ctx: Context,
  id: string,
  revise: (user: User, tx: Transaction) => User | Promise<User>,
): Promise<UserView> {
  const revised = await transact(ctx, async (tx) => {
    const row = await users.require(ctx, id)
    const before = row.data
    const after = await revise(before, tx)
    if (after === before) return before
    const remaining = adminProjectIds(after)
    if (remaining.length < adminProjectIds(before).length) await keepAnAdmin(tx, { userId: id, remaining })
    const endsTokens = after.secrets.passwordHash !== before.secrets.passwordHash || (before.enabled && !after.enabled)
    return users.update(tx, row, { ...after, epoch: before.epoch + Number(endsTokens) }).data
  })
  forgetSessions(ctx)
  return viewOf(revised)
}

export async function deleteUser(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'admin', 'Deleting a user')
  await deleteAndCleanUp(ctx, 'user', id, async (tx) => {
    const row = await users.require(ctx, id)
    if (adminProjectIds(row.data).length > 0) await keepAnAdmin(tx, { userId: id, remaining: [] })
    users.remove(tx, row)
  })
}
