import * as v from 'valibot'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { instant, optionalText, text } from '../values.ts'

const CredentialSchema = v.object({
  id: v.string(),
  host: v.string(),
  description: optionalText,
  created_at: v.string(),
  expires_at: optionalText,
})

const NewCredentialSchema = v.strictObject({ description: v.nullish(text()), expires_at: v.nullish(instant) })

export type HostCredential = v.InferOutput<typeof CredentialSchema>
export type NewHostCredential = v.InferInput<typeof NewCredentialSchema>

export const credentialRoutes = {
  'POST /hosts/:name/credentials': {
    summary: "Make a credential for a host's agent. The host need not have reported yet",
    params: v.object({ name: text() }),
    body: v.optional(v.strictObject({ credential: NewCredentialSchema })),
    answer: v.object({ credential: v.object({ ...CredentialSchema.entries, secret: v.string() }) }),
    status: 201,
  },
  'GET /host-credentials': {
    summary: "List the credentials of hosts' agents, in order of id",
    query: v.strictObject({ host: v.optional(text()), ...PageQuery.entries }),
    answer: v.object({ credentials: v.array(CredentialSchema), next }),
  },
  'DELETE /hosts/:name/credentials/:id': { summary: "Delete a credential of a host's agent" },
} satisfies Routes
