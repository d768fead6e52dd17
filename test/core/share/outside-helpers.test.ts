import { expect, test } from 'vitest'
import { networks } from '../../../core/network/model.ts'
import { check } from '../../../core/operations/check/check.ts'
import { configRow } from '../../../core/platform/config/settings.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { dataOf } from '../../../core/share/members.ts'
import { checkShareSubnet } from '../../../core/share/networks/subnets.ts'
import { deleteShareServer } from '../../../core/share/servers/servers.ts'
import { deleteShare } from '../../../core/share/shares/shares.ts'
import { createSite, FRONT, flatBackend } from '../../support/shares.ts'
import { settle } from '../../support/worker.ts'

/** Another address manager, with room for three, and a helper that draws from it. */
async function withManager(options = {}, locate?) {
  const leases = new Map()
  const faults = { open: false, lostAnswers: 0 }
  const helper = {
    plugin: 'network-helper',
    name: 'manager',
    open({ vlan }) {
      if (faults.open) throw new Error('no longer works')
      return {
        modes: ['flat_multi_svm'],
        async check() {
          if (vlan !== '7') throw Object.assign(new Error('is not known to the manager'), { key: 'vlan' })
        },
        locate:
          locate ??
          (async (_ctx, { serverId, subnet }) => ({
            ...{ cidr: '198.51.100.0/24', gateway: '198.51.100.1', free: 3 - leases.size },
            ...{ networkType: 'vlan', physicalNetwork: 'front', segmentationId: 7 },
            async take(key) {
              if (!leases.has(key) && leases.size >= 3)
                throw Object.assign(new Error('The pool is dry.'), { refused: true })
              if (!leases.has(key))
                leases.set(key, { owner: `${serverId}/${subnet.id}`, address: `198.51.100.${10 + leases.size}` })
              if (faults.lostAnswers-- > 0) throw new Error('timed out')
              return leases.get(key)
            },
          })),
        async release(_ctx, serverId, subnetId) {
          for (const [key, { owner }] of leases) if (owner === `${serverId}/${subnetId}`) leases.delete(key)
        },
      }
    },
  }
  const config = { alpha: flatBackend(options), front: { plugin: 'manager', vlan: 7 } }
  const site = await createSite(config, [helper])
  async function remove(share) {
    await deleteShare(site.as(), share.id)
    await deleteShareServer(site.world.admin, share.serverId)
  }
  return { ...site, config, leases, faults, remove }
}

test("a helper supplies another manager's addresses, once each though answers are lost, and gives them back", async () => {
  const site = await withManager({ allocations: 2 })
  site.faults.lostAnswers = 2
  const network = await site.network()
  const share = await site.share(network)
  await settle(site.world, { retries: true })
  const paths = (await site.shareNow(share)).exportLocations.map(({ path }) => path.split(':')[0])
  expect([paths, site.leases.size, await site.ports()]).toEqual([['198.51.100.10', '198.51.100.11'], 2, []])
  expect(check(await site.world.rows())).toEqual([])
  expect((await checkShareSubnet(site.as(), network.id, {})).reasons).toEqual([expect.stringContaining('is full')])
  await site.remove(share)
  expect(site.leases.size).toBe(0)
})

test('its refusal is shown at once, and what it had taken goes back', async () => {
  const site = await withManager({ allocations: 4 })
  const share = await site.share(await site.network())
  expect([share.status, site.leases.size]).toEqual(['error', 0])
  expect((await site.messages(share))[0].text).toContain('The pool is dry.')
})

test('it checks its options when they are applied', async () => {
  const site = await withManager()
  const wrong = { ...site.config, front: { plugin: 'manager', vlan: 8 } }
  await expect(site.apply(wrong)).rejects.toThrow(/\[front\] vlan.*is not known to the manager/)
})

test('an address outside its subnet is refused', async () => {
  const site = await withManager({}, async () => ({
    cidr: '198.51.100.0/24',
    take: async () => ({ address: '10.0.0.1' }),
  }))
  expect((await site.messages(await site.share(await site.network())))[0].text).toContain(
    'is no address in 198.51.100.0/24',
  )
})

test('it can have Berth make a network, which goes with the server', async () => {
  const segment = { type: 'vlan', physicalNetwork: 'front', segmentationId: 7 }
  const site = await withManager({}, async () => ({ cidr: '10.7.0.0/28', segment }))
  const share = await site.share(await site.network())
  expect((await site.serverOf(share)).allocations).toMatchObject([{ cidr: '10.7.0.0/28', segmentationId: 7 }])
  await site.remove(share)
  expect([await dataOf(networks.all(site.world.admin)), await site.ports()]).toEqual([[], []])
})

test("a broken back end's helper is replaced, and still gives back what it held", async () => {
  const site = await withManager()
  const share = await site.share(await site.network())
  site.faults.open = true
  // An instance opens each stored configuration once, so this stands for a restart.
  await transact(site.world.admin, async (tx) => {
    const row = await configRow(site.world.admin, { fresh: true })
    tx.replace(row, row.data)
  })
  await site.apply({ ...site.config, front: FRONT })
  site.faults.open = false
  await site.remove(share)
  expect([site.leases.size, await site.servers()]).toEqual([0, []])
})
