import { expect, test } from 'vitest'
import { listDhcpServers } from '../../../core/dhcp/feed.ts'
import { reportHost } from '../../../core/hosts/reports.ts'
import { guardKey } from '../../../core/network/allocation/keys.ts'
import { updateNetwork } from '../../../core/network/networks.ts'
import { createPort, updatePort } from '../../../core/network/ports/ports.ts'
import { updateSegment } from '../../../core/network/segments/segments.ts'
import { updateSubnet } from '../../../core/network/subnets/subnets.ts'
import { loadState } from '../../../core/network/topology/topology.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { pausingAt } from '../../support/interleaving.ts'
import { outcome, routedNetwork } from '../../support/network.ts'
import { createWorld } from '../../support/world.ts'

const another = ({ segmentationId }) => ({ segmentationId: segmentationId === 7 ? 8 : 7 })

test.each([
  ['segment_in_use', (ctx, segment) => updateSegment(ctx, segment.id, another(segment))],
  ['invalid_segment', (ctx, segment) => updateNetwork(ctx, segment.networkId, another(segment))],
])('a port that is bound meanwhile keeps its segment as it is, also on a large network: %s', async (code, renumber) => {
  const world = await createWorld()
  const { networkId, segments } = await routedNetwork(world.admin, ['10.1.0.0/24'])
  const { id } = await createPort(world.admin, { networkId })
  const [slot] = (await loadState(world.admin, networkId)).root.data.slots
  await transact(world.admin, (tx) => tx.count(guardKey(networkId, slot), { add: { ports: 5000 } }))
  const ctx = pausingAt(world, /TransactWriteItems/, () => updatePort(world.admin, id, { host: 'h1' }))
  expect(await outcome(renumber(ctx, segments[0]))).toBe(code)
})

test('a DHCP server follows its segment to the new id, and keeps its address', async () => {
  const world = await createWorld()
  const { subnets } = await routedNetwork(world.admin, ['10.1.0.0/24'])
  await reportHost(world.admin, 'h1', { dhcp: true })
  await updateSubnet(world.admin, subnets[0].id, { dhcp: true })
  const servers = () => collect(listDhcpServers(world.admin, 'h1'))
  const [{ port, segment }] = await servers()
  await updateSegment(world.admin, segment.id, another(segment))
  expect(await servers()).toMatchObject([{ port, segment: another(segment) }])
})
