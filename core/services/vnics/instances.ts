import { projectFor, requireRole, visibleRow } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { confirmRows } from '../../platform/store/transactional-read.ts'
import { serviceError } from '../errors.ts'
import { listOwned } from '../listing.ts'
import { type Instance, instances, vnics } from '../model.ts'
import { planVnicsAdded } from '../plugins/association.ts'
import { getReferenced } from '../references.ts'
import { planMove, requireOffHost, withVnic } from './plugging.ts'
import { blankVnic, createOnBehalf, planDeleteVnic } from './vnics.ts'

// Both limits follow from the 100 writes of a transaction.
export const VNICS_PER_CREATE = 10
export const INSTANCES_PER_CALL = 16

export interface NewInstance {
  /** The UUID that compute knows the instance by. */
  readonly id?: string
  readonly projectId?: string
  readonly name?: string
  readonly vnicIds: readonly string[]
}

/** Records an instance with its VNICs, all or nothing. */
export async function createInstance(ctx: Context, input: NewInstance): Promise<Instance> {
  const projectId = projectFor(ctx, input.projectId, 'Creating an instance')
  const { id = ctx.random.uuid(), name = '', vnicIds } = input
  if (vnicIds.length === 0 || vnicIds.length > VNICS_PER_CREATE) {
    const advice = 'Attach any further ones afterwards, or make the legacy call for a default one.'
    throw refusal('invalid', `An instance starts with 1 to ${VNICS_PER_CREATE} VNICs, not ${vnicIds.length}. ${advice}`)
  }
  const twice = vnicIds.find((vnicId, n) => vnicIds.indexOf(vnicId) !== n)
  if (twice) throw refusal('invalid', `VNIC ${twice} is named twice. Name each VNIC once.`)
  return createOnBehalf(ctx, instances, async (tx) => {
    let instance: Instance = { ...newResource(ctx, id), projectId, name, vnics: [] }
    for (const vnicId of vnicIds) instance = await planAttach(tx, instance, vnicId)
    const taken = () => serviceError('instance_exists', `Instance ${id} exists already. Attach VNICs to it instead.`)
    return instances.insert(tx, instance, taken).data
  })
}

/** The legacy and EC2-style call, which names no VNIC: each instance gets one default VNIC of its project's service. */
export async function createLegacyInstances(
  ctx: Context,
  input: { readonly projectId?: string; readonly name?: string; readonly count?: number },
): Promise<Instance[]> {
  const projectId = projectFor(ctx, input.projectId, 'Creating an instance')
  const { name = '', count = 1 } = input
  if (count < 1 || count > INSTANCES_PER_CALL) {
    throw refusal('invalid', `One call makes 1 to ${INSTANCES_PER_CALL} instances, not ${count}. Call again for more.`)
  }
  const pairs = Array.from({ length: count }, () => ({ id: ctx.random.uuid(), blank: blankVnic(ctx, projectId) }))
  return createOnBehalf<Instance[]>(ctx, { upgrade: (made) => made.map(instances.upgrade) }, async (tx) => {
    const service = await planVnicsAdded(tx, projectId, count)
    return pairs.map(({ id, blank }) => {
      const vnic = vnics.insert(tx, { ...blank, service, instanceId: id, isDefault: true }).data
      return instances.insert(tx, withVnic({ ...newResource(ctx, id), projectId, name, vnics: [] }, vnic)).data
    })
  })
}

export async function getInstance(ctx: Context, id: string): Promise<Instance> {
  return (await visibleRow(ctx, instances, id)).data
}

export function listInstances(ctx: Context, projectId?: string, walk?: Walk): AsyncGenerator<Instance> {
  return listOwned(ctx, instances, projectId, walk)
}

/** Attaching a VNIC to the instance that it belongs to changes nothing. */
export async function attachVnic(ctx: Context, id: string, vnicId: string): Promise<Instance> {
  requireRole(ctx, 'member', 'Attaching a VNIC')
  return transact(elevated(ctx), async (tx) => {
    const row = await visibleRow(ctx, instances, id)
    if (row.data.vnics.some((vnic) => vnic.id === vnicId)) return row.data
    return instances.update(tx, row, await planAttach(tx, row.data, vnicId)).data
  })
}

async function planAttach(tx: Transaction, instance: Instance, vnicId: string): Promise<Instance> {
  const row = await vnics.get(tx.ctx, vnicId)
  if (row?.data.projectId !== instance.projectId) throw notFound('vnic', vnicId)
  if (row.data.instanceId !== null) {
    const message = `VNIC ${vnicId} belongs to instance ${row.data.instanceId}. Detach it, or use another VNIC.`
    throw serviceError('vnic_in_use', message)
  }
  requireOffHost(row.data, 'attaching it')
  const { vnic } = await planMove(tx, row.data, { instanceId: instance.id })
  vnics.update(tx, row, vnic)
  return withVnic(instance, vnic)
}

/** A default VNIC is deleted; any other stays as it is plugged. */
export async function detachVnic(ctx: Context, id: string, vnicId: string): Promise<void> {
  requireRole(ctx, 'member', 'Detaching a VNIC')
  await transact(elevated(ctx), async (tx) => {
    const row = await visibleRow(ctx, instances, id)
    if (!row.data.vnics.some((vnic) => vnic.id === vnicId)) throw notFound('vnic', vnicId)
    await planDetach(tx, row, vnicId)
  })
}

async function planDetach(tx: Transaction, instance: Row<Instance>, vnicId: string): Promise<void> {
  const row = await getReferenced(tx.ctx, vnics, vnicId)
  if (row?.data.instanceId !== instance.data.id) {
    await confirmRows(tx.ctx, [instance])
    throw notFound('vnic', vnicId)
  }
  requireOffHost(row.data, 'taking it from its instance')
  if (row.data.isDefault) await planDeleteVnic(tx, row)
  else vnics.update(tx, row, (await planMove(tx, row.data, { instanceId: null })).vnic)
  instances.update(tx, instance, { ...instance.data, vnics: instance.data.vnics.filter((vnic) => vnic.id !== vnicId) })
}

/** Detaches its VNICs one at a time, the last together with the delete. If that stops halfway, call it again. */
export async function deleteInstance(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'member', 'Deleting an instance')
  const ids = (await getInstance(ctx, id)).vnics.map((vnic) => vnic.id)
  for (const { data } of await vnics.getMany(ctx, ids)) requireOffHost(data, 'deleting its instance')
  for (let gone = false; !gone; ) {
    gone = await transact(elevated(ctx), async (tx) => {
      const row = await visibleRow(ctx, instances, id)
      const [first, second] = row.data.vnics
      if (first) await planDetach(tx, row, first.id)
      if (!second) instances.remove(tx, row)
      return !second
    })
  }
}
