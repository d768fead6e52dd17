import { ensureFirstAdmin } from '../../../core/identity/admins.ts'
import { roleReference } from '../../../functions/keystone/wire.ts'
import { openApi } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'

export const V3 = '/identity/v3'
export const TOKENS = `${V3}/auth/tokens`

export function byPassword(name: string, password: string, project?: string) {
  const domain = { name: 'Default' }
  const identity = { methods: ['password'], password: { user: { name, password, domain } } }
  return { auth: { identity, scope: project && { project: { name: project, domain } } } }
}

export function byCredential(credential: object, scope?: object) {
  return { auth: { identity: { methods: ['application_credential'], application_credential: credential }, scope } }
}

export function byToken(id: string, project?: string) {
  return { auth: { identity: { methods: ['token'], token: { id } }, scope: project && { project: { name: project } } } }
}

export function grant(projectId: string, userId: string, role: string) {
  return `${V3}/projects/${projectId}/users/${userId}/roles/${roleReference(role).id}`
}

/** A deployment after its first start, and its admin logged in. */
export async function createKeystone() {
  const world = await createWorld()
  const api = openApi(world)
  await ensureFirstAdmin(world.admin, 'admin-password')

  async function logIn(request: object) {
    const answer = await api.anonymous.post(TOKENS, request)
    const token = answer.headers.get('X-Subject-Token') ?? ''
    const { user, project } = answer.body.token ?? {}
    return { ...answer, ...api.as(token), token, userId: user?.id, projectId: project?.id }
  }
  const admin = await logIn(byPassword('admin', 'admin-password', 'admin'))

  /** A user with a project of the same name, logged in. The password is NAME-password. */
  async function enrol(name: string, role = 'member') {
    const { project } = (await admin.post(`${V3}/projects`, { project: { name } })).body
    const { user } = (await admin.post(`${V3}/users`, { user: { name, password: `${name}-password` } })).body
    await admin.put(grant(project.id, user.id, role))
    return logIn(byPassword(name, `${name}-password`, name))
  }

  /** Whether an instance takes a token. */
  const works = async (token: string, on = api) => (await on.as(token).get('/v1/nothing')).status === 404

  return { world, api, admin, logIn, enrol, works }
}
