import pMap from 'p-map'
import { type Context, elevated } from '../../platform/context.ts'
import type { Row } from '../../platform/store/item.ts'
import { FAN_OUT } from '../../platform/store/read.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { listBackends, requireBackend } from '../backends/backends.ts'
import { backendStatuses } from '../backends/pools.ts'
import { requireActive, shareError } from '../errors.ts'
import { isPermanent } from '../jobs/jobs.ts'
import { rulesStatus } from '../jobs/rule-states.ts'
import { contentsOf, holdServersOf, requireCount } from '../members.ts'
import type { ShareNetwork, ShareServer, ShareSubnet } from '../model.ts'
import { type AddressSource, neededSources, roomIn, subnetFull } from '../servers/sources.ts'
import { transactGetUsage, withUsage } from '../usage.ts'
import { checkServer } from './change.ts'

export interface SubnetCheck {
  readonly compatible: boolean
  /** By `host@backend`. */
  readonly hosts: Readonly<Record<string, boolean>>
  readonly reasons: readonly string[]
}

/**
 * The servers that a new subnet would change. Refuses unless each supports updates and is healthy, as are its shares,
 * rules and snapshots. Starting work on any of them writes the share network's counts, so it conflicts with `tx`.
 */
export async function affectedServers(
  tx: Transaction,
  network: ShareNetwork,
  { zone }: ShareSubnet,
): Promise<Row<ShareServer>[]> {
  const { ctx } = tx
  const rows = (await holdServersOf(tx, network.id)).filter(({ data }) => data.zone === zone)
  if (rows.length === 0) return rows
  requireActive(network)
  const fixed = rows.find(({ data }) => !data.updateSupport)?.data
  if (fixed) {
    const cause = `Share server ${fixed.id} lacks network_allocation_update_support, so it cannot take another subnet.`
    throw shareError('update_unsupported', `${cause} Use a new share network.`)
  }
  const hosted = (await listBackends(ctx)).filter(({ driver }) => driver.abilities.hosted)
  const down = (await backendStatuses(ctx, hosted)).filter(({ up }) => !up).map(({ backend }) => backend.name)
  await pMap(rows, ({ data }) => requireHealthy(ctx, data, down), { concurrency: FAN_OUT })
  return rows
}

async function requireHealthy(ctx: Context, server: ShareServer, down: readonly string[]): Promise<void> {
  const refuse = (what: string): never => {
    throw shareError('unhealthy', `${what}. A subnet can be added once that has been put right.`)
  }
  if (server.status !== 'active' || server.pending) refuse(`Share server ${server.id} is ${server.status}`)
  if (down.includes(server.backend)) refuse(`The back end of share server ${server.id} is down`)
  const [{ shares, snapshots }, counted] = await Promise.all([
    contentsOf(ctx, server.id),
    transactGetUsage(ctx, server.id),
  ])
  const usages = await withUsage(ctx, requireCount(counted.shares, shares, `the shares on server ${server.id}`), {
    transactional: true,
  })
  const taken = usages.reduce((sum, [, usage]) => sum + usage.snapshots, 0)
  for (const [{ id, status }, usage] of usages) {
    if (status !== 'available') refuse(`Share ${id} is ${status}`)
    if (rulesStatus(usage) !== 'active') refuse(`The access rules of share ${id} are in state ${rulesStatus(usage)}`)
  }
  for (const { id, status } of requireCount(taken, snapshots, `the snapshots on server ${server.id}`)) {
    if (status !== 'available') refuse(`Snapshot ${id} is ${status}`)
  }
}

/** Asks every server's helper and driver, and counts the addresses that they would need together. */
export async function dryRunSubnet(
  caller: Context,
  network: ShareNetwork,
  subnet: ShareSubnet,
  servers: readonly Row<ShareServer>[],
): Promise<SubnetCheck> {
  const ctx = elevated(caller)
  const hosts = new Map(servers.map(({ data }) => [data.host, true]))
  const reasons = new Set<string>()
  const left = new Map<string, bigint>()
  const take = async (source: AddressSource, count: number): Promise<void> => {
    const key = 'subnet' in source ? source.subnet.id : `${source.link.segmentId} ${source.link.cidr}`
    const free = left.get(key) ?? (await roomIn(ctx, source))
    if (free === undefined) return
    left.set(key, free - BigInt(count))
    if (free < count) throw subnetFull(source.link)
  }
  for (const { data: server } of servers) {
    try {
      const backend = await requireBackend(ctx, server.backend)
      const source = await checkServer(ctx, backend, network, server, { subnet, dryRun: true })
      for (const needed of neededSources(server, source ? [source] : []))
        await take(needed, backend.driver.abilities.allocations)
    } catch (error) {
      if (!isPermanent(error)) throw error
      hosts.set(server.host, false)
      reasons.add(error.message)
    }
  }
  return { compatible: reasons.size === 0, hosts: Object.fromEntries(hosts), reasons: [...reasons] }
}
