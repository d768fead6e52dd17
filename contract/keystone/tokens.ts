import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { text } from '../values.ts'
import { idOrName, links, named, outside, string } from './values.ts'

const reference = v.object({ ...idOrName, domain: v.nullish(v.object(idOrName)) })

const auth = v.object({
  identity: v.object({
    methods: v.pipe(
      v.array(v.picklist(['password', 'token', 'application_credential'])),
      v.length(1, 'must name exactly one method'),
    ),
    password: v.optional(v.object({ user: v.object({ ...reference.entries, password: text(4096) }) })),
    token: v.optional(v.object({ id: text(4096) })),
    application_credential: v.optional(v.object({ ...idOrName, secret: text(4096), user: v.nullish(reference) })),
  }),
  scope: v.nullish(v.union([v.literal('unscoped'), v.looseObject({ project: v.optional(reference) })])),
})

export const endpoint = v.object({ id: string, interface: string, region: string, region_id: string, url: string })
const catalog = v.array(v.object({ ...named, type: string, endpoints: v.array(endpoint) }))
const inDomain = { ...named, domain: v.object(named) }

const token = v.object({
  methods: v.array(string),
  user: v.object({ ...inDomain, password_expires_at: v.null() }),
  audit_ids: v.array(string),
  issued_at: string,
  expires_at: string,
  application_credential: v.optional(v.object({ ...named, restricted: v.boolean() })),
  project: v.optional(v.object(inDomain)),
  is_domain: v.optional(v.boolean()),
  roles: v.optional(v.array(v.object(named))),
  catalog: v.optional(catalog),
})

export type Auth = v.InferOutput<typeof auth>
export type Reference = v.InferOutput<typeof reference>
export type Catalog = v.InferOutput<typeof catalog>
export type Token = v.InferOutput<typeof token>

const subject = v.object({ 'X-Subject-Token': string })
const answer = v.object({ token })

export const tokenRoutes = {
  'POST /auth/tokens': {
    summary: 'Log in. The token is in the header X-Subject-Token of the answer',
    open: true,
    query: v.looseObject({ outside }),
    body: v.object({ auth }),
    status: 201,
    answer,
  },
  'GET /auth/tokens': { summary: 'Validate a token', headers: subject, answer },
  'DELETE /auth/tokens': { summary: 'Revoke a token', headers: subject },
  'GET /auth/catalog': { summary: 'Show the catalog', answer: v.object({ catalog, links }) },
} satisfies Routes
