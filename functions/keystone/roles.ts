import { Hono } from 'hono'
import * as v from 'valibot'
import { parse, queryBoolean } from '../../contract/values.ts'
import {
  type AssignmentView,
  assignmentsInLots,
  grantRole,
  listAssignments,
  notAssigned,
  revokeRole,
} from '../../core/identity/assignments.ts'
import { identityError } from '../../core/identity/errors.ts'
import { type Assignment, folded, USER_ROLES, withImplied } from '../../core/identity/model.ts'
import { refusal } from '../../core/platform/errors.ts'
import { readJson } from '../http/body.ts'
import type { AppEnv, Exchange } from '../http/env.ts'
import { json } from '../http/json.ts'
import { DOMAIN, identityUrl, listing, name, roleById, roleReference } from './wire.ts'

const GRANTS = '/projects/:project/users/:user/roles'

function view(c: Exchange, role: string): Record<string, unknown> {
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

const assignmentQuery = v.looseObject({
  'user.id': v.optional(v.string()),
  'scope.project.id': v.optional(v.string()),
  'role.id': v.optional(v.string()),
  effective: v.optional(queryBoolean),
  include_names: v.optional(queryBoolean),
})

/** Filters for kinds of assignment that Berth does not have. */
const NEVER_MATCHED = ['group.id', 'scope.domain.id', 'scope.system', 'scope.OS-INHERIT:inherited_to']

function effective(given: readonly AssignmentView[]): AssignmentView[] {
  const all = given.flatMap((one) => withImplied([one.role]).map((role) => ({ ...one, role })))
  return [...new Map(all.map((one) => [`${one.user.id} ${one.project.id} ${one.role}`, one])).values()]
}

function assignmentView(c: Exchange, { user, project, role }: AssignmentView, names = false): Record<string, unknown> {
  const named = ({ id, name }: AssignmentView['user']): object => (names ? { id, name, domain: DOMAIN } : { id })
  const { id } = roleReference(role)
  return {
    role: names ? { id, name: role } : { id },
    user: named(user),
    scope: { project: named(project) },
    links: { assignment: identityUrl(c, `/projects/${project.id}/users/${user.id}/roles/${id}`) },
  }
}

export const roleRoutes = new Hono<AppEnv>()
  .get('/roles', (c) =>
    listing(
      c,
      'roles',
      USER_ROLES.map((role) => view(c, role)),
    ),
  )
  .get('/roles/:id', (c) => json(c, { role: view(c, roleById(c.req.param('id'))) }))
  .post('/roles', async (c) => {
    // Set-up scripts create the roles that they need, and take a conflict to mean that one is there.
    const { role } = parse(v.object({ role: v.object({ name }) }), await readJson(c))
    if (!USER_ROLES.some((fixed) => fixed === folded(role.name))) fixedRoles()
    throw identityError('name_taken', `A role named ${role.name} exists.`)
  })
  .on(['PATCH', 'DELETE'], '/roles/:id', fixedRoles)
  .get(GRANTS, async (c) => {
    const held = await listAssignments(c.var.ctx, { userId: c.req.param('user'), projectId: c.req.param('project') })
    return listing(
      c,
      'roles',
      held.map(({ role }) => view(c, role)),
    )
  })
  .get(`${GRANTS}/:role`, async (c) => {
    const [userId, assignment] = [c.req.param('user'), assignmentOf(c.req.param())]
    const held = await listAssignments(c.var.ctx, { userId, projectId: assignment.projectId })
    if (!held.some(({ role }) => role === assignment.role)) throw notAssigned(userId, assignment)
    return c.body(null, 204)
  })
  .put(`${GRANTS}/:role`, async (c) => {
    await grantRole(c.var.ctx, c.req.param('user'), assignmentOf(c.req.param()))
    return c.body(null, 204)
  })
  .delete(`${GRANTS}/:role`, async (c) => {
    await revokeRole(c.var.ctx, c.req.param('user'), assignmentOf(c.req.param()))
    return c.body(null, 204)
  })
  .get('/role_assignments', async (c) => {
    const query = parse(assignmentQuery, c.req.query())
    const { 'user.id': userId, 'scope.project.id': projectId, 'role.id': roleId } = query
    async function* held(): AsyncGenerator<Record<string, unknown>> {
      for await (const given of assignmentsInLots(c.var.ctx, { userId, projectId })) {
        yield* (query.effective ? effective(given) : given)
          .filter(({ role }) => [undefined, roleReference(role).id].includes(roleId))
          .filter(() => !NEVER_MATCHED.some((filter) => filter in query))
          .map((one) => assignmentView(c, one, query.include_names))
      }
    }
    return listing(c, 'role_assignments', held())
  })
