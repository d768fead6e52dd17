import pMap from 'p-map'
import { owns, projectFor, requireOwner, visibleRow } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import { newResource, patched } from '../../platform/store/resource.ts'
import { Retry } from '../../platform/store/retry.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { shareError } from '../errors.ts'
import { type SecurityService, securityServices } from '../model.ts'
import { holdUsage } from '../usage.ts'

export type SecurityServiceChange = Partial<
  Pick<SecurityService, 'name' | 'description' | 'dnsIp' | 'server' | 'domain' | 'user' | 'ou'> &
    SecurityService['secrets']
>

/** A change of a service checks each of its networks for servers, in one transaction of at most 100 items. */
const MAX_NETWORKS = 90

function changed(service: SecurityService, { password, ...fields }: SecurityServiceChange): SecurityService {
  return { ...patched(service, fields), secrets: patched(service.secrets, { password }) }
}

/** The result holds the password, so no idempotency record is stored, and an idempotency key has no effect. */
export async function createSecurityService(
  ctx: Context,
  { type, ...fields }: SecurityServiceChange & Pick<SecurityService, 'type'>,
): Promise<SecurityService> {
  const blank: SecurityService = {
    ...newResource(ctx, ctx.random.uuid()),
    ...{ name: null, description: null, dnsIp: null, server: null, domain: null, user: null, ou: null },
    projectId: projectFor(ctx, undefined, 'Creating a security service'),
    type,
    shareNetworkIds: [],
    secrets: { password: null },
  }
  return transact(ctx, (tx) => securityServices.insert(tx, changed(blank, fields)).data)
}

export async function getSecurityService(ctx: Context, id: string): Promise<SecurityService> {
  return shown(ctx, (await visibleRow(ctx, securityServices, id)).data)
}

function shown({ caller }: Context, service: SecurityService): SecurityService {
  return caller.observing ? { ...service, secrets: { password: null } } : service
}

/** Those with these ids, or one project's, or else all that the caller may see. */
export async function* listSecurityServices(
  ctx: Context,
  { ids, projectId }: { ids?: readonly string[]; projectId?: string },
): AsyncGenerator<SecurityService> {
  const ofProject = projectId ? securityServices.by(ctx, 'project', projectId) : securityServices.all(ctx)
  const rows = ids ? await securityServices.getMany(ctx, ids) : ofProject
  for await (const { data } of rows) if (owns(ctx, data)) yield shown(ctx, data)
}

function sameSettings(a: SecurityService, b: SecurityService): boolean {
  const settings = ['dnsIp', 'server', 'domain', 'user', 'ou'] as const
  return settings.every((name) => a[name] === b[name]) && a.secrets.password === b.secrets.password
}

/** A server joins its directory once, when it is set up, so a later change would not reach it. */
async function requireNoServers(tx: Transaction, { id, shareNetworkIds }: SecurityService): Promise<void> {
  const usages = await pMap(shareNetworkIds, (networkId) => holdUsage(tx, networkId), { concurrency: FAN_OUT })
  const networkId = shareNetworkIds[usages.findIndex(({ servers }) => servers > 0)]
  if (networkId === undefined) return
  const cause = `Security service ${id} is used by the servers of share network ${networkId}`
  throw shareError('security_service_in_use', `${cause}, so only its name and description can change.`)
}

export function updateSecurityService(
  ctx: Context,
  id: string,
  change: SecurityServiceChange,
): Promise<SecurityService> {
  return transact(ctx, async (tx) => {
    const row = await visibleRow(ctx, securityServices, id)
    requireOwner(ctx, row.data, 'Changing a security service')
    const next = changed(row.data, change)
    if (!sameSettings(row.data, next)) await requireNoServers(tx, next)
    return securityServices.update(tx, row, next).data
  })
}

export function deleteSecurityService(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await visibleRow(ctx, securityServices, id)
    requireOwner(ctx, row.data, 'Deleting a security service')
    const [networkId] = row.data.shareNetworkIds
    if (networkId) {
      const message = `Security service ${id} is used by share network ${networkId}. Remove it from there first.`
      throw shareError('security_service_in_use', message)
    }
    securityServices.remove(tx, row)
  })
}

/** Notes on one of the caller's services that a share network uses it. */
export async function planAttachService(tx: Transaction, id: string, networkId: string): Promise<SecurityService> {
  const row = await visibleRow(tx.ctx, securityServices, id)
  const shareNetworkIds = [...new Set([...row.data.shareNetworkIds, networkId])]
  if (shareNetworkIds.length > MAX_NETWORKS) {
    throw refusal('invalid', `Security service ${id} already serves ${MAX_NETWORKS} share networks. Create another.`)
  }
  return securityServices.update(tx, row, { ...row.data, shareNetworkIds }).data
}

/** Undoes {@link planAttachService}. The right to do so is the right to change the share network. */
export async function planDetachService(tx: Transaction, id: string, networkId: string): Promise<void> {
  const row = await securityServices.get(tx.ctx, id)
  // Only a service that no share network lists can be deleted, so this one's list has changed since it was read.
  if (!row) throw new Retry(`security service ${id} is missing`)
  const shareNetworkIds = row.data.shareNetworkIds.filter((other) => other !== networkId)
  securityServices.update(tx, row, { ...row.data, shareNetworkIds })
}
