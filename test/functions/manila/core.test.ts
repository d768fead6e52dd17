import { describe, expect, it } from 'vitest'
import { collect } from '../../../core/platform/store/read.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import {
  getMessage,
  listMessages,
  messageSweep,
  recordMessage,
  userMessages,
} from '../../../core/share/messages/messages.ts'
import {
  createSecurityService,
  deleteSecurityService,
  planAttachService,
  planDetachService,
  updateSecurityService,
} from '../../../core/share/networks/security-services.ts'
import { checkedSpecs, parseFlag } from '../../../core/share/specs/model.ts'
import {
  createShareType,
  deleteShareType,
  holdShareType,
  listShareTypes,
  releaseShareType,
  resolveShareType,
  shareTypes,
  updateShareType,
} from '../../../core/share/types/types.ts'
import { countUsage } from '../../../core/share/usage.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'

const DAY_MS = 24 * 3600_000
const extraSpecs = { driver_handles_share_servers: 'False' }

describe('share types', () => {
  it('makes the default type once, however many ask at the same time', async () => {
    const world = await createWorld()
    await world.configure({ DEFAULT: { default_share_type: 'standard' } })
    const asked = Array.from({ length: 8 }, () => resolveShareType(world.as(member('a'), world.instance()), undefined))
    const ids = (await Promise.all(asked)).map(({ id }) => id)
    expect(await collect(listShareTypes(world.admin))).toMatchObject([{ id: ids[0], name: 'standard' }])
    expect(new Set(ids).size).toBe(1)
  })

  it('keeps the default type from being renamed or deleted', async () => {
    const world = await createWorld()
    await world.configure({ DEFAULT: { default_share_type: 'standard' } })
    const { id } = await resolveShareType(world.admin, 'standard')
    await expect(updateShareType(world.admin, id, { name: 'other' })).rejects.toThrow(/is the default/)
    await expect(deleteShareType(world.admin, id)).rejects.toThrow(/is the default/)
  })

  it('says what to do when there is no default', async () => {
    const world = await createWorld()
    await expect(resolveShareType(world.admin, undefined)).rejects.toThrow(/set default_share_type/)
  })

  it('is deleted only without shares, and leaves nothing but its tombstone', async () => {
    const world = await createWorld()
    const { id } = await createShareType(world.admin, { name: 'gold', extraSpecs })
    await transact(world.admin, (tx) => holdShareType(tx, id))
    await expect(deleteShareType(world.admin, id)).rejects.toMatchObject({ code: 'share_type_in_use' })
    await transact(world.admin, (tx) => releaseShareType(tx, id))
    await deleteShareType(world.admin, id)
    expect((await world.rows()).map(({ kind }) => kind)).toEqual(['tombstone'])
    await expect(transact(world.admin, (tx) => holdShareType(tx, id))).rejects.toMatchObject({ kind: 'not_found' })
  })

  it('lets exactly one of a new share and a delete win', async () => {
    const world = await createWorld()
    for (let round = 0; round < 10; round++) {
      const { id } = await createShareType(world.admin, { name: `type-${round}`, extraSpecs })
      const hold = async () => {
        for (let read = 0; read < round; read++) await shareTypes.get(world.admin, id)
        await transact(world.as(ADMIN, world.instance()), (tx) => holdShareType(tx, id))
      }
      const outcomes = await Promise.allSettled([hold(), deleteShareType(world.admin, id)])
      expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected'])
    }
  })

  it.each([
    [{ driver_handles_share_servers: 'maybe' }, /must be true or false, not "maybe"/],
    [{ 'two words': 'x' }, /"two words" must be/],
    [{ tier: '' }, /1 to 255 characters/],
    [{ availability_zones: 'a,,b' }, /zone names between commas/],
    [{ 'provisioning:max_share_size': '0' }, /at least 1/],
  ])('refuses the specs %j', (specs, message) => {
    expect(() => checkedSpecs({ ...extraSpecs, ...specs })).toThrow(message)
  })

  it('reads every usual spelling of a flag', () => {
    expect(['True', '<is> true', ' yes ', '1'].map(parseFlag)).toEqual([true, true, true, true])
    expect(['False', '<is> FALSE', 'off', '0', 'truebar'].map(parseFlag)).toEqual([
      false,
      false,
      false,
      false,
      undefined,
    ])
  })
})

describe('security services', () => {
  it('change only their name and description while a server has joined', async () => {
    const world = await createWorld()
    const ctx = world.as(member('a'))
    const { id } = await createSecurityService(ctx, { type: 'ldap', user: 'joiner', password: 'first' })
    await transact(ctx, (tx) => planAttachService(tx, id, 'network'))
    await updateSecurityService(ctx, id, { password: 'second' })
    await transact(ctx, (tx) => countUsage(tx, 'network', { servers: 1 }))
    for (const change of [{ password: 'third' }, { user: null }]) {
      await expect(updateSecurityService(ctx, id, change)).rejects.toMatchObject({ code: 'security_service_in_use' })
    }
    const renamed = await updateSecurityService(ctx, id, { name: 'directory', user: 'joiner' })
    expect(renamed).toMatchObject({ name: 'directory', secrets: { password: 'second' } })
  })

  it('are deleted only when detached, and take their password with them', async () => {
    const world = await createWorld()
    const ctx = { ...world.as(member('a')), idempotency: { key: 'key', fingerprint: 'body' } }
    const { id } = await createSecurityService(ctx, { type: 'ldap', password: 'open sesame' })
    await transact(ctx, (tx) => planAttachService(tx, id, 'network'))
    await expect(deleteSecurityService(ctx, id)).rejects.toThrow(/used by share network network/)
    await transact(ctx, (tx) => planDetachService(tx, id, 'network'))
    await deleteSecurityService(ctx, id)
    expect(JSON.stringify(await world.rows())).not.toContain('open sesame')
  })
})

describe('user messages', () => {
  const failure = {
    resourceType: 'share',
    resourceId: 's',
    action: 'create',
    cause: 'unknown',
    detail: 'Why.',
  } as const

  it("are shown to their project alone, with the action's label", async () => {
    const world = await createWorld()
    const { id } = await transact(world.admin, (tx) => recordMessage(tx, { ...failure, projectId: 'a' }))
    expect((await getMessage(world.as(member('a')), id)).text).toBe('create: Why.')
    await expect(getMessage(world.as(member('b')), id)).rejects.toMatchObject({ kind: 'not_found' })
    expect(await collect(listMessages(world.as(member('b')), { resourceId: 's' }))).toEqual([])
  })

  it('are hidden after 30 days and then removed, even if the sweeper missed days', async () => {
    const world = await createWorld()
    await transact(world.admin, (tx) => recordMessage(tx, { ...failure, projectId: 'a' }))
    await messageSweep.run(world.admin)
    world.advance(35 * DAY_MS)
    const recent = await transact(world.admin, (tx) => recordMessage(tx, { ...failure, projectId: 'a' }))
    expect(await collect(listMessages(world.admin, {}))).toEqual([recent])
    await messageSweep.run(world.admin)
    expect((await collect(userMessages.all(world.admin))).map(({ data }) => data)).toEqual([recent])
  })
})
