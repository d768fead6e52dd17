import { Hono } from 'hono'
import * as v from 'valibot'
import { parse, text } from '../../contract/values.ts'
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
import { readJson } from '../http/body.ts'
import { type AppEnv, type Exchange, sourceAddress } from '../http/env.ts'
import { json } from '../http/json.ts'
import { mapped } from '../http/page.ts'
import { DOMAIN, description, domainId, identityUrl, listing, name, noOptions, secret } from './wire.ts'

const fields = v.object({
  name,
  password: v.nullish(secret),
  description: v.nullish(description),
  email: v.nullish(text()),
  enabled: v.optional(v.boolean()),
  default_project_id: v.nullish(text()),
  domain_id: domainId,
  options: noOptions,
})

function changeOf(given: Partial<v.InferOutput<typeof fields>>): UserChange {
  const { name, password, description, email, enabled, default_project_id: project } = given
  return { name, password, description, email, enabled, defaultProjectId: project === '' ? null : project }
}

function view(c: Exchange, user: UserView): Record<string, unknown> {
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

/** As in Keystone, it needs no token. */
export const passwordRoutes = new Hono<AppEnv>().post('/users/:id/password', async (c) => {
  const body = v.object({ user: v.object({ original_password: text(4096), password: secret }) })
  const { original_password: original, password } = parse(body, await readJson(c)).user
  await changePassword(c.var.ctx, c.req.param('id'), { original, password, source: sourceAddress(c) })
  return c.body(null, 204)
})

export const userRoutes = new Hono<AppEnv>()
  .get('/users', (c) => {
    const users = listUsers(c.var.ctx, c.req.query('name'))
    return listing(
      c,
      'users',
      mapped(users, (user) => view(c, user)),
    )
  })
  .post('/users', async (c) => {
    const { user } = parse(v.object({ user: fields }), await readJson(c))
    return json(c, { user: view(c, await createUser(c.var.ctx, { ...changeOf(user), name: user.name })) }, 201)
  })
  .get('/users/:id', async (c) => json(c, { user: view(c, await getUser(c.var.ctx, c.req.param('id'))) }))
  .patch('/users/:id', async (c) => {
    const { user } = parse(v.object({ user: v.partial(fields) }), await readJson(c))
    return json(c, { user: view(c, await updateUser(c.var.ctx, c.req.param('id'), changeOf(user))) })
  })
  .delete('/users/:id', async (c) => {
    await deleteUser(c.var.ctx, c.req.param('id'))
    return c.body(null, 204)
  })
