import { describe, expect, test } from 'vitest'
import { collect } from '../../../core/platform/store/read.ts'
import {
  addSecurityService,
  deleteShareNetwork,
  removeSecurityService,
  swapSecurityService,
  updateShareNetwork,
} from '../../../core/share/networks/networks.ts'
import { createSecurityService, deleteSecurityService } from '../../../core/share/networks/security-services.ts'
import { deleteShareSubnet } from '../../../core/share/networks/subnets.ts'
import {
  deleteShareServer,
  getShareServer,
  resetShareServerStatus,
  retryShareServer,
} from '../../../core/share/servers/servers.ts'
import { allowAccess, denyAccess, listAccessRules } from '../../../core/share/shares/rules/rules.ts'
import { createShare, deleteShare, getShare, listShares, updateShare } from '../../../core/share/shares/shares.ts'
import { createSnapshot, deleteSnapshot, getSnapshot } from '../../../core/share/shares/snapshots.ts'
import { deleteShareType } from '../../../core/share/types/types.ts'
import { createSite, flatBackend, OTHER_PROJECT, PROJECT } from '../../support/shares.ts'
import { settle, sweep } from '../../support/worker.ts'

async function oneShare(specs = {}) {
  const site = await createSite()
  const [network, type] = [await site.network(), await site.type(specs)]
  const share = await site.share(network, { type })
  return { site, network, type, share, serverId: share.serverId ?? '' }
}

describe('servers', () => {
  test('more first shares than one transaction can start are all made, on one server', async () => {
    const site = await createSite()
    const network = await site.network()
    const made = await Promise.all(Array.from({ length: 12 }, () => site.share(network)))
    await settle(site.world)
    expect(await site.servers()).toHaveLength(1)
    for (const share of made) expect((await site.shareNow(share)).status).toBe('available')
    await site.expectSettled()
  })

  test('a failed set-up is not used again, and a retry makes its shares after all', async () => {
    const site = await createSite({ alpha: flatBackend({ fail_setup: true }) })
    const network = await site.network()
    const failed = await site.share(network)
    expect([failed.status, await site.ports()]).toEqual(['error', []])
    expect((await getShareServer(site.world.admin, failed.serverId ?? '')).details.failure).toContain('fail_setup')
    await site.apply({ alpha: flatBackend() })
    expect((await site.share(network)).serverId).not.toBe(failed.serverId)
    await retryShareServer(site.world.admin, failed.serverId ?? '')
    expect(await site.shareNow(failed)).toMatchObject({ status: 'available', exportLocations: [{}] })
  })

  test('only an admin deletes one, and only when it is empty and at rest', async () => {
    const { site, share, serverId } = await oneShare()
    await expect(deleteShareServer(site.as(), serverId)).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(deleteShareServer(site.world.admin, serverId)).rejects.toMatchObject({ kind: 'conflict' })
    await deleteShare(site.as(), share.id)
    await resetShareServerStatus(site.world.admin, serverId, 'inactive')
    await expect(deleteShareServer(site.world.admin, serverId)).rejects.toMatchObject({ code: 'share_server_busy' })
  })

  test('one that has been empty for ten minutes is deleted, unless that is switched off', async () => {
    const { site, share } = await oneShare()
    const after = async (minutes: number) => {
      site.world.advance(minutes * 60_000)
      await sweep(site.world)
      return (await site.ports()).length
    }
    expect(await after(11)).toBe(1)
    await deleteShare(site.as(), share.id)
    expect(await after(9)).toBe(1)
    await site.apply({ alpha: flatBackend(), DEFAULT: { automatic_share_server_cleanup: false } })
    expect(await after(2)).toBe(1)
    await site.apply({ alpha: flatBackend() })
    expect(await after(0)).toBe(0)
  })
})

describe('share networks', () => {
  test('one is deleted with its subnet and server, but not with a share or two subnets', async () => {
    const { site, network, share } = await oneShare()
    await expect(deleteShareNetwork(site.as(), network.id)).rejects.toMatchObject({ code: 'share_network_in_use' })
    await deleteShare(site.as(), share.id)
    const { id } = await site.addSubnet(network, { zone: 'nova' })
    await expect(deleteShareNetwork(site.as(), network.id)).rejects.toMatchObject({ code: 'share_network_has_subnets' })
    await deleteShareSubnet(site.as(), network.id, id)
    expect(await site.servers()).toHaveLength(1)
    await deleteShareNetwork(site.as(), network.id)
    expect([await site.servers(), await site.ports()]).toEqual([[], []])
    expect((await site.world.rows()).filter(({ pk }) => pk.startsWith('share') && pk.includes(network.id))).toEqual([])
  })

  test('of a delete and a first share at once, one is refused', async () => {
    const site = await createSite()
    for (let round = 0; round < 4; round++) {
      const network = await site.network()
      const late = site.world.runtime.clock.sleep(round * 4).then(() => deleteShareNetwork(site.as(), network.id))
      const outcomes = await Promise.allSettled([site.share(network), late])
      expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected'])
    }
    await site.expectSettled()
  })

  test('its ids and security services are fixed while it has servers', async () => {
    const site = await createSite()
    const { id } = await site.network()
    const service = async (type: 'ldap' | 'kerberos') => (await createSecurityService(site.as(), { type })).id
    const [ldap, other, kerberos] = [await service('ldap'), await service('ldap'), await service('kerberos')]
    const ids = { neutronNetId: 'net', neutronSubnetId: 'subnet' }
    expect((await updateShareNetwork(site.as(), id, ids)).subnets).toMatchObject([ids])
    await addSecurityService(site.as(), id, ldap)
    await expect(addSecurityService(site.as(), id, other)).rejects.toMatchObject({ kind: 'conflict' })
    await expect(removeSecurityService(site.as(), id, other)).rejects.toMatchObject({ kind: 'invalid' })
    expect((await swapSecurityService(site.as(), id, ldap, other)).securityServiceIds).toEqual([other])
    await deleteSecurityService(site.as(), ldap)

    const share = await site.share({ id })
    await expect(updateShareNetwork(site.as(), id, ids)).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(addSecurityService(site.as(), id, kerberos)).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(removeSecurityService(site.as(), id, other)).rejects.toMatchObject({ kind: 'forbidden' })
    expect((await updateShareNetwork(site.as(), id, { name: 'new' })).name).toBe('new')
    await deleteShare(site.as(), share.id)
    await deleteShareNetwork(site.as(), id)
    await deleteSecurityService(site.as(), other)
  })
})

describe('shares', () => {
  test.each([
    [{ size: 0 }, 'not 0'],
    [{ size: 1.5 }, 'not 1.5'],
    [{ size: 11 }, 'from 1 to 10'],
    [{ protocol: 'FTP' }, 'Choose from NFS, CIFS'],
    [{ shared: true }, 'admin role'],
    [{ snapshotId: 'nope' }, 'could not be found'],
  ])('%j is refused', async (input, cause) => {
    const site = await createSite()
    const type = await site.type({ 'provisioning:max_share_size': '10' })
    await expect(site.share(await site.network(), { type, ...input })).rejects.toThrow(cause)
    expect(await site.servers()).toEqual([])
  })

  test('a repeat under one idempotency key makes one share', async () => {
    const site = await createSite()
    const input = { protocol: 'NFS', size: 1, shareNetworkId: (await site.network()).id }
    const send = () => createShare({ ...site.as(), idempotency: { key: 'k', fingerprint: 'f' } }, input)
    expect(await send()).toEqual(await send())
    expect(await collect(listShares(site.as()))).toHaveLength(1)
  })

  test('another project sees only a public one, and neither its rules nor a way to change it', async () => {
    const { site, share } = await oneShare()
    const other = site.as(OTHER_PROJECT)
    await allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.1' })
    await expect(getShare(other, share.id)).rejects.toMatchObject({ kind: 'not_found' })
    expect(await collect(listShares(other, { projectId: PROJECT, includePublic: true }))).toEqual([])
    await updateShare(site.world.admin, share.id, { shared: true })
    expect(await collect(listShares(other, { includePublic: true }))).toHaveLength(1)
    expect(await listAccessRules(other, { shareId: share.id })).toEqual([])
    await expect(deleteShare(other, share.id)).rejects.toMatchObject({ kind: 'forbidden' })
    await expect(allowAccess(other, { shareId: share.id }, { type: 'ip', to: '::/0' })).rejects.toMatchObject({
      kind: 'forbidden',
    })
  })

  test('a snapshot holds its share, and a share its type; each takes its rules with it', async () => {
    const { site, type, share } = await oneShare({ snapshot_support: 'True', mount_snapshot_support: 'True' })
    const { id: snapshotId } = await createSnapshot(site.as(), { shareId: share.id })
    expect(await getSnapshot(site.as(), snapshotId)).toMatchObject({ status: 'available', exportLocations: [{}] })
    await allowAccess(site.as(), { snapshotId }, { type: 'ip', to: '10.0.0.1' })
    await allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.1' })
    expect(await listAccessRules(site.as(), { snapshotId })).toMatchObject([{ level: 'ro', state: 'active' }])
    await expect(deleteShare(site.as(), share.id)).rejects.toMatchObject({ code: 'share_has_snapshots' })
    await expect(deleteShareType(site.world.admin, type)).rejects.toThrow('1 share')
    await deleteSnapshot(site.as(), snapshotId)
    await deleteShare(site.as(), share.id)
    await deleteShareType(site.world.admin, type)
    expect((await site.world.rows()).filter(({ pk }) => /^share_(access_rule|snapshot)/.test(pk))).toEqual([])
  })

  test('a type without snapshots has none', async () => {
    const { site, share } = await oneShare()
    await expect(createSnapshot(site.as(), { shareId: share.id })).rejects.toMatchObject({
      code: 'snapshots_unsupported',
    })
  })

  test('rules are stored in one spelling, and a bad or repeated one is refused', async () => {
    const { site, share } = await oneShare()
    const target = { shareId: share.id }
    const grant = (to: string, type: 'ip' | 'user' | 'cert' = 'ip') => allowAccess(site.as(), target, { type, to })
    expect((await grant('FD00:0::1')).to).toBe('fd00::1')
    const { id } = await grant('10.0.0.1/32')
    for (const to of ['fd00::1/128', '10.0.0.1'])
      await expect(grant(to)).rejects.toMatchObject({ code: 'access_exists' })
    for (const to of ['10.0.0.1/8', '10.0.0.0/33', '10.0.0', '*', '10.0.0.0/8; Access_Type = RW', '']) {
      await expect(grant(to)).rejects.toMatchObject({ code: 'invalid_access' })
    }
    for (const to of ['bob', 'a;b;c', '....'])
      await expect(grant(to, 'user')).rejects.toMatchObject({ code: 'invalid_access' })
    await expect(grant('x'.repeat(65), 'cert')).rejects.toMatchObject({ code: 'invalid_access' })
    await denyAccess(site.as(), target, id)
    await expect(denyAccess(site.as(), target, id)).rejects.toMatchObject({ kind: 'not_found' })
    await grant('10.0.0.1')
  })
})
