import type { Context } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { requireBackend } from '../backends/backends.ts'
import type { Backend } from '../backends/config.ts'
import { shareError } from '../errors.ts'
import { callForServer } from '../jobs/driver-calls.ts'
import { defineJob, type Start, withJobs } from '../jobs/jobs.ts'
import { contentsOf } from '../members.ts'
import { recordMessage } from '../messages/messages.ts'
import {
  isPending,
  type NetworkChange,
  type ShareNetwork,
  type ShareServer,
  type ShareSubnet,
  shareNetworks,
  shareServers,
} from '../model.ts'
import { allocate } from '../servers/allocations.ts'
import { freeAddresses } from '../servers/release.ts'
import { type AddressSource, findSource } from '../servers/sources.ts'
import { NO_CHANGE, updateServer } from '../servers/update.ts'
import { tryRelease } from './abandoned-subnets.ts'

// Adding a subnet under running servers. First every server's driver is asked and its addresses are taken; until then
// one refusal undoes it all. After that each server is updated by a job of its own, and fails on its own.

const MARK_AT_ONCE = 16
/** With less time left than this, a run stops and asks to be continued. */
const MARGIN_MS = 5000

interface Input {
  readonly subnetId: string
}

/** Adds the subnet, and begins the change. */
export function planNetworkChange(
  tx: Transaction,
  start: Start,
  row: Row<ShareNetwork>,
  subnet: ShareSubnet,
  servers: readonly Row<ShareServer>[],
): ShareNetwork {
  const change: NetworkChange = {
    subnetId: subnet.id,
    serverIds: servers.map(({ data }) => data.id),
    phase: 'checking',
  }
  // The job marks any others. Meanwhile the network's list keeps them from being deleted.
  for (const server of servers.slice(0, MARK_AT_ONCE)) mark(tx, server, subnet.id)
  start(tx, changeNetwork, [row.data.id], { subnetId: subnet.id })
  const subnets = [...row.data.subnets, subnet]
  return shareNetworks.update(tx, row, { ...row.data, subnets, status: 'network_change', change }).data
}

/** Marks a server as updating. The `workId` is the new subnet's id. */
function mark(tx: Transaction, row: Row<ShareServer>, workId: string): void {
  shareServers.update(tx, row, { ...row.data, status: 'network_change', pending: 'update', workId })
}

/** Throws unless the server's helper has a place for the subnet and its driver agrees. */
export async function checkServer(
  ctx: Context,
  backend: Backend,
  network: ShareNetwork,
  server: ShareServer,
  asked: { subnet: ShareSubnet; dryRun: boolean },
): Promise<AddressSource | undefined> {
  if (!backend.driver.update) {
    throw shareError('driver_failed', `The ${backend.driverName} driver cannot update a share server.`)
  }
  const [source, contents] = await Promise.all([
    findSource(ctx, backend, network, server, asked),
    contentsOf(ctx, server.id),
  ])
  await callForServer(ctx, undefined, backend, server, (driver, call) =>
    driver.checkUpdate?.(call, contents, source?.link),
  )
  return source
}

export const changeNetwork = defineJob<Input>('share_network.change', {
  async run(ctx, { subject, input }) {
    const network = (await shareNetworks.get(ctx, subject))?.data
    const change = network?.change
    const subnet = network?.subnets.find(({ id }) => id === input.subnetId)
    if (!network || !subnet || change?.subnetId !== subnet.id || change.phase === 'updating') return undefined
    if (change.phase === 'cancelling') return cancel(ctx, subject, change)

    let progressed = false
    for (const { data: server } of await shareServers.getMany(ctx, change.serverIds)) {
      const backend = await requireBackend(ctx, server.backend)
      const held = server.allocations.filter(({ shareSubnetId }) => shareSubnetId === subnet.id)
      if (held.length >= backend.driver.abilities.allocations) continue
      if (progressed && isLate(ctx)) return 'more'
      if (!server.pending)
        await transact(ctx, async (tx) => mark(tx, await shareServers.require(ctx, server.id), subnet.id))
      const source = await checkServer(ctx, backend, network, server, { subnet, dryRun: false })
      await allocate(ctx, backend, server.id, source ? [source] : [])
      progressed = true
    }
    await withJobs(ctx, (start) =>
      transact(ctx, async (tx) => {
        const row = await shareNetworks.require(ctx, subject)
        shareNetworks.update(tx, row, { ...row.data, change: { ...change, phase: 'updating' } })
        start(tx, updateServer, change.serverIds, { subnetId: subnet.id, workId: subnet.id })
      }),
    )
    return undefined
  },

  async fail(ctx, { subject, input }, reason) {
    const change = await transact(ctx, async (tx) => {
      const row = await shareNetworks.get(ctx, subject)
      const current = row?.data.change
      if (!row || current?.subnetId !== input.subnetId || current.phase === 'updating') return undefined
      const cancelling: NetworkChange = { reason, ...current, phase: 'cancelling' }
      shareNetworks.update(tx, row, { ...row.data, change: cancelling })
      return cancelling
    })
    return change && cancel(ctx, subject, change)
  },
})

function isLate(ctx: Context): boolean {
  return ctx.clock.now() > ctx.deadline - MARGIN_MS
}

/** May run twice at once: after a job gives up, both its follow-up job and an admin's retry can get here. */
async function cancel(ctx: Context, id: string, change: NetworkChange): Promise<'more' | undefined> {
  let progressed = false
  for (const { data: server } of await shareServers.getMany(ctx, change.serverIds)) {
    if (!isPending(server, 'update', change.subnetId)) continue
    if (progressed && isLate(ctx)) return 'more'
    await freeAddresses(ctx, server.id, [change.subnetId])
    const released = await tryRelease(ctx, server, change.subnetId)
    await transact(ctx, async (tx) => {
      const row = await shareServers.get(ctx, server.id)
      if (!row || !isPending(row.data, 'update', change.subnetId)) return
      const earlier = row.data.abandonedSubnetIds
      const abandonedSubnetIds = released ? earlier : [...(earlier ?? []), change.subnetId]
      shareServers.update(tx, row, { ...row.data, status: 'active', pending: null, abandonedSubnetIds })
    })
    progressed = true
  }
  await transact(ctx, async (tx) => {
    const row = await shareNetworks.get(ctx, id)
    if (row?.data.change?.subnetId !== change.subnetId) return
    const subnets = row.data.subnets.filter((subnet) => subnet.id !== change.subnetId)
    shareNetworks.update(tx, row, { ...row.data, ...NO_CHANGE, subnets })
    recordMessage(tx, {
      // The reason may be about another project's server.
      projectId: row.data.shared ? ctx.caller.projectId : row.data.projectId,
      resourceType: 'share_network',
      resourceId: id,
      action: 'add_subnet',
      cause: 'driver_failed',
      detail: `Subnet ${change.subnetId} was not added, and nothing has changed. ${change.reason}`,
    })
  })
  return undefined
}
