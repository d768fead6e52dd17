import { createNetworks, deleteNetwork } from '../../../core/network/networks.ts'
import { createSegment, deleteSegment } from '../../../core/network/segments/segments.ts'
import { createSubnets, deleteSubnet, getSubnet, updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import type { Dice } from '../dice.ts'
import { deleting, type Move, on, PROJECTS, RACKS, type Site, seen } from './site.ts'

function someVlan(dice: Dice) {
  const segment = { type: 'vlan' as const, physicalNetwork: dice.pick(RACKS), segmentationId: 10 + dice.below(3) }
  return { segment, vlan: `${segment.physicalNetwork} ${segment.segmentationId}` }
}

const someNames = (site: Site, dice: Dice) => Array.from({ length: dice.pick([1, 1, 1, 2]) }, () => site.name())

export const topologyMoves: Record<string, Move> = {
  createNetworks: {
    weight: 0.7,
    plan(site, dice) {
      if (site.all('network').length > 3) return undefined
      const [names, projectId] = [someNames(site, dice), dice.pick(PROJECTS)]
      const { segment, vlan } = dice.chance(0.5) ? someVlan(dice) : {}
      const inputs = names.map((name) => ({
        name,
        projectId,
        segments: segment && name === names.at(-1) ? [segment] : [],
      }))
      return {
        ...{ projectId, vlan },
        creates: { kind: 'network', names },
        run: async (ctx) =>
          (await createNetworks(ctx, inputs)).flatMap(({ network, segments }) => [
            ...site.learn('network', { ...network, routed: segments[0].type === 'vlan' }),
            ...site.learn('segment', ...segments),
          ]),
      }
    },
  },
  createSegment: {
    weight: 0.2,
    plan(site, dice) {
      const [{ id: networkId }, { segment, vlan }, name] = [dice.pick(site.all('network')), someVlan(dice), site.name()]
      return {
        vlan,
        about: { network: networkId },
        creates: { kind: 'segment', names: [name] },
        may: ['segment_duplicate', 'invalid_segment'],
        run: async (ctx) => site.learn('segment', await createSegment(ctx, { ...segment, networkId, name })),
      }
    },
  },
  createSubnets: {
    weight: 1,
    plan(site, dice) {
      const { id: networkId, routed } = dice.pick(site.all('network'))
      const segments = site.all('segment').filter((segment) => segment.networkId === networkId)
      const segmentId = routed ? dice.pick(segments)?.id : undefined
      const [names, projectId] = [someNames(site, dice), dice.pick(PROJECTS)]
      const block = () =>
        dice.pick([
          { family: 4, cidr: `10.1.${dice.below(6)}.0/29` },
          { family: 4, subnetPoolId: site.poolId },
          { family: 4, subnetPoolId: site.poolId },
          {
            family: 6,
            cidr: `2001:db8:${1 + dice.below(4)}::/64`,
            ipv6AddressMode: dice.pick(['slaac', null]),
            dhcp: true,
          },
        ])
      const inputs = names.map((name) => ({
        name,
        networkId,
        projectId,
        segmentId,
        dhcp: dice.chance(0.4),
        ...block(),
      }))
      return {
        projectId,
        about: { network: networkId, segment: segmentId, subnet_pool: site.poolId },
        creates: { kind: 'subnet', names },
        may: ['invalid_subnet', 'subnets_mixed', 'pool_affinity'],
        run: async (ctx) => site.learn('subnet', ...(await createSubnets(ctx, inputs))),
      }
    },
  },
  reshapePool: {
    weight: 0.3,
    plan(site, dice) {
      const subnet = dice.pick(site.all('subnet').filter(({ cidr }) => /^10\.[01]\./.test(cidr)))
      if (!subnet) return undefined
      const at = (host: number) => subnet.cidr.replace(/0\/\d+$/, String(host))
      const pools = [{ start: at(2 + dice.below(2)), end: at(subnet.cidr.endsWith('/28') ? 8 + dice.below(7) : 6) }]
      return {
        about: { subnet: subnet.id },
        changes: 'subnet',
        run: async (ctx) => site.learn('subnet', await updateSubnet(ctx, subnet.id, { pools })),
      }
    },
  },
  deleteNetwork: deleting('network', 1, deleteNetwork),
  deleteSegment: deleting('segment', 0.2, deleteSegment, { may: ['segment_in_use'] }),
  deleteSubnet: deleting('subnet', 0.8, deleteSubnet),
  getNetwork: {
    weight: 6,
    plan(site, dice) {
      const { id } = dice.pick(site.all('network'))
      return {
        about: { network: id },
        async run(ctx) {
          const { network, segments, subnets } = await getTopology(ctx, id)
          return [seen('network', network), ...site.learn('segment', ...segments), ...site.learn('subnet', ...subnets)]
        },
      }
    },
  },
  getSubnet: on('subnet', 3, ({ id }, site) => ({
    about: { subnet: id },
    run: async (ctx) => [seen('subnet', await site.finding('subnet', id, getSubnet(ctx, id)))],
  })),
}
