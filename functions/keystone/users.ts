import { type NewUser, type User, userRoutes } from '../../contract/keystone/directory.ts'
import { DOMAIN } from '../../contract/keystone/values.ts'
import {
  changePassword,
  createUser,
  deleteUser,
  getUser,
  listUsers,
  type UserChange,
  type UserView,
  updateUser,
} from '../../core/identity/users.ts'
import { type Exchange, sourceAddress } from '../http/env.ts'
import { mapped } from '../http/page.ts'
import { identityUrl, listing, serve } from './wire.ts'

function changeOf(given: Partial<NewUser>): UserChange {
  const { name, password, description, email, enabled, default_project_id: project } = given
  return { name, password, description, email, enabled, defaultProjectId: project === '' ? null : project }
}

function view(c: Exchange, user: UserView): User {
  return {
    id: user.id,
    name: user.name,
    enabled: user.enabled,
    description: user.description ?? undefined,
    email: user.email ?? undefined,
    default_project_id: user.defaultProjectId ?? undefined,
    domain_id: DOMAIN.id,
    password_expires_at: null,
    options: {},
    links: { self: identityUrl(c, `/users/${user.id}`) },
  }
}

export const userEndpoints = serve(userRoutes, {
  'POST /users/:id/password': ({ ctx, c, params, body: { user } }) =>
    changePassword(ctx, params.id, {
      original: user.original_password,
      password: user.password,
      source: sourceAddress(c),
    }),
  'GET /users'({ ctx, c }) {
    const shown = mapped(listUsers(ctx, c.req.query('name')), (user) => view(c, user))
    return listing(c, 'users', shown)
  },
  'POST /users': async ({ ctx, c, body: { user } }) => ({
    user: view(c, await createUser(ctx, { ...changeOf(user), name: user.name })),
  }),
  'GET /users/:id': async ({ ctx, c, params }) => ({ user: view(c, await getUser(ctx, params.id)) }),
  'PATCH /users/:id': async ({ ctx, c, params, body }) => ({
    user: view(c, await updateUser(ctx, params.id, changeOf(body.user))),
  }),
  'DELETE /users/:id': ({ ctx, params }) => deleteUser(ctx, params.id),
})
