import { type Port, ports } from '../../network/model.ts'
import { planCreatePort, planDeletePort } from '../../network/ports/plans.ts'
import type { Topology } from '../../network/topology/topology.ts'
import { projectFor, requireRole, visibleRow } from '../../platform/access.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { isRefusal, notFound } from '../../platform/errors.ts'
import type { Row } from '../../platform/store/item.ts'
import { newResource } from '../../platform/store/resource.ts'
import type { Walk } from '../../platform/store/shards.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { listOwned } from '../listing.ts'
import { type FloatingIp, floatingIps, vnics } from '../model.ts'
import { findService } from '../plugins/registry.ts'
import { getReferenced } from '../references.ts'
import { portOf } from '../vnics/plugging.ts'
import { createOnBehalf } from '../vnics/vnics.ts'
import { listFloatingPools } from './pools.ts'

export const FLOATING_OWNER = 'network:floatingip'

export interface FloatingView extends FloatingIp {
  readonly poolId: string
  readonly address: string | null
  /** Null, like the target, once the VNIC's port is gone. */
  readonly fixedAddress: string | null
}

export interface NewFloatingIp {
  readonly projectId?: string
  /** By default, the first pool that has an address left. */
  readonly poolId?: string
  readonly address?: string
  readonly vnicId?: string
}

export function ipv4Of(port: Port | undefined): string | null {
  return port?.fixedIps.find(({ address }) => !address.includes(':'))?.address ?? null
}

/** Adds the addresses, which ports hold, and leaves out whatever has lost its port. */
export async function viewFloatingIps(ctx: Context, list: readonly FloatingIp[]): Promise<FloatingView[]> {
  const ids = list.flatMap(({ id, target }) => (target ? [id, target.portId] : id))
  const found = new Map((await ports.getMany(ctx, ids)).map(({ data }) => [data.id, data]))
  return list.flatMap((floating) => {
    const [port, inner] = [found.get(floating.id), found.get(floating.target?.portId ?? '')]
    return port ? viewOf(floating, port, inner) : []
  })
}

/** `port` holds the floating address, and `inner` is the target's port. */
function viewOf(floating: FloatingIp, port: Port, inner: Port | undefined): FloatingView {
  const target = inner ? floating.target : null
  return { ...floating, target, poolId: port.networkId, address: ipv4Of(port), fixedAddress: ipv4Of(inner) }
}

async function readView(ctx: Context, floating: FloatingIp): Promise<FloatingView> {
  const [view] = await viewFloatingIps(ctx, [floating])
  if (!view) throw notFound('floating_ip', floating.id)
  return view
}

export async function createFloatingIp(ctx: Context, input: NewFloatingIp): Promise<FloatingView> {
  const projectId = projectFor(ctx, input.projectId, 'Creating a floating address')
  if (input.address !== undefined) requireRole(ctx, 'admin', 'Choosing a floating address')
  const pools = (await listFloatingPools(ctx)).filter(({ network }) => (input.poolId ?? network.id) === network.id)
  if (input.poolId !== undefined && pools.length === 0) throw notFound('floating_pool', input.poolId)
  const id = ctx.random.uuid()
  const create = ({ network }: Topology, subnetId: string): Promise<FloatingView> =>
    createOnBehalf(ctx, floatingIps, async (tx) => {
      const fixedIps = [{ subnetId, address: input.address }]
      const device = { deviceOwner: FLOATING_OWNER, deviceId: id }
      const port = await planCreatePort(tx, { id, networkId: network.id, projectId, fixedIps, ...device })
      const floating: FloatingIp = { ...newResource(ctx, id), projectId, target: null }
      const { target = null, inner } = input.vnicId ? await planTarget(tx, floating, input.vnicId) : {}
      return viewOf(floatingIps.insert(tx, { ...floating, target }).data, port, inner)
    })
  for (const pool of pools) {
    for (const subnet of pool.subnets) {
      try {
        return await create(pool, subnet.id)
      } catch (error) {
        if (!isRefusal(error, 'addresses_exhausted', 'address_not_on_subnet')) throw error
      }
    }
  }
  const cause = `No floating pool has ${input.address ?? 'a free address'}.`
  throw serviceError('no_floating_pool', `${cause} Release one, or ask an admin to add a pool.`)
}

export async function getFloatingIp(ctx: Context, id: string): Promise<FloatingView> {
  return readView(ctx, (await visibleRow(ctx, floatingIps, id)).data)
}

export function listFloatingIps(ctx: Context, projectId?: string, walk?: Walk): AsyncGenerator<FloatingIp> {
  return listOwned(ctx, floatingIps, projectId, walk)
}

/** Points a floating address at a VNIC, away from any other, or with null at none. */
export async function pointFloatingIp(ctx: Context, id: string, vnicId: string | null): Promise<FloatingView> {
  requireRole(ctx, 'member', 'Changing a floating address')
  return transact(elevated(ctx), async (tx) => {
    const row = await visibleRow(ctx, floatingIps, id)
    if ((row.data.target?.vnicId ?? null) === vnicId) return readView(ctx, row.data)
    const port = await getReferenced(ctx, ports, id)
    if (!port) throw notFound('floating_ip', id)
    await planLeave(tx, row.data)
    const { target = null, inner } = vnicId === null ? {} : await planTarget(tx, row.data, vnicId)
    return viewOf(floatingIps.update(tx, row, { ...row.data, target }).data, port.data, inner)
  })
}

async function planTarget(
  tx: Transaction,
  floating: FloatingIp,
  vnicId: string,
): Promise<{ target: FloatingIp['target']; inner: Port }> {
  const row = await vnics.get(tx.ctx, vnicId)
  if (row?.data.projectId !== floating.projectId) throw notFound('vnic', vnicId)
  const { service, floatingIpId } = row.data
  if (!findService(tx.ctx, service)?.service?.gateway) {
    throw serviceError('wrong_service', `VNIC ${vnicId} belongs to ${service}, which has no NAT. Use another VNIC.`)
  }
  const port = (await portOf(tx, row.data))?.data
  if (!port || !ipv4Of(port)) {
    throw serviceError('vnic_unplugged', `VNIC ${vnicId} has no IPv4 address to translate to. Plug it in first.`)
  }
  if (floatingIpId && (await getReferenced(tx.ctx, ports, floatingIpId))) {
    throw serviceError(
      'floating_ip_in_use',
      `VNIC ${vnicId} has floating address ${floatingIpId}. Take that off first.`,
    )
  }
  vnics.update(tx, row, { ...row.data, floatingIpId: floating.id })
  return { target: { vnicId, portId: port.id, networkId: port.networkId }, inner: port }
}

async function planLeave(tx: Transaction, { id, target }: FloatingIp): Promise<void> {
  const row = target && (await getReferenced(tx.ctx, vnics, target.vnicId))
  if (row?.data.floatingIpId === id) vnics.update(tx, row, { ...row.data, floatingIpId: null })
}

export async function deleteFloatingIp(ctx: Context, id: string): Promise<void> {
  requireRole(ctx, 'member', 'Releasing a floating address')
  await transact(elevated(ctx), async (tx) => planRelease(tx, await visibleRow(ctx, floatingIps, id)))
}

export async function planRelease(tx: Transaction, row: Row<FloatingIp>): Promise<void> {
  const port = await getReferenced(tx.ctx, ports, row.data.id)
  if (port) await planDeletePort(tx, port)
  await planLeave(tx, row.data)
  floatingIps.remove(tx, row)
}
