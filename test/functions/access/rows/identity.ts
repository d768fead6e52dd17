import { fixedId } from '../../../../functions/keystone/wire.ts'
import { PRIVATE } from '../population.ts'
import { ADMINS, ADMINS_QUIETLY, ANY_TOKEN, ANYONE, LIST, policy, under } from '../row.ts'

const row = under('/identity/v3')

/** For the member's own account, which the reader of the same project has no part in. */
const SELF = policy('refused', { member: 'served' })
const NOT_EVEN_ADMINS = policy(403, { admin: 403 })
const IN_PROJECT = policy('refused', { reader: 'served', member: 'served' })

const login = (identity, scope?) => ({ auth: { identity, scope } })
const subject = { headers: { 'X-Subject-Token': '{token}' } }
const GRANTS = '/projects/{project}/users/{user}/roles'
const CREDENTIALS = '/users/{user}/application_credentials'

const BUILT_IN = {
  domains: 'default',
  regions: 'RegionOne',
  services: fixedId('service', 'network'),
  endpoints: fixedId('endpoint', 'network', 'public'),
  groups: undefined,
}

export const rows = [
  under('/identity')('GET /', ANYONE, undefined, { status: 300 }),
  row('GET /', ANYONE),
  row(
    'POST /auth/tokens',
    ANYONE,
    login({
      methods: ['password'],
      password: { user: { name: PRIVATE, domain: { id: 'default' }, password: PRIVATE } },
    }),
    { proves: true },
  ),
  row(
    'POST /auth/tokens',
    ANYONE,
    login({ methods: ['token'], token: { id: '{token}' } }, { project: { id: '{project}' } }),
    { proves: true },
  ),
  row(
    'POST /auth/tokens',
    policy(401, { admin: 401 }),
    login({ methods: ['token'], token: { id: '{token}' } }, { project: { id: '{spareProject}' } }),
  ),
  row('GET /auth/tokens', SELF, undefined, subject),
  row('DELETE /auth/tokens', SELF, undefined, subject),
  row('GET /auth/catalog', ANY_TOKEN),
  row('GET /auth/projects', LIST),

  row('GET /projects', LIST),
  row('POST /projects', ADMINS, { project: { name: 'new', description: 'new', enabled: true, tags: ['new'] } }),
  row('GET /projects/{project}', IN_PROJECT),
  row('PATCH /projects/{project}', ADMINS, { project: { name: 'new', description: 'new', tags: ['new'] } }),
  row('DELETE /projects/{project}', ADMINS),

  row('GET /users', { ...LIST, reader: 'served' }),
  row('POST /users', ADMINS, { user: { name: 'new', email: 'new@berth.test', default_project_id: '{project}' } }),
  row('GET /users/{user}', SELF),
  row('PATCH /users/{user}', ADMINS, { user: { name: 'new', description: 'new', enabled: true } }),
  row('DELETE /users/{user}', ADMINS),
  row('GET /users/{user}/projects', SELF),
  row(
    'POST /users/{spareUser}/password',
    ANYONE,
    { user: { original_password: PRIVATE, password: 'new' } },
    { proves: true },
  ),

  row('GET /roles', ANY_TOKEN),
  row('GET /roles/{memberRole}', ANY_TOKEN),
  row('POST /roles', NOT_EVEN_ADMINS, { role: { name: 'new' } }),
  row('PATCH /roles/{memberRole}', NOT_EVEN_ADMINS, { role: { name: 'new' } }),
  row('DELETE /roles/{memberRole}', NOT_EVEN_ADMINS),
  row(`GET ${GRANTS}`, SELF),
  row(`GET ${GRANTS}/{memberRole}`, SELF),
  row(`PUT ${GRANTS}/{adminRole}`, ADMINS),
  row(`DELETE ${GRANTS}/{memberRole}`, ADMINS),
  row('GET /role_assignments?include_names=true&effective=true', policy('blind', { admin: 'sees' })),
  row('GET /role_assignments?scope.project.id={project}', policy('blind', { admin: 'sees' })),

  row(`GET ${CREDENTIALS}`, SELF),
  // A credential acts as its user, so not even an admin can make one for somebody else.
  row(
    `POST ${CREDENTIALS}`,
    { ...SELF, admin: 403 },
    {
      application_credential: { name: 'new', roles: [{ name: 'reader' }], expires_at: '2099-01-01T00:00:00' },
    },
  ),
  row(
    `POST ${CREDENTIALS}`,
    { ...ADMINS_QUIETLY, member: 400, admin: 403 },
    {
      application_credential: { name: 'new', roles: [{ name: 'admin' }] },
    },
  ),
  row(`GET ${CREDENTIALS}/{credential}`, SELF),
  row(`DELETE ${CREDENTIALS}/{credential}`, SELF),

  ...Object.entries(BUILT_IN).flatMap(([kind, id]) => [
    row(`GET /${kind}`, ANY_TOKEN),
    row(`GET /${kind}/${id ?? 'any'}`, ANY_TOKEN, undefined, { status: id ? 200 : 404 }),
    ...['POST', 'PUT', 'PATCH', 'DELETE'].map((method) => row(`${method} /${kind}/any`, NOT_EVEN_ADMINS)),
  ]),
]
