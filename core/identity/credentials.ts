import { requireRole } from '../platform/access.ts'
import type { Context } from '../platform/context.ts'
import { notFound, refusal } from '../platform/errors.ts'
import type { Row } from '../platform/store/item.ts'
import { collect } from '../platform/store/read.ts'
import { derivedId, newResource } from '../platform/store/resource.ts'
import { type Transaction, transact } from '../platform/store/transaction.ts'
import { identityError } from './errors.ts'
import { type Credential, credentials, mayDelegate, newId, projects, type UserRole, users } from './model.ts'
import { hashPassword, hashRandomSecret, randomSecret } from './password.ts'
import { forgetSessions, type Session } from './sessions.ts'

export type CredentialView = Omit<Credential, 'secrets'>

/** Whose credentials: a user's, or those of a host's agent. */
export type Holder = { readonly userId: string } | { readonly host: string }

export interface NewCredential {
  readonly name?: string
  readonly description?: string | null
  readonly expiresAt?: number | null
  /** Generated unless given. */
  readonly secret?: string
  /** For a user's credential. The default is all of the caller's roles. */
  readonly roles?: readonly UserRole[]
  readonly unrestricted?: boolean
}

function viewOf({ secrets: _, ...credential }: Credential): CredentialView {
  return credential
}

function userIdOf(holder: Holder): string {
  return 'host' in holder ? derivedId('agent', holder.host).replaceAll('-', '') : holder.userId
}

function requireAccess(ctx: Context, holder: Holder): void {
  if ('host' in holder) requireRole(ctx, 'admin', "Managing a host's credentials")
  else if (holder.userId !== ctx.caller.userId) requireRole(ctx, 'admin', "Managing another user's credentials")
}

/** Without this check a stolen credential could copy itself, and the copy would survive its deletion. */
function requireUnrestricted({ credential }: Session): void {
  if (!credential || credential.unrestricted) return
  const message = `Credential ${credential.name} is restricted: it cannot make or delete credentials. Use a password.`
  throw identityError('restricted_credential', message)
}

/** The secret is returned once and never stored, so this writes no idempotency record. */
export async function createCredential(
  ctx: Context,
  session: Session,
  holder: Holder,
  input: NewCredential,
): Promise<CredentialView & { readonly secret: string }> {
  requireAccess(ctx, holder)
  requireUnrestricted(session)
  const { description = null, expiresAt = null, secret = randomSecret(ctx) } = input
  if (expiresAt !== null && expiresAt <= ctx.clock.now()) {
    throw refusal('invalid', `The expiry ${new Date(expiresAt).toISOString()} has passed. Choose a time to come.`)
  }
  const id = newId(ctx)
  const credential: Credential = {
    ...newResource(ctx, id),
    name: input.name ?? id,
    description,
    expiresAt,
    userId: userIdOf(holder),
    ...('host' in holder
      ? { host: holder.host, projectId: '', roles: ['agent'], unrestricted: false }
      : delegated(ctx, holder.userId, input)),
    secrets: { secretHash: input.secret === undefined ? hashRandomSecret(secret) : await hashPassword(ctx, secret) },
  }
  await transact(ctx, async (tx) => {
    if (!credential.host) await dependOnOwners(tx, credential)
    credentials.insert(tx, credential)
  })
  return { ...viewOf(credential), secret }
}

function delegated(
  { caller }: Context,
  userId: string,
  input: NewCredential,
): Pick<Credential, 'projectId' | 'roles' | 'unrestricted'> {
  if (userId !== caller.userId) throw refusal('forbidden', 'Users make their own credentials. Log in as that user.')
  if (!caller.projectId) throw refusal('invalid', 'A credential is for one project. Log in to that project first.')
  const roles = input.roles?.length ? [...new Set(input.roles)] : caller.roles
  const missing = roles.find((role) => !mayDelegate(caller.roles, role))
  if (missing) throw refusal('invalid', `You do not have the role ${missing} here, so your credential cannot have it.`)
  return { projectId: caller.projectId, roles, unrestricted: input.unrestricted ?? false }
}

/** Makes the create conditional on the user and the project, so that deleting either finds every credential. */
async function dependOnOwners(tx: Transaction, { userId, projectId }: Credential): Promise<void> {
  const owners = await Promise.all([users.require(tx.ctx, userId), projects.require(tx.ctx, projectId)])
  for (const row of owners) tx.assert(row, row)
}

export async function listCredentials(ctx: Context, holder: Holder): Promise<CredentialView[]> {
  requireAccess(ctx, holder)
  return (await collect(credentials.by(ctx, 'user', userIdOf(holder)))).map((row) => viewOf(row.data))
}

/** The credentials of every host, in order of id. */
export async function* listHostCredentials(ctx: Context): AsyncGenerator<CredentialView> {
  requireRole(ctx, 'admin', "Listing hosts' credentials")
  for await (const { data } of credentials.all(ctx)) if (data.host) yield viewOf(data)
}

async function requireCredential(ctx: Context, holder: Holder, id: string): Promise<Row<Credential>> {
  requireAccess(ctx, holder)
  const row = await credentials.get(ctx, id)
  if (row?.data.userId !== userIdOf(holder)) throw notFound(credentials.kind, id)
  return row
}

export async function getCredential(ctx: Context, holder: Holder, id: string): Promise<CredentialView> {
  return viewOf((await requireCredential(ctx, holder, id)).data)
}

export async function deleteCredential(ctx: Context, session: Session, holder: Holder, id: string): Promise<void> {
  requireUnrestricted(session)
  await transact(ctx, async (tx) => credentials.remove(tx, await requireCredential(ctx, holder, id)))
  forgetSessions(ctx)
}
