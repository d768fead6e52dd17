import { networks } from '../../network/model.ts'
import type { Context } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import { createOnce } from '../../platform/store/idempotency.ts'
import type { Row } from '../../platform/store/item.ts'
import { collect } from '../../platform/store/read.ts'
import { derivedId, newResource, type Resource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { type ServiceRecord, scopeOf, serviceRecords } from '../model.ts'
import type { Kit, KitRecord } from '../plugin.ts'

type Address = Pick<ServiceRecord, 'service' | 'projectId' | 'type' | 'key'>

/** An event carries a record before and after its change, and EventBridge takes 256 KB. */
const MAX_BYTES = 64_000

function idOf({ service, projectId, type, key }: Address): string {
  return derivedId('service_record', service, projectId, type, key)
}

function withinSizeLimit(record: ServiceRecord): ServiceRecord {
  const bytes = Buffer.byteLength(JSON.stringify(record))
  if (bytes <= MAX_BYTES) return record
  throw refusal(
    'too_large',
    `This ${record.type} would take ${bytes} bytes; the most is ${MAX_BYTES}. Make it smaller.`,
  )
}

/** Leaves out records whose network is gone. */
async function withoutOrphans(ctx: Context, rows: readonly Row<ServiceRecord>[]): Promise<Row<ServiceRecord>[]> {
  const ids = rows.flatMap((row) => row.data.networkId ?? [])
  const live = new Set((await networks.getMany(ctx, ids)).flatMap(({ data }) => (data.retiring ? [] : data.id)))
  return rows.filter(({ data }) => data.networkId === null || live.has(data.networkId))
}

export async function planCreateRecord(
  tx: Transaction,
  fields: Omit<ServiceRecord, keyof Resource>,
): Promise<ServiceRecord> {
  const record = withinSizeLimit({ ...newResource(tx.ctx, idOf(fields)), ...fields })
  const row = await serviceRecords.get(tx.ctx, record.id)
  if (!row) return serviceRecords.insert(tx, record).data
  if ((await withoutOrphans(tx.ctx, [row])).length === 0) return serviceRecords.update(tx, row, record).data
  throw serviceError(
    'record_exists',
    `There is a ${fields.type} ${JSON.stringify(fields.key)} already. Choose another.`,
  )
}

export async function dropRecordsOf(ctx: Context, networkId: string): Promise<void> {
  for await (const { data } of serviceRecords.by(ctx, 'network', networkId)) {
    await transact(ctx, async (tx) => {
      const row = await serviceRecords.get(ctx, data.id)
      if (row?.data.networkId === networkId) serviceRecords.remove(tx, row)
    })
  }
}

/** One project's records of one service. `creating` gives each create its context. */
export function recordsOf(
  ctx: Context,
  scope: Pick<Address, 'service' | 'projectId'>,
  creating: () => Context,
): Kit['records'] {
  const shown = <T>({ key, value, networkId }: ServiceRecord): KitRecord<T> => ({ key, value: value as T, networkId })
  const find = async (type: string, key: string): Promise<Row<ServiceRecord> | undefined> =>
    (await withoutOrphans(ctx, await serviceRecords.getMany(ctx, [idOf({ ...scope, type, key })])))[0]
  const existing = async (type: string, key: string): Promise<Row<ServiceRecord>> => {
    const row = await find(type, key)
    if (!row) throw notFound(type, key)
    return row
  }
  return {
    create: async (type, key, value) =>
      shown(
        await createOnce(creating(), serviceRecords, (tx) =>
          planCreateRecord(tx, { ...scope, type, key, value, networkId: null }),
        ),
      ),
    async get(type, key) {
      const row = await find(type, key)
      return row && shown(row.data)
    },
    async list(type) {
      const rows = await withoutOrphans(ctx, await collect(serviceRecords.by(ctx, 'type', `${scopeOf(scope)}:${type}`)))
      return rows
        .map((row) => row.data)
        .toSorted((a, b) => (a.key < b.key ? -1 : 1))
        .map((record) => shown(record))
    },
    update: <T>(type: string, key: string, change: (value: T) => T) =>
      transact(ctx, async (tx) => {
        const row = await existing(type, key)
        const value = change(structuredClone(row.data.value) as T)
        return shown<T>(serviceRecords.update(tx, row, withinSizeLimit({ ...row.data, value })).data)
      }),
    delete: (type, key) => transact(ctx, async (tx) => serviceRecords.remove(tx, await existing(type, key))),
  }
}
