import { expect, test } from 'vitest'
import { openNeutron } from './neutron.ts'

test('a quota is set, enforced, shown and reset', async () => {
  const { admin, alice, bob } = await openNeutron()
  const pool = { name: 'pool', prefixes: ['10.0.0.0/8'] }
  await admin.update('quota', 'alice', { network: '1', subnetpool: 1, security_group: 5 })
  await alice.create('network')
  const { id } = await alice.create('subnetpool', pool)
  expect([await alice.tryCreate('network', {}), await alice.tryCreate('subnetpool', pool)]).toEqual([
    '409 OverQuota',
    '409 OverQuota',
  ])
  await alice.tryDelete('subnetpool', id)
  expect(await alice.read('quotas/alice/details')).toMatchObject({
    network: { limit: 1, used: 1, reserved: 0 },
    subnetpool: { limit: 1, used: 0, reserved: 0 },
  })
  expect(await alice.read('quotas/alice/default')).toMatchObject({ network: -1 })
  expect(await alice.read('quotas/tenant')).toEqual({ tenant_id: 'alice' })
  expect(await admin.read('quotas')).toMatchObject([{ project_id: 'alice', network: 1, port: -1, security_group: 5 }])
  expect(await admin.read('quotas?project_id=alice&project_id=bob&fields=network')).toEqual([{ network: 1 }])
  for (const path of ['', '/alice', '/alice/default', '/alice/details']) {
    expect(await bob.tryRead(`quotas${path}`)).toBe('403 PolicyNotAuthorized')
  }
  expect(await alice.tryUpdate('quota', 'alice', { network: 9 })).toBe('403 PolicyNotAuthorized')
  expect([await admin.tryDelete('quota', 'alice'), await admin.read('quotas')]).toEqual(['204', []])
})

test('a limit below the usage is refused only on request', async () => {
  const { admin, alice } = await openNeutron()
  await alice.create('network')
  for (const limits of [{ volume: 1 }, { network: -2 }, { network: 0, check_limit: true }]) {
    expect(await admin.tryUpdate('quota', 'alice', limits)).toBe('400 HTTPBadRequest')
  }
  expect(await admin.tryUpdate('quota', 'alice', { network: -1, check_limit: true })).toBe('200')
  expect(await admin.tryUpdate('quota', 'alice', { network: 0 })).toBe('200')
})
