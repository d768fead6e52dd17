import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { instant, queryBoolean, text } from '../values.ts'
import {
  DOMAIN,
  description,
  domainId,
  idOrName,
  links,
  listRoute,
  name,
  named,
  noOptions,
  options,
  outside,
  secret,
  string,
} from './values.ts'

// Projects, users, their roles and their application credentials.

const tag = v.pipe(text(), v.regex(/^[^,/]+$/, 'must not be empty, nor hold a comma or a slash'))
const [flag, optionalText] = [v.boolean(), v.optional(string)]

const newProject = v.object({
  name,
  description: v.optional(v.nullable(description, '')),
  enabled: v.optional(flag),
  tags: v.optional(
    v.pipe(
      v.array(tag),
      v.maxLength(80, 'must be at most 80 tags'),
      v.transform((tags) => [...new Set(tags)]),
    ),
  ),
  domain_id: domainId,
  parent_id: v.nullish(v.literal(DOMAIN.id, "must be 'default', as projects do not nest")),
  is_domain: v.nullish(v.literal(false)),
  options: noOptions,
})
const project = v.object({
  ...named,
  description: string,
  enabled: flag,
  tags: v.array(string),
  domain_id: string,
  parent_id: string,
  is_domain: flag,
  options,
  links,
})
const byTags = { tags: optionalText, 'tags-any': optionalText, 'not-tags': optionalText, 'not-tags-any': optionalText }

export const projectRoutes = {
  'GET /auth/projects': listRoute('List the projects that the caller can log in to', 'projects', project, byTags),
  'GET /users/:id/projects': listRoute('List the projects in which a user has a role', 'projects', project, byTags),
  'GET /projects': listRoute('List projects', 'projects', project, { ...byTags, outside }),
  'POST /projects': {
    summary: 'Create a project',
    body: v.object({ project: newProject }),
    status: 201,
    answer: v.object({ project }),
  },
  'GET /projects/:id': { summary: 'Show a project', answer: v.object({ project }) },
  'PATCH /projects/:id': {
    summary: 'Change a project',
    body: v.object({ project: v.partial(newProject) }),
    answer: v.object({ project }),
  },
  'DELETE /projects/:id': { summary: 'Delete a project' },
} satisfies Routes

const newUser = v.object({
  name,
  password: v.nullish(secret),
  description: v.nullish(description),
  email: v.nullish(text()),
  enabled: v.optional(flag),
  default_project_id: v.nullish(text()),
  domain_id: domainId,
  options: noOptions,
})
const profile = { description: optionalText, email: optionalText, default_project_id: optionalText }
const user = v.object({
  ...named,
  ...profile,
  enabled: flag,
  domain_id: string,
  password_expires_at: v.null(),
  options,
  links,
})

export const userRoutes = {
  'POST /users/:id/password': {
    summary: 'Change a password. As in Keystone, the old one stands in for a token',
    open: true,
    body: v.object({ user: v.object({ original_password: text(4096), password: secret }) }),
  },
  'GET /users': listRoute('List users', 'users', user),
  'POST /users': {
    summary: 'Create a user',
    body: v.object({ user: newUser }),
    status: 201,
    answer: v.object({ user }),
  },
  'GET /users/:id': { summary: 'Show a user', answer: v.object({ user }) },
  'PATCH /users/:id': {
    summary: 'Change a user',
    body: v.object({ user: v.partial(newUser) }),
    answer: v.object({ user }),
  },
  'DELETE /users/:id': { summary: 'Delete a user' },
} satisfies Routes

const role = v.object({ ...named, domain_id: v.null(), description: v.null(), options, links })
const party = v.object({ id: string, name: optionalText, domain: v.optional(v.object(named)) })
const assignment = v.object({
  role: party,
  user: party,
  scope: v.object({ project: party }),
  links: v.object({ assignment: string }),
})
const FIXED = "Refused: Berth's roles are fixed"

export const roleRoutes = {
  'GET /roles': listRoute('List roles', 'roles', role),
  'GET /roles/:id': { summary: 'Show a role', answer: v.object({ role }) },
  'POST /roles': { summary: FIXED, body: v.object({ role: v.object({ name }) }) },
  'PATCH /roles/:id': { summary: FIXED },
  'DELETE /roles/:id': { summary: FIXED },
  'GET /projects/:project/users/:user/roles': listRoute("List a user's roles in a project", 'roles', role),
  'GET /projects/:project/users/:user/roles/:role': { summary: 'Ask whether a user has a role in a project' },
  'PUT /projects/:project/users/:user/roles/:role': { summary: 'Give a user a role in a project' },
  'DELETE /projects/:project/users/:user/roles/:role': { summary: 'Take a role from a user' },
  'GET /role_assignments': listRoute('List who has which role', 'role_assignments', assignment, {
    'user.id': optionalText,
    'scope.project.id': optionalText,
    'role.id': optionalText,
    effective: v.optional(queryBoolean),
    include_names: v.optional(queryBoolean),
  }),
} satisfies Routes

const newCredential = v.object({
  name,
  description: v.nullish(description),
  secret: v.nullish(secret),
  expires_at: v.nullish(instant),
  unrestricted: v.nullish(flag, false),
  roles: v.nullish(v.array(v.object(idOrName)), []),
  access_rules: v.nullish(v.pipe(v.array(v.unknown()), v.empty('are not supported; give the credential fewer roles'))),
})
const credential = v.object({
  ...named,
  description: v.nullable(string),
  user_id: string,
  project_id: string,
  unrestricted: flag,
  expires_at: v.nullable(string),
  roles: v.array(v.object({ ...named, domain_id: v.null() })),
  links,
})

export const credentialRoutes = {
  'GET /users/:user/application_credentials': listRoute(
    "List a user's application credentials",
    'application_credentials',
    credential,
  ),
  'POST /users/:user/application_credentials': {
    summary: 'Create an application credential. Its secret cannot be read again',
    body: v.object({ application_credential: newCredential }),
    status: 201,
    answer: v.object({ application_credential: v.object({ ...credential.entries, secret: string }) }),
  },
  'GET /users/:user/application_credentials/:id': {
    summary: 'Show an application credential',
    answer: v.object({ application_credential: credential }),
  },
  'DELETE /users/:user/application_credentials/:id': { summary: 'Delete an application credential' },
} satisfies Routes

export type Project = v.InferOutput<typeof project>
export type User = v.InferOutput<typeof user>
export type NewUser = v.InferOutput<typeof newUser>
export type Role = v.InferOutput<typeof role>
export type RoleAssignment = v.InferOutput<typeof assignment>
export type Credential = v.InferOutput<typeof credential>
