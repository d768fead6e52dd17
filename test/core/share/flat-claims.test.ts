import { expect, test } from 'vitest'
import { segments } from '../../../core/network/model.ts'
import { createNetwork, deleteNetwork } from '../../../core/network/networks.ts'
import { check } from '../../../core/operations/check/check.ts'
import { applyConfigFile } from '../../../core/platform/config/apply.ts'
import { LEASE_MS } from '../../../core/platform/tasks/task.ts'
import { flatNetworkId } from '../../../core/share/backends/helpers/flat/flat.ts'
import { dataOf } from '../../../core/share/members.ts'
import { retryShareServer } from '../../../core/share/servers/servers.ts'
import { dyingAfter } from '../../support/crash.ts'
import { pausingAt } from '../../support/interleaving.ts'
import { createSite, FRONT, flatBackend, iniOf } from '../../support/shares.ts'
import { settle, sweep } from '../../support/worker.ts'

const onVlan = (id: number) => ({ ...FRONT, network_type: 'vlan', physical_network: 'rack', segmentation_id: id })
const FIRST = { alpha: flatBackend(), front: onVlan(7) }

test.each([
  ['moves to another VLAN', { ...FIRST, front: onVlan(8) }, 'front', 8],
  ['is renamed', { alpha: flatBackend({ network_helper: 'back' }), back: onVlan(7) }, 'back', 7],
  ['gets another gateway', { ...FIRST, front: { ...onVlan(7), gateway: '192.0.2.2' } }, 'front', 7],
])(
  'wherever the instance dies when a flat helper %s, one VLAN is claimed and shares are made',
  async (_, next, name, id) => {
    for (let writes = 1, lived = false; !lived; writes++) {
      const site = await createSite(FIRST)
      const { world } = site
      lived = await dyingAfter(world, writes, (ctx) => applyConfigFile(ctx, iniOf(next)))
      const share = await site.share(await site.network())
      world.advance(LEASE_MS)
      await settle(world)
      await sweep(world, { retries: true })

      expect([(await site.shareNow(share)).status, await site.messages(share)]).toEqual(['available', []])
      const claimed = await dataOf(segments.all(world.admin))
      expect(claimed).toMatchObject([{ networkId: flatNetworkId(name), segmentationId: id }])
      expect(check(await world.rows())).toEqual([])
    }
  },
  120_000,
)

test('a network that takes the VLAN while the file is being applied keeps it, and the helper waits its turn', async () => {
  const site = await createSite({})
  const { world } = site
  const wiring = { type: 'vlan', physicalNetwork: 'rack', segmentationId: 7 } as const
  const ctx = pausingAt(world, /^TransactWrite/, () => createNetwork(world.admin, { segments: [wiring] }))
  await applyConfigFile(ctx, iniOf(FIRST))
  const share = await site.share(await site.network())
  expect((await site.messages(share))[0].text).toContain('An admin must move one of them')
  const [rival, ...others] = await dataOf(segments.all(world.admin))
  expect([rival.networkId === flatNetworkId('front'), others]).toEqual([false, []])

  await deleteNetwork(world.admin, rival.networkId)
  await retryShareServer(world.admin, share.serverId)
  expect((await site.shareNow(share)).status).toBe('available')
})
