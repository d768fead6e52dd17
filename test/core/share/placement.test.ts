import { expect, test } from 'vitest'
import { reportHost } from '../../../core/hosts/reports.ts'
import { createNetwork } from '../../../core/network/networks.ts'
import { createSubnet } from '../../../core/network/subnets/subnets.ts'
import { findTopology } from '../../../core/network/topology/topology.ts'
import { getDefaultShareType } from '../../../core/share/types/types.ts'
import { createSite, flatBackend, idsOf, managedBackend, PROJECT, TENANTS } from '../../support/shares.ts'

const SINGLE = { alpha: { driver: 'simulated', mode: 'single_svm' } }

test.each([
  ['now', SINGLE, 'False'],
  ['for other back ends', { beta: flatBackend() }, 'True'],
])(
  'with only single_svm, a share of a default type that was made %s needs no share network',
  async (_, first, spec) => {
    const site = await createSite(first)
    expect((await getDefaultShareType(site.as())).extraSpecs.driver_handles_share_servers).toBe(spec)
    await site.apply(SINGLE)
    for (const network of [undefined, await site.network()]) {
      expect(await site.share(network)).toMatchObject({ status: 'available', serverId: null })
    }
  },
)

test.each([
  [[1, 2], 'before'],
  [[2, 1], 'before'],
  [[1, 3], 'before'],
  [[1, 2], 'after'],
  [[2, 1], 'after'],
])(
  'share subnets in racks %j, the second added %s the share, show their own CIDRs and take one address',
  async (racks, when) => {
    const site = await createSite({ alpha: managedBackend({ host: 'h2' }), front: TENANTS })
    const { admin } = site.world
    await reportHost(admin, 'h2', { bridgeMappings: { rack2: 'br0' } })
    const segments = [1, 2, 3].map((n) => ({ type: 'vlan' as const, physicalNetwork: `rack${n}`, segmentationId: n }))
    const networkId = (await createNetwork(admin, { projectId: PROJECT, segments })).network.id
    const subnets = []
    for (const { id: segmentId, segmentationId: n } of (await findTopology(admin, networkId)).segments) {
      subnets[n] = await createSubnet(admin, { networkId, segmentId, family: 4, cidr: `10.${n}.0.0/24` })
    }
    const network = await site.network(idsOf(subnets[racks[0]]))
    if (when === 'before') await site.addSubnet(network, idsOf(subnets[racks[1]]))
    const share = await site.share(network)
    if (when === 'after') await site.addSubnet(network, idsOf(subnets[racks[1]]))

    expect((await site.serverOf(share)).allocations).toMatchObject([{ cidr: '10.2.0.0/24' }])
    expect((await site.shareNow(share)).exportLocations).toHaveLength(1)
    expect((await site.networkNow(network)).subnets.map(({ link }) => link)).toMatchObject(
      racks.map((n) => ({ cidr: `10.${n}.0.0/24`, gateway: `10.${n}.0.1`, segmentationId: n })),
    )
    await site.expectSettled()
  },
)
