import type { Context } from '../platform/context.ts'
import { Collection } from '../platform/store/collection.ts'
import type { Row } from '../platform/store/item.ts'
import type { Resource } from '../platform/store/resource.ts'
import { transactGetRows } from '../platform/store/transactional-read.ts'

/**
 * A collection that jobs act on. Inside a task its reads are transactional, so a job never sees a half-applied write
 * and concludes that there is nothing to do. These reads ignore staging, so it is not for resources created in bulk.
 */
export class JobCollection<T extends Resource, I extends string> extends Collection<T, I> {
  override async get(ctx: Context, id: string): Promise<Row<T> | undefined> {
    return ctx.fence ? (await this.getMany(ctx, [id]))[0] : super.get(ctx, id)
  }

  override async getMany(ctx: Context, ids: readonly string[]): Promise<Row<T>[]> {
    if (!ctx.fence) return super.getMany(ctx, ids)
    const keys = [...new Set(ids)].map((id) => this.key(id))
    return (await transactGetRows<T>(ctx, keys)).filter((row) => row !== undefined)
  }
}
