import type { Context } from '../../platform/context.ts'
import { charge, countStored } from '../../platform/quota/usage.ts'
import type { Row } from '../../platform/store/item.ts'
import { inBatches } from '../../platform/store/read.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { isMigrated, type Migration } from '../../platform/tasks/migrations.ts'
import { DHCP_OWNER, type Port, ports } from '../model.ts'

// Each port records what its project has been charged for it. Those of 0.1.0 were charged nothing, so a migration does
// that. Until it has finished, a project's ports are charged when its limit is first needed.

type Holding = Pick<Port, 'projectId' | 'deviceOwner' | 'fixedIps'>

const CHARGE_AT_ONCE = 50

export function ipv4AddressesOf({ deviceOwner, fixedIps }: Holding): number {
  return deviceOwner === DHCP_OWNER ? 0 : fixedIps.filter(({ address }) => !address.includes(':')).length
}

/** Charges for what a port gains, and answers its new `chargedAddresses`. No quota refuses what it has already. */
export function chargeAddresses(tx: Transaction, port: Holding, before?: Port): number {
  const [had, has] = [before ? ipv4AddressesOf(before) : 0, ipv4AddressesOf(port)]
  const owed = had - (before?.chargedAddresses ?? 0)
  if (owed !== 0) countStored(tx, port.projectId, 'ipv4_address', owed)
  if (has !== had) charge(tx, port.projectId, 'ipv4_address', has - had)
  return has
}

/** The port keeps its revision, so this is no event. */
function planCharge(tx: Transaction, row: Row<Port>): void {
  const { data: port, kind, actor, bulkId } = row
  if (isCharged(row)) return
  tx.replace(row, { ...port, chargedAddresses: chargeAddresses(tx, port, port) }, { kind, actor, bulkId })
}

function isCharged({ data }: Row<Port>): boolean {
  return data.chargedAddresses === ipv4AddressesOf(data)
}

export const addressQuotaMigration: Migration<Port> = {
  name: 'port.charged_addresses',
  collection: ports,
  builds: [],
  plan: planCharge,
}

export async function chargeOlderPorts(ctx: Context, projectId: string): Promise<void> {
  if (await isMigrated(ctx, addressQuotaMigration)) return
  const own = { ...ctx, fence: undefined }
  for await (const rows of inBatches(ports.by(ctx, 'project', projectId, { staged: true }), CHARGE_AT_ONCE)) {
    const ids = rows.flatMap((row) => (isCharged(row) ? [] : row.data.id))
    if (ids.length === 0) continue
    await transact(own, async (tx) => {
      for (const row of await ports.getMany(ctx, ids, { staged: true })) planCharge(tx, row)
    })
  }
}
