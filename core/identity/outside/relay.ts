// For clients that reach only Berth, as the console does: logins and lists that are passed on to the outside Keystone.

import type { Project, Proof } from '../../../openstack/identity.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { limited } from '../attempts.ts'
import { identityError } from '../errors.ts'
import { folded } from '../model.ts'
import type { Session } from '../sessions.ts'
import { isOwnToken } from '../token.ts'
import { outsideKeystone, requireOutside } from './keystone.ts'
import { outsideSession } from './sessions.ts'

/** Keystone sees only Berth's address, so guesses are limited here, as they are for Berth's own users. */
export async function logInOutside(
  ctx: Context,
  proof: Proof,
  source: string,
): Promise<{ token: string; session: Session }> {
  const outside = await requireOutside(ctx)
  const attempt = (): Promise<string | undefined> => outside.ask((keystone) => keystone.logIn(proof))
  let token: string | undefined
  if ('password' in proof) token = await limited(ctx, `outside ${folded(JSON.stringify(proof.user))}`, source, attempt)
  else if ('earlierToken' in proof && !isOwnToken(proof.earlierToken)) token = await attempt()
  const session = token && (await outsideSession(ctx, outside, { token }))
  if (!token || !session) {
    throw identityError('login_failed', 'Keystone refused this login. Check the user, domain, password and project.')
  }
  if ('project' in proof && proof.project && session.caller.roles.length === 0) {
    throw identityError('scope_refused', 'No role of yours in that project gives rights in Berth. Ask an admin.')
  }
  return { token, session }
}

/** The projects to which the holder of an outside token can log in. */
export async function outsideProjectsOf(ctx: Context, token: string): Promise<Project[]> {
  return byId(await (await requireOutside(ctx)).ask((keystone) => keystone.projectsOf(token)))
}

/** Empty without an outside Keystone, so that a client need not know whether there is one. */
export async function listOutsideProjects(ctx: Context, name?: string): Promise<Project[]> {
  requireRole(ctx, 'admin', "Listing the outside Keystone's projects")
  return byId((await (await outsideKeystone(ctx))?.ask((keystone) => keystone.projects(name))) ?? [])
}

function byId(projects: Project[]): Project[] {
  return projects.sort((a, b) => (a.id < b.id ? -1 : 1))
}
