import { type Role, type RoleAssignment, roleRoutes } from '../../contract/keystone/directory.ts'
import { DOMAIN } from '../../contract/keystone/values.ts'
import {
  type AssignmentView,
  assignmentBatches,
  grantRole,
  listAssignments,
  notAssigned,
  revokeRole,
} from '../../core/identity/assignments.ts'
import { identityError } from '../../core/identity/errors.ts'
import { type Assignment, folded, USER_ROLES, withImplied } from '../../core/identity/model.ts'
import type { Context } from '../../core/platform/context.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { Exchange } from '../http/env.ts'
import { identityUrl, listing, roleById, roleReference, serve } from './wire.ts'

function view(c: Exchange, role: string): Role {
  const { id, name } = roleReference(role)
  const links = { self: identityUrl(c, `/roles/${id}`) }
  return { id, name, domain_id: null, description: null, options: { immutable: true }, links }
}

function fixedRoles(): never {
  throw refusal('forbidden', `Berth's roles are fixed: ${USER_ROLES.join(', ')}.`)
}

function assignmentOf(params: { project: string; role: string }): Assignment {
  return { projectId: params.project, role: roleById(params.role) }
}

/** Filters for kinds of assignment that Berth does not have. */
const NEVER_MATCHED = ['group.id', 'scope.domain.id', 'scope.system', 'scope.OS-INHERIT:inherited_to']

function effective(given: readonly AssignmentView[]): AssignmentView[] {
  const all = given.flatMap((one) => withImplied([one.role]).map((role) => ({ ...one, role })))
  return [...new Map(all.map((one) => [`${one.user.id} ${one.project.id} ${one.role}`, one])).values()]
}

function assignmentView(c: Exchange, { user, project, role }: AssignmentView, names = false): RoleAssignment {
  const named = ({ id, name }: AssignmentView['user']): RoleAssignment['user'] =>
    names ? { id, name, domain: DOMAIN } : { id }
  const { id } = roleReference(role)
  return {
    role: names ? { id, name: role } : { id },
    user: named(user),
    scope: { project: named(project) },
    links: { assignment: identityUrl(c, `/projects/${project.id}/users/${user.id}/roles/${id}`) },
  }
}

function list(c: Exchange, roles: readonly string[]): Promise<Response> {
  const shown = roles.map((role) => view(c, role))
  return listing(c, 'roles', shown)
}

async function rolesHeld(ctx: Context, { user, project }: Record<'user' | 'project', string>): Promise<string[]> {
  return (await listAssignments(ctx, { userId: user, projectId: project })).map(({ role }) => role)
}

export const roleEndpoints = serve(roleRoutes, {
  'GET /roles': ({ c }) => list(c, USER_ROLES),
  'GET /roles/:id': ({ c, params }) => ({ role: view(c, roleById(params.id)) }),
  'POST /roles'({ body: { role } }) {
    // Set-up scripts create the roles that they need, and take a conflict to mean that one is there.
    if (!USER_ROLES.some((fixed) => fixed === folded(role.name))) fixedRoles()
    throw identityError('name_taken', `A role named ${role.name} exists.`)
  },
  'PATCH /roles/:id': fixedRoles,
  'DELETE /roles/:id': fixedRoles,
  'GET /projects/:project/users/:user/roles': async ({ ctx, c, params }) => list(c, await rolesHeld(ctx, params)),
  async 'GET /projects/:project/users/:user/roles/:role'({ ctx, params }) {
    const assignment = assignmentOf(params)
    if (!(await rolesHeld(ctx, params)).includes(assignment.role)) throw notAssigned(params.user, assignment)
  },
  'PUT /projects/:project/users/:user/roles/:role': ({ ctx, params }) =>
    grantRole(ctx, params.user, assignmentOf(params)),
  'DELETE /projects/:project/users/:user/roles/:role': ({ ctx, params }) =>
    revokeRole(ctx, params.user, assignmentOf(params)),
  'GET /role_assignments'({ ctx, c, query }) {
    const { 'user.id': userId, 'scope.project.id': projectId, 'role.id': roleId } = query
    async function* held(): AsyncGenerator<RoleAssignment> {
      for await (const given of assignmentBatches(ctx, { userId, projectId })) {
        yield* (query.effective ? effective(given) : given)
          .filter(({ role }) => [undefined, roleReference(role).id].includes(roleId))
          .filter(() => !NEVER_MATCHED.some((filter) => filter in query))
          .map((one) => assignmentView(c, one, query.include_names))
      }
    }
    return listing(c, 'role_assignments', held())
  },
})
