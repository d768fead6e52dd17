import { describe, expect, test } from 'vitest'
import { servicesDomain } from '../../../core/services/domain.ts'
import l2Only from '../../../examples/l2-only/index.mjs'
import { openApi } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { createWorld } from '../../support/world.ts'
import { openSite, refused } from './site.ts'

const enabled = (services) => services.filter((service) => service.enabled).map((service) => service.name)

describe('the list of enabled services', () => {
  test('is the built-in ones until a file replaces it', async () => {
    const admin = (await openApi(await createWorld({ modules: [l2Only] })).client()).services
    expect(enabled(await admin.list())).toEqual(['flat', 'flat_dhcp', 'vlan'])
    await refused(admin.of('l2_only').vnics.list(), 409, 'service_disabled')
    const file = '\ufeff# Example\r\n\r\nnova.network.flat \r\n  # flat_dhcp\r\nnova.network.vlan\r\nvlan\rl2_only'
    expect(enabled(await admin.enable(file))).toEqual(['flat', 'vlan', 'l2_only'])
    await refused(admin.of('flat_dhcp').networks.list(), 409, 'service_disabled')
    await refused(admin.of('nothing').networks.list(), 404, 'network_service_not_found')
  })

  test('keeps every service that is the default or in use', async () => {
    const { admin, project } = await openSite()
    const { calls } = await project('aa', 'flat')
    await refused(admin.enable('vlan\n\nflatt'), 400, 'unknown_service', /^Line 3: "flatt"/)
    await refused(admin.enable('flat'), 400, 'invalid', /vlan, which is the default/)
    await refused(admin.enable('vlan'), 409, 'service_in_use', /project aa/)
    await refused(calls.enable('vlan\nflat'), 403, 'forbidden')
    expect(enabled(await admin.list())).toHaveLength(4)
  })

  test('must hold the configured default', async () => {
    const { admin, world } = await openSite()
    await admin.enable('vlan\nflat')
    const check = (name) => servicesDomain.checkConfig(world.admin, { services: { default_network_service: name } }, {})
    expect(await check('nova.network.flat')).toEqual([])
    expect(await check('flat_dhcp')).toEqual([expect.stringMatching(/flat_dhcp is not enabled/)])
  })
})

describe("a project's service", () => {
  test('is its own or the default', async () => {
    const { admin, project, world } = await openSite()
    const { calls } = await project('aa')
    expect(await calls.association('aa')).toEqual({ project_id: 'aa', network_service: null, in_effect: 'vlan' })
    await world.configure({ services: { default_network_service: 'nova.network.flat' } })
    expect(await calls.association('aa')).toMatchObject({ network_service: null, in_effect: 'flat' })
    await admin.associate('aa', 'nova.network.flat_dhcp')
    expect(await calls.association('aa')).toMatchObject({ network_service: 'flat_dhcp', in_effect: 'flat_dhcp' })
    await admin.associate('aa', null)
    expect(await calls.association('aa')).toMatchObject({ network_service: null, in_effect: 'flat' })
  })

  test('is set only by admins, for projects and services that exist', async () => {
    const { admin, project } = await openSite()
    const [{ calls }] = [await project('aa'), await project('bb')]
    await admin.enable('vlan')
    await refused(admin.associate('nobody', 'vlan'), 404, 'project_not_found')
    await refused(admin.association('nobody'), 404, 'project_not_found')
    await refused(admin.defaultVnic({ project_id: 'nobody' }), 404, 'project_not_found')
    await refused(admin.associate('aa', 'token_ring'), 400, 'unknown_service', /flat, flat_dhcp, vlan/)
    await refused(admin.associate('aa', 'flat'), 409, 'service_disabled')
    await refused(calls.associate('aa', 'vlan'), 403, 'forbidden')
    await refused(calls.association('bb'), 404, 'project_not_found')
  })

  test('cannot change while the project has VNICs, not even with the default', async () => {
    const { admin, project, world } = await openSite()
    const { calls, vnics } = await project('aa')
    const made = [await calls.defaultVnic(), await calls.defaultVnic()]
    await world.configure({ services: { default_network_service: 'flat' } })
    expect((await calls.association('aa')).in_effect).toBe('vlan')
    await refused(admin.enable('flat'), 409, 'service_in_use')
    await admin.associate('aa', 'vlan')
    await refused(admin.associate('aa', null), 409, 'project_has_vnics')
    for (const { id } of made) {
      await refused(admin.associate('aa', 'flat'), 409, 'project_has_vnics')
      await vnics.delete(id)
    }
    expect((await admin.associate('aa', 'flat')).in_effect).toBe('flat')
  })

  test('is that of its VNICs, however a change races their creation', async () => {
    const { admin, project, world } = await openSite()
    const elsewhere = (await openApi(world, world.instance()).client()).services
    for (let n = 0; n < 8; n++) {
      const { id, calls } = await project(`a${n}`, 'flat')
      const change = world.runtime.clock.sleep(n * 2).then(() => elsewhere.associate(id, 'flat_dhcp'))
      const [made, changed] = await Promise.all([calls.defaultVnic(), change.catch((error) => error.code)])
      expect((await admin.association(id)).in_effect).toBe(made.service)
      expect(changed === 'project_has_vnics').toBe(made.service === 'flat')
    }
  })

  test('is forgotten with the project', async () => {
    const { admin, api, world, traces } = await openSite()
    const { id } = (await api.admin.post('/identity/v3/projects', { project: { name: 'Lab' } })).body.project
    expect((await admin.associate('Lab', 'flat')).project_id).toBe(id)
    await api.admin.delete(`/identity/v3/projects/${id}`)
    await settle(world)
    expect(await traces(id)).toEqual([])
  })
})
