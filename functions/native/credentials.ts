import * as v from 'valibot'
import { instant, parse, text } from '../../contract/values.ts'
import {
  type CredentialView,
  createCredential,
  deleteCredential,
  listCredentials,
  listHostCredentials,
} from '../../core/identity/credentials.ts'
import { filtered } from '../http/page.ts'
import { next, PageQuery, takePage } from './hosts-paging.ts'
import { type Route, route } from './route.ts'

const HostCredentialSchema = v.object({
  id: v.string(),
  host: v.string(),
  description: v.nullable(v.string()),
  created_at: v.string(),
  expires_at: v.nullable(v.string()),
})

const NewHostCredentialSchema = v.strictObject({
  description: v.nullish(text()),
  expires_at: v.nullish(instant),
})

export type HostCredential = v.InferOutput<typeof HostCredentialSchema>
export type NewHostCredential = v.InferInput<typeof NewHostCredentialSchema>

function view({ id, host = '', description, createdAt, expiresAt }: CredentialView): HostCredential {
  const expires = expiresAt === null ? null : new Date(expiresAt).toISOString()
  return { id, host, description, created_at: new Date(createdAt).toISOString(), expires_at: expires }
}

export const credentialRoutes: readonly Route[] = [
  route(
    {
      method: 'POST',
      path: '/hosts/:name/credentials',
      summary: "Make a credential for a host's agent. The host need not have reported yet",
      body: v.optional(v.strictObject({ credential: NewHostCredentialSchema })),
      response: v.object({ credential: v.object({ ...HostCredentialSchema.entries, secret: v.string() }) }),
      status: 201,
    },
    async ({ ctx, params, body, c }) => {
      const { name: host } = parse(v.object({ name: text() }), params)
      const input = { description: body?.credential.description, expiresAt: body?.credential.expires_at }
      const made = await createCredential(ctx, c.var.session, { host }, input)
      c.header('Cache-Control', 'no-store')
      return { credential: { ...view(made), secret: made.secret } }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/host-credentials',
      summary: "List the credentials of hosts' agents, in order of id",
      query: v.strictObject({ host: v.optional(text()), ...PageQuery.entries }),
      response: v.object({ credentials: v.array(HostCredentialSchema), next }),
    },
    async ({ ctx, query: { host, after = '', limit } }) => {
      const all = host === undefined ? listHostCredentials(ctx) : await listCredentials(ctx, { host })
      const rest = filtered(all, ({ id }) => id > after)
      const page = await takePage(rest, ({ id }) => id, view, limit)
      return { credentials: page.items, next: page.next }
    },
  ),
  route(
    { method: 'DELETE', path: '/hosts/:name/credentials/:id', summary: "Delete a credential of a host's agent" },
    ({ ctx, params, c }) => deleteCredential(ctx, c.var.session, { host: params.name }, params.id),
  ),
]
