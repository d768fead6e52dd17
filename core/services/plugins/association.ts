import { findProject, requireProject } from '../../identity/directory.ts'
import { owns, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { snapshotRows } from '../../platform/store/read.ts'
import { derivedId, newResource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { type Association, associations, type VnicCount, vnicCounts } from '../model.ts'
import type { NetworkService } from '../plugin.ts'
import { defaultServiceName, enabledService, lockUsage } from './registry.ts'

// A project's first VNIC creates its VNIC count, on condition that the association is unchanged. A change of
// association is conditional on the count. So whichever of the two commits second sees the other.

export interface ProjectService {
  readonly projectId: string
  /** Null when the project has no service of its own. */
  readonly association: string | null
  /** The association; else the default, which for a project with VNICs is the one under which they were made. */
  readonly effective: string
}

interface ProjectState {
  readonly id: string
  readonly association?: Row<Association>
  readonly counter?: Row<VnicCount>
  readonly effective: string
}

export function projectRowId(projectId: string): string {
  return derivedId('project_service', projectId)
}

async function stateOf(ctx: Context, projectId: string): Promise<ProjectState> {
  const id = projectRowId(projectId)
  const rows = await snapshotRows(ctx, [associations.key(id), vnicCounts.key(id)])
  const [association, counter] = rows as [Row<Association> | undefined, Row<VnicCount> | undefined]
  const effective = association?.data.service ?? counter?.data.service ?? (await defaultServiceName(ctx))
  return { id, association, counter, effective }
}

/** The id of a project that the caller may see. */
async function resolve(ctx: Context, idOrName: string): Promise<string> {
  const projectId = await findProject(ctx, idOrName)
  if (!projectId || !owns(ctx, { projectId })) throw notFound('project', idOrName)
  return projectId
}

export async function getProjectService(ctx: Context, idOrName: string): Promise<ProjectService> {
  const projectId = await resolve(ctx, idOrName)
  const { association, effective } = await stateOf(ctx, projectId)
  return { projectId, association: association?.data.service ?? null, effective }
}

/** Gives a project a service of its own, or with null returns it to the default. */
export async function setProjectService(ctx: Context, idOrName: string, name: string | null): Promise<ProjectService> {
  requireRole(ctx, 'admin', "Setting a project's network service")
  const projectId = await resolve(ctx, idOrName)
  return transact(ctx, async (tx) => {
    await lockUsage(tx)
    const project = await requireProject(ctx, projectId)
    if (project) tx.assert(project, project)
    const { name: service } = await enabledService(ctx, name ?? (await defaultServiceName(ctx)))
    const { id, association, counter } = await stateOf(ctx, projectId)
    if (counter && counter.data.service !== service) {
      const cause = `Project ${projectId} has ${counter.data.vnics} VNIC(s) under ${counter.data.service}`
      throw serviceError('project_has_vnics', `${cause}. Delete them before moving it to ${service}.`)
    }
    tx.assert(vnicCounts.key(id), counter)
    if (name === null && association) associations.remove(tx, association)
    else if (association?.data.service === service) tx.assert(association, association)
    else if (association) associations.update(tx, association, { ...association.data, service })
    else if (name !== null) associations.insert(tx, { ...newResource(ctx, id), projectId, service })
    return { projectId, association: name === null ? null : service, effective: service }
  })
}

/** The service in effect for a project. It checks no permission. */
export async function serviceOf(ctx: Context, projectId: string): Promise<NetworkService> {
  return enabledService(ctx, (await stateOf(ctx, projectId)).effective)
}

/** Refuses a project that uses another service. */
export async function requireService(ctx: Context, projectId: string, service: NetworkService): Promise<void> {
  requireSame(projectId, (await stateOf(ctx, projectId)).effective, service.name)
}

function requireSame(projectId: string, effective: string, asked: string): void {
  if (effective === asked) return
  const cause = `Project ${projectId} uses the network service ${effective}, not ${asked}.`
  throw serviceError('wrong_service', `${cause} Call /services/v1/${effective} instead.`)
}

/** Counts new VNICs, and returns the service that they belong to, which must be `expected` if that is given. */
export async function planVnicsAdded(
  tx: Transaction,
  projectId: string,
  count: number,
  expected?: string,
): Promise<string> {
  const { id, association, counter, effective: service } = await stateOf(tx.ctx, projectId)
  requireSame(projectId, service, expected ?? service)
  if (counter) {
    vnicCounts.update(tx, counter, { ...counter.data, vnics: counter.data.vnics + count })
  } else {
    await lockUsage(tx)
    await Promise.all([enabledService(tx.ctx, service), requireProject(tx.ctx, projectId)])
    tx.assert(associations.key(id), association)
    vnicCounts.insert(tx, { ...newResource(tx.ctx, id), projectId, service, vnics: count })
  }
  return service
}

export async function planVnicRemoved(tx: Transaction, projectId: string): Promise<void> {
  const { counter } = await stateOf(tx.ctx, projectId)
  if (!counter) return
  if (counter.data.vnics > 1) vnicCounts.update(tx, counter, { ...counter.data, vnics: counter.data.vnics - 1 })
  else vnicCounts.remove(tx, counter)
}

export async function forgetProject(ctx: Context, projectId: string): Promise<void> {
  await transact(ctx, async (tx) => {
    const row = await associations.get(ctx, projectRowId(projectId))
    if (row) associations.remove(tx, row)
  })
}
