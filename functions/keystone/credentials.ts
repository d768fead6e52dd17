import { type Credential, credentialRoutes } from '../../contract/keystone/directory.ts'
import {
  type CredentialView,
  createCredential,
  deleteCredential,
  getCredential,
  listCredentials,
} from '../../core/identity/credentials.ts'
import { folded, USER_ROLES, type UserRole } from '../../core/identity/model.ts'
import { notFound } from '../../core/platform/errors.ts'
import type { Exchange } from '../http/env.ts'
import { identityUrl, listing, roleById, roleReference, serve, timestamp } from './wire.ts'

function roleOf({ id, name }: { id?: string | null; name?: string | null }): UserRole {
  if (id) return roleById(id)
  const role = USER_ROLES.find((fixed) => fixed === folded(name ?? ''))
  if (!role) throw notFound('role', name ?? 'with no id or name')
  return role
}

function view(c: Exchange, credential: CredentialView): Credential {
  const { id, name, description, userId, projectId, unrestricted, expiresAt } = credential
  return {
    id,
    name,
    description,
    user_id: userId,
    project_id: projectId,
    unrestricted,
    // Keystone writes this one time with no zone, and Terraform's SDK reads no other form.
    expires_at: expiresAt === null ? null : timestamp(expiresAt).replace('Z', ''),
    roles: credential.roles.map((role) => ({ ...roleReference(role), domain_id: null })),
    links: { self: identityUrl(c, `/users/${userId}/application_credentials/${id}`) },
  }
}

export const credentialEndpoints = serve(credentialRoutes, {
  async 'GET /users/:user/application_credentials'({ ctx, c, params }) {
    const shown = (await listCredentials(ctx, { userId: params.user })).map((credential) => view(c, credential))
    return listing(c, 'application_credentials', shown)
  },
  async 'POST /users/:user/application_credentials'({ ctx, c, params, body: { application_credential: given } }) {
    const input = {
      ...given,
      secret: given.secret ?? undefined,
      expiresAt: given.expires_at,
      roles: given.roles.map(roleOf),
    }
    const made = await createCredential(ctx, c.get('session'), { userId: params.user }, input)
    c.header('Cache-Control', 'no-store')
    return { application_credential: { ...view(c, made), secret: made.secret } }
  },
  'GET /users/:user/application_credentials/:id': async ({ ctx, c, params }) => ({
    application_credential: view(c, await getCredential(ctx, { userId: params.user }, params.id)),
  }),
  'DELETE /users/:user/application_credentials/:id': ({ ctx, c, params }) =>
    deleteCredential(ctx, c.get('session'), { userId: params.user }, params.id),
})
