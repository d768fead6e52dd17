import { describe, expect, test } from 'vitest'
import { ensureFirstAdmin, resetFirstAdmin } from '../../../core/identity/admins.ts'
import { findProject, requireProject } from '../../../core/identity/directory.ts'
import { deleteProject } from '../../../core/identity/projects.ts'
import { deleteUser } from '../../../core/identity/users.ts'
import { openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld } from '../../support/world.ts'
import { byPassword, createKeystone, grant, TOKENS, V3 } from './keystone.ts'

const names = (items) => items.map((item) => item.name).sort()

test('projects are found by name, state and tag, and a name is taken in any case', async () => {
  const { world, admin } = await createKeystone()
  const { id } = (await admin.post(`${V3}/projects`, { project: { name: 'Web', tags: ['a', 'b'] } })).body.project
  expect((await admin.post(`${V3}/projects`, { project: { name: 'WEB' } })).status).toBe(409)
  await admin.patch(`${V3}/projects/${id}`, { project: { enabled: false, description: 'off' } })
  for (const query of ['name=web', 'enabled=False', 'tags=a,b', 'tags-any=b,c&domain_id=default']) {
    expect((await admin.get(`${V3}/projects?${query}`)).body.projects).toMatchObject([{ id, description: 'off' }])
  }
  await admin.patch(`${V3}/projects/${id}`, { project: { name: 'shop' } })
  expect(await findProject(world.admin, 'shop')).toBe(id)
  expect((await requireProject(world.admin, id))?.data).toMatchObject({ id, description: 'off', tags: ['a', 'b'] })
  expect(await findProject(world.admin, 'web')).toBeUndefined()
  await expect(requireProject(world.admin, 'shop')).rejects.toMatchObject({ code: 'project_not_found' })
})

test.each([
  ['project', { name: ' ' }, 'project.name'],
  ['project', { name: 'x'.repeat(256) }, 'project.name'],
  ['project', { name: 'x', enabled: 'yes' }, 'project.enabled'],
  ['project', { name: 'x', parent_id: 'other' }, 'do not nest'],
  ['project', { name: 'x', options: { immutable: true } }, 'project.options.immutable'],
  ['user', { name: 'x', domain_id: 'other' }, 'the only domain'],
  ['user', { name: 'x', password: '' }, 'user.password'],
  ['user', {}, 'user.name'],
])('a %s of %j is refused, and nothing changes', async (kind, fields, cause) => {
  const { world, admin } = await createKeystone()
  const before = await world.rows()
  const { error } = (await admin.post(`${V3}/${kind}s`, { [kind]: fields })).body
  expect(error).toMatchObject({ code: 400, message: expect.stringContaining(cause) })
  expect(await world.rows()).toEqual(before)
})

test('a member sees only themselves and their projects, and changes nothing', async () => {
  const { admin, enrol } = await createKeystone()
  const ann = await enrol('ann')
  expect(names((await ann.get(`${V3}/projects`)).body.projects)).toEqual(['ann'])
  expect(names((await ann.get(`${V3}/users`)).body.users)).toEqual(['ann'])
  expect((await ann.get(`${V3}/users?name=admin`)).body.users).toEqual([])
  expect((await ann.get(`${V3}/projects/${admin.projectId}`)).status).toBe(404)
  expect((await ann.get(`${V3}/users/${admin.userId}`)).status).toBe(404)
  const attempts = await Promise.all([
    ann.post(`${V3}/projects`, { project: { name: 'x' } }),
    ann.patch(`${V3}/projects/${ann.projectId}`, { project: { name: 'x' } }),
    ann.delete(`${V3}/projects/${ann.projectId}`),
    ann.post(`${V3}/users`, { user: { name: 'x' } }),
    ann.patch(`${V3}/users/${ann.userId}`, { user: { password: 'x' } }),
    ann.delete(`${V3}/users/${admin.userId}`),
    ann.put(grant(ann.projectId, ann.userId, 'admin')),
    ann.delete(grant(admin.projectId, admin.userId, 'admin')),
    ann.get(`${V3}/role_assignments`),
    ann.get(`${V3}/users/${admin.userId}/projects`),
    ann.get(`${V3}/users/${admin.userId}/application_credentials`),
  ])
  expect(attempts.map(({ status }) => status)).toEqual(attempts.map(() => 403))
})

test('a repeated create answers the same user, and no password is stored, shown or logged', async () => {
  const { world, admin } = await createKeystone()
  const create = () =>
    admin.post(`${V3}/users`, { user: { name: 'ann', password: 'hunter2' } }, { 'Idempotency-Key': 'k' })
  const first = await create()
  expect(await create()).toMatchObject({ status: 201, body: first.body })
  const rows = await world.rows()
  expect(JSON.stringify([first.body, rows, world.logged])).not.toMatch(/hunter2|admin-password|berth1\./)
  expect(rows.filter((row) => JSON.stringify(row).includes('scrypt')).map((row) => row.kind)).toEqual(['user', 'user'])
})

test('a user changes their password with the old one', async () => {
  const { api, enrol, logIn, works } = await createKeystone()
  const ann = await enrol('ann')
  const change = (original_password: string) =>
    api.anonymous.post(`${V3}/users/${ann.userId}/password`, { user: { original_password, password: 'caf\u00e9' } })
  expect((await change('wrong')).status).toBe(401)
  expect((await change('ann-password')).status).toBe(204)
  expect(await works(ann.token)).toBe(false)
  expect((await logIn(byPassword('ann', 'ann-password', 'ann'))).status).toBe(401)
  expect((await logIn(byPassword('ann', 'cafe\u0301', 'ann'))).status).toBe(201)
})

test('roles are granted, checked, listed and removed', async () => {
  const { admin, enrol } = await createKeystone()
  const ann = await enrol('ann')
  const path = grant(ann.projectId, ann.userId, 'member')
  const held = async (query: string) =>
    (await admin.get(`${V3}/role_assignments?include_names&${query}`)).body.role_assignments.map(
      ({ user, role, scope }) => `${user.name} ${role.name} ${scope.project.name}`,
    )
  expect((await admin.put(path)).status).toBe(204)
  expect((await admin.request('HEAD', path)).status).toBe(204)
  expect(await held(`scope.project.id=${ann.projectId}`)).toEqual(['ann member ann'])
  expect(await held(`user.id=${ann.userId}&effective`)).toEqual(['ann member ann', 'ann reader ann'])
  expect(await held('group.id=g')).toEqual([])
  expect((await admin.put(grant('missing', ann.userId, 'member'))).status).toBe(404)
  expect((await admin.put(grant(ann.projectId, ann.userId, 'agent'))).status).toBe(404)
  expect([(await admin.delete(path)).status, (await admin.delete(path)).status]).toEqual([204, 404])
  expect((await admin.post(`${V3}/roles`, { role: { name: 'Member' } })).status).toBe(409)
  expect((await admin.post(`${V3}/roles`, { role: { name: 'auditor' } })).status).toBe(403)
})

test.each(['user', 'project'])('deleting a %s leaves nothing that names it', async (kind) => {
  const { world, admin, enrol } = await createKeystone()
  const ann = await enrol('ann')
  await admin.patch(`${V3}/users/${ann.userId}`, { user: { default_project_id: ann.projectId } })
  await ann.post(`${V3}/users/${ann.userId}/application_credentials`, { application_credential: { name: 'ci' } })
  const id = ann[`${kind}Id`]
  expect((await admin.delete(`${V3}/${kind}s/${id}`)).status).toBe(204)
  const lasting = (await world.rows()).filter((row) => !row.expiresAt)
  expect(lasting.filter(({ pk, data }) => JSON.stringify([pk, data]).includes(id))).toEqual([])
})

test('a delete that is short of time leaves the rest of its tidying to a task', async () => {
  const { world, admin, enrol } = await createKeystone()
  const [ann, ...others] = [await enrol('ann'), await enrol('bob'), await enrol('eve')]
  for (const { userId } of others) await admin.put(grant(ann.projectId, userId, 'member'))
  const naming = async () =>
    (await world.rows()).filter(({ kind, data }) => kind === 'user' && JSON.stringify(data).includes(ann.projectId))

  await deleteProject({ ...world.admin, deadline: world.runtime.clock.now() + 4000 }, ann.projectId)
  expect(await naming()).toHaveLength(2)
  await settle(world)
  expect(await naming()).toEqual([])
})

describe('the last admin', () => {
  test('cannot be removed in any way', async () => {
    const { admin, enrol, works } = await createKeystone()
    const dormant = await enrol('dormant', 'admin')
    await admin.patch(`${V3}/projects/${dormant.projectId}`, { project: { enabled: false } })
    const attempts = await Promise.all([
      admin.delete(`${V3}/users/${admin.userId}`),
      admin.patch(`${V3}/users/${admin.userId}`, { user: { enabled: false } }),
      admin.patch(`${V3}/users/${admin.userId}`, { user: { password: null } }),
      admin.delete(`${V3}/projects/${admin.projectId}`),
      admin.patch(`${V3}/projects/${admin.projectId}`, { project: { enabled: false } }),
      admin.delete(grant(admin.projectId, admin.userId, 'admin')),
    ])
    expect(attempts.map(({ status }) => status)).toEqual(attempts.map(() => 409))
    expect(await works(admin.token)).toBe(true)
  })

  test('stays when all admins are deleted at once', async () => {
    const { world, admin, enrol } = await createKeystone()
    const admins = [admin, await enrol('ann', 'admin'), await enrol('bob', 'admin')]
    const endings = await Promise.allSettled(
      admins.map(({ userId }) => deleteUser(world.as(ADMIN, world.instance()), userId)),
    )
    expect(endings.flatMap((ending) => ending.reason?.code ?? [])).toEqual(['last_admin'])
  })
})

describe('the first admin', () => {
  test('is made once, with the password of the instance that won', async () => {
    const world = await createWorld()
    const passwords = ['one', 'two', 'three']
    const won = await Promise.all(
      passwords.map((password) => ensureFirstAdmin(world.as(ADMIN, world.instance()), password)),
    )
    expect(won.filter(Boolean)).toHaveLength(1)
    const logins = passwords.map((password) =>
      openApi(world).anonymous.post(TOKENS, byPassword('admin', password, 'admin')),
    )
    expect((await Promise.all(logins)).map(({ status }) => status === 201)).toEqual(won)
  })

  test('does not come back once replaced, unless it is reset', async () => {
    const { world, admin, enrol, logIn } = await createKeystone()
    await (await enrol('ann', 'admin')).delete(`${V3}/users/${admin.userId}`)
    expect(await ensureFirstAdmin(world.as(ADMIN, world.instance()), 'again')).toBe(false)
    await resetFirstAdmin(world.admin, 'again')
    expect((await logIn(byPassword('admin', 'again', 'admin'))).projectId).toBe(admin.projectId)
  })
})
