import pMap from 'p-map'
import type { Context } from '../../platform/context.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import { transact } from '../../platform/store/transaction.ts'
import { requireBackend } from '../backends/backends.ts'
import { shareError } from '../errors.ts'
import { callForServer } from '../jobs/driver-calls.ts'
import { withShareUpdate, withSnapshotUpdate } from '../jobs/export-locations.ts'
import { defineJob } from '../jobs/jobs.ts'
import { planRuleChange } from '../jobs/rule-states.ts'
import { changeEach, contentsOf, rulesOf, sharesOn } from '../members.ts'
import { recordMessage } from '../messages/messages.ts'
import {
  type AccessRule,
  accessRules,
  isPending,
  type ShareServer,
  shareNetworks,
  shareServers,
  shares,
  snapshots,
} from '../model.ts'
import { withLinks } from './setup.ts'

interface Input {
  /** A retry names no subnet. */
  readonly subnetId?: string
  readonly workId?: string
}

/** Has a server's driver configure the addresses that the server was given on a new subnet. */
export const updateServer = defineJob<Input>('share_server.update', {
  async run(ctx, job) {
    const server = await join(ctx, job.subject, job.input)
    if (!server) return
    const [backend, contents] = await Promise.all([requireBackend(ctx, server.backend), contentsOf(ctx, server.id)])
    const update = await callForServer(ctx, job, backend, server, (driver, call) => {
      const added = call.server.networks.filter(({ shareSubnetId }) =>
        server.newSubnetIds.includes(shareSubnetId ?? ''),
      )
      return driver.update?.(call, contents, added)
    })
    if (!update) throw shareError('driver_failed', `The ${backend.driverName} driver cannot update a share server.`)

    // Ignore what the driver returns for shares and snapshots that are not on this server.
    const named = (held: readonly { id: string }[], updates = {}): string[] =>
      held.map(({ id }) => id).filter((id) => Object.hasOwn(updates, id))
    await changeEach(ctx, shares, named(contents.shares, update.shares), (tx, row) => {
      shares.update(tx, row, withShareUpdate(ctx, row.data, update.shares?.[row.data.id]))
    })
    await changeEach(ctx, snapshots, named(contents.snapshots, update.snapshots), (tx, row) => {
      snapshots.update(tx, row, withSnapshotUpdate(ctx, row.data, update.snapshots?.[row.data.id]))
    })
    if (server.failure || job.attempts > 1) {
      await changeRules(ctx, server.id, (rule) => rule.suspended && { ...rule, state: 'active', suspended: undefined })
    }
    const details = { ...server.secrets.details, ...update.details }
    await finish(ctx, server.id, {
      status: 'active',
      failure: null,
      newSubnetIds: [],
      secrets: { ...server.secrets, details },
    })
  },

  async fail(ctx, job, reason) {
    const server = await join(ctx, job.subject, job.input)
    if (!server) return
    await changeRules(ctx, server.id, (rule) =>
      rule.state === 'active' ? { ...rule, state: 'error', suspended: true } : undefined,
    )
    // It keeps its new addresses, for a retry.
    await finish(ctx, server.id, { status: 'error', failure: { during: 'update', reason } })
  },
})

/** Adds the new subnet to the server's lists. Returns `undefined` if this update is no longer pending. */
function join(ctx: Context, id: string, { subnetId, workId }: Input): Promise<ShareServer | undefined> {
  return transact(ctx, async (tx) => {
    const row = await shareServers.get(ctx, id)
    if (!row || !isPending(row.data, 'update', workId)) return undefined
    const { shareSubnetIds, newSubnetIds } = row.data
    if (!subnetId || shareSubnetIds.includes(subnetId)) return row.data
    const joined = { shareSubnetIds: [...shareSubnetIds, subnetId], newSubnetIds: [...newSubnetIds, subnetId] }
    return shareServers.update(tx, row, { ...row.data, ...joined }).data
  })
}

async function changeRules(
  ctx: Context,
  serverId: string,
  change: (rule: AccessRule) => AccessRule | undefined,
): Promise<void> {
  const rules = await pMap(await sharesOn(ctx, serverId), ({ id }) => rulesOf(ctx, id), { concurrency: FAN_OUT })
  const ids = rules.flat().flatMap((rule) => (change(rule) ? rule.id : []))
  await changeEach(ctx, accessRules, ids, (tx, row) => {
    const next = change(row.data)
    if (next) planRuleChange(tx, row, next)
  })
}

/** The last server to finish, well or badly, returns the share network to `active`. */
function finish(ctx: Context, id: string, outcome: Partial<ShareServer>): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await shareServers.require(ctx, id)
    const server = shareServers.update(tx, row, { ...row.data, ...outcome, pending: null }).data
    const network = await shareNetworks.require(ctx, server.shareNetworkId)
    let next = await withLinks(ctx, network.data, server)
    if (next.change?.serverIds.includes(id)) {
      const serverIds = next.change.serverIds.filter((other) => other !== id)
      next = { ...next, ...(serverIds.length > 0 ? { change: { ...next.change, serverIds } } : NO_CHANGE) }
    }
    if (next !== network.data) shareNetworks.update(tx, network, next)
    if (!server.failure) return
    recordMessage(tx, {
      projectId: server.projectId,
      resourceType: 'share_network',
      resourceId: server.shareNetworkId,
      action: 'add_subnet',
      cause: 'driver_failed',
      detail: `Share server ${id} could not take the new subnet, and an admin can retry it. ${server.failure.reason}`,
    })
  })
}

/** A share network with no change under way. */
export const NO_CHANGE = { status: 'active', change: null } as const
