import { credentialRoutes, type HostCredential } from '../../contract/native/credentials.ts'
import {
  type CredentialView,
  createCredential,
  deleteCredential,
  listCredentials,
  listHostCredentials,
} from '../../core/identity/credentials.ts'
import { implement } from '../http/endpoints.ts'
import { filtered } from '../http/page.ts'
import { byId, takePage } from '../http/pager.ts'

function renderCredential({ id, host = '', description, createdAt, expiresAt }: CredentialView): HostCredential {
  const expires = expiresAt === null ? null : new Date(expiresAt).toISOString()
  return { id, host, description, created_at: new Date(createdAt).toISOString(), expires_at: expires }
}

export const credentialEndpoints = implement(credentialRoutes, {
  'POST /hosts/:name/credentials': async ({ ctx, params, body, c }) => {
    const input = { description: body?.credential.description, expiresAt: body?.credential.expires_at }
    const made = await createCredential(ctx, c.get('session'), { host: params.name }, input)
    c.header('Cache-Control', 'no-store')
    return { credential: { ...renderCredential(made), secret: made.secret } }
  },
  'GET /host-credentials': async ({ ctx, query: { host, after = '', limit } }) => {
    const all = host === undefined ? listHostCredentials(ctx) : await listCredentials(ctx, { host })
    const rest = filtered(all, ({ id }) => id > after)
    return takePage('credentials', rest, { cursorOf: byId, render: renderCredential, limit })
  },
  'DELETE /hosts/:name/credentials/:id': ({ ctx, params, c }) =>
    deleteCredential(ctx, c.get('session'), { host: params.name }, params.id),
})
