import { Hono } from 'hono'
import * as v from 'valibot'
import { instant, parse, text } from '../../contract/values.ts'
import {
  type CredentialView,
  createCredential,
  deleteCredential,
  getCredential,
  listCredentials,
} from '../../core/identity/credentials.ts'
import { folded, USER_ROLES, type UserRole } from '../../core/identity/model.ts'
import { notFound } from '../../core/platform/errors.ts'
import { readJson } from '../http/body.ts'
import type { AppEnv, Exchange } from '../http/env.ts'
import { json } from '../http/json.ts'
import { description, identityUrl, listing, name, roleById, roleReference, secret, timestamp } from './wire.ts'

const PATH = '/users/:user/application_credentials'

const body = v.object({
  application_credential: v.object({
    name,
    description: v.nullish(description),
    secret: v.nullish(secret),
    expires_at: v.nullish(instant),
    unrestricted: v.nullish(v.boolean(), false),
    roles: v.nullish(v.array(v.object({ id: v.nullish(text()), name: v.nullish(text()) })), []),
    access_rules: v.nullish(
      v.pipe(v.array(v.unknown()), v.empty('are not supported; give the credential fewer roles')),
    ),
  }),
})

function roleOf({ id, name }: { id?: string | null; name?: string | null }): UserRole {
  if (id) return roleById(id)
  const role = USER_ROLES.find((fixed) => fixed === folded(name ?? ''))
  if (!role) throw notFound('role', name ?? 'with no id or name')
  return role
}

function view(c: Exchange, credential: CredentialView): Record<string, unknown> {
  const { id, name, description, userId, projectId, unrestricted, expiresAt } = credential
  return {
    id,
    name,
    description,
    user_id: userId,
    project_id: projectId,
    unrestricted,
    // Keystone writes this one time with no zone, and Terraform's SDK reads no other form.
    expires_at: expiresAt && timestamp(expiresAt).replace('Z', ''),
    roles: credential.roles.map((role) => ({ ...roleReference(role), domain_id: null })),
    links: { self: identityUrl(c, `/users/${userId}/application_credentials/${id}`) },
  }
}

export const credentialRoutes = new Hono<AppEnv>()
  .get(PATH, async (c) => {
    const all = await listCredentials(c.var.ctx, { userId: c.req.param('user') })
    return listing(
      c,
      'application_credentials',
      all.map((credential) => view(c, credential)),
    )
  })
  .post(PATH, async (c) => {
    const given = parse(body, await readJson(c)).application_credential
    const input = {
      ...given,
      secret: given.secret ?? undefined,
      expiresAt: given.expires_at,
      roles: given.roles.map(roleOf),
    }
    const made = await createCredential(c.var.ctx, c.var.session, { userId: c.req.param('user') }, input)
    c.header('Cache-Control', 'no-store')
    return json(c, { application_credential: { ...view(c, made), secret: made.secret } }, 201)
  })
  .get(`${PATH}/:id`, async (c) => {
    const credential = await getCredential(c.var.ctx, { userId: c.req.param('user') }, c.req.param('id'))
    return json(c, { application_credential: view(c, credential) })
  })
  .delete(`${PATH}/:id`, async (c) => {
    await deleteCredential(c.var.ctx, c.var.session, { userId: c.req.param('user') }, c.req.param('id'))
    return c.body(null, 204)
  })
