import { expect, test } from 'vitest'
import { assignedHosts, groups, loadsOf } from '../../../core/dhcp/model.ts'
import { hosts, offersDhcp, reaches } from '../../../core/hosts/model.ts'
import { deleteHost, reportHost, updateHost } from '../../../core/hosts/reports.ts'
import { updateSegment } from '../../../core/network/segments/segments.ts'
import { createSubnet, createSubnets, deleteSubnet } from '../../../core/network/subnets/subnets.ts'
import { getTopology } from '../../../core/network/topology/topology.ts'
import { isRefusal } from '../../../core/platform/errors.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { randomFaults } from '../../../local/engine/engine.ts'
import { seededRandom } from '../../support/random.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld, type World } from '../../support/world.ts'
import { dhcpHost, dhcpPorts, racks, servers } from '../hosts/site.ts'

const WANTED = 2
const HOSTS = ['h1', 'h2', 'h3', 'h4']

/** What must hold whenever no request is in flight, whatever came before. */
async function expectInLine(world: World, networkId: string) {
  const { segments, subnets } = await getTopology(world.admin, networkId)
  const fit = (await collect(hosts.all(world.admin))).map(({ data }) => data).filter(offersDhcp)
  const ports = await dhcpPorts(world, networkId)
  for (const segment of segments) {
    const served = subnets.filter(({ segmentId }) => segment.dhcp && segmentId === segment.id).map(({ id }) => id)
    const able = served.length > 0 ? fit.filter((host) => reaches(host, segment)).map(({ name }) => name) : []
    const here = ports.filter((port) => port.segmentId === segment.id)
    const running = here.filter((port) => port.host)
    expect(here.length).toBeLessThanOrEqual(served.length > 0 ? WANTED : 0)
    expect([running.length, new Set(running.map((port) => port.host)).size]).toEqual(
      Array(2).fill(Math.min(WANTED, able.length)),
    )
    for (const port of running) {
      expect(able).toContain(port.host)
      expect(port.fixedIps.map((ip) => ip.subnetId).sort()).toEqual(served.toSorted())
    }
  }
  expect(ports.filter((port) => port.fixedIps.length === 0)).toEqual([])
  const assigned = (await collect(groups.all(world.admin))).flatMap(({ data }) => assignedHosts(data))
  expect(await loadsOf(world.admin, HOSTS)).toEqual(
    HOSTS.map((name) => assigned.filter((host) => host === name).length),
  )
}

test.each([1, 2])('racing changes on a failing table end in line, without a sweep (seed %i)', async (seed) => {
  const world = await createWorld({ seed })
  await world.configure({ dhcp: { agents_per_segment: String(WANTED), silence_seconds: '86400' } })
  const { id: networkId, segmentIds } = await racks(world, 2)
  const random = seededRandom(seed)
  const any = <T>(items: readonly T[]) => items[random.below(items.length)]
  const subnetIds = ['none']
  let cidrs = 0
  const report = (ctx) =>
    reportHost(ctx, any(HOSTS), {
      dhcp: random.below(6) > 0,
      bridgeMappings: { [any(['rack1', 'rack2'])]: 'a', [any(['rack1', 'rack2'])]: 'b' },
    })
  const addSubnet = async (ctx) =>
    subnetIds.push(
      (await createSubnet(ctx, { networkId, family: 4, cidr: `10.${cidrs++}.0.0/24`, segmentId: any(segmentIds) })).id,
    )
  const changes = [
    ...[report, report, report, addSubnet, addSubnet],
    (ctx) => updateHost(ctx, any(HOSTS), { enabled: random.below(2) > 0 }),
    (ctx) => deleteHost(ctx, any(HOSTS)),
    (ctx) => deleteSubnet(ctx, subnetIds.splice(random.below(subnetIds.length), 1)[0] ?? 'none'),
    (ctx) => updateSegment(ctx, any(segmentIds), { dhcp: random.below(3) > 0 }),
  ]
  for (let round = 0; round < 6; round++) {
    world.engine.faults = randomFaults({
      seed: seed * 100 + round,
      conflict: 0.05,
      lostAnswer: 0.03,
      tornCommit: 0.3,
      throttle: 0.02,
    })
    const race = Array.from({ length: 5 }, () => any(changes)(world.as(ADMIN, world.instance())))
    for (const ended of await Promise.allSettled(race)) {
      if (ended.status === 'rejected' && !isRefusal(ended.reason, 'host_not_found', 'subnet_not_found'))
        throw ended.reason
    }
    world.engine.faults = undefined
    if ((await ownTasks(world.admin)).length > 0) await settle(world, { retries: true })
    await expectInLine(world, networkId)
  }
})

test('subnets that are created in bulk are served within the request', async () => {
  const world = await createWorld()
  await dhcpHost(world, 'h1', ['rack1'])
  const { id: networkId } = await racks(world, 1)
  const subnets = Array.from({ length: 30 }, (_, n) => ({ networkId, family: 4 as const, cidr: `10.${n}.0.0/24` }))
  await createSubnets(world.admin, subnets)
  expect([await servers(world, networkId), (await dhcpPorts(world, networkId))[0].fixedIps.length]).toEqual([
    ['h1'],
    30,
  ])
})
