import { type Fields, shownValue } from '../../contract/neutron/fields.ts'
import { isAdmin } from '../../core/platform/access.ts'
import type { Context } from '../../core/platform/context.ts'

export interface Presentable<T> {
  readonly fields: Fields<T>
  /** The fields whose values cost a read. Each is fetched only for an answer that includes it. */
  readonly load?: Readonly<Record<string, (ctx: Context, item: T) => Promise<unknown>>>
}

/** Makes the function that renders items for one request. `wanted` is its `fields`; unknown names are dropped. */
export function presenter<T>(
  ctx: Context,
  { fields, load = {} }: Presentable<T>,
  wanted: readonly string[] = [],
): (item: T) => Promise<object> {
  const admin = isAdmin(ctx)
  const chosen = Object.entries(fields).filter(
    ([name, field]) => !field.hidden && (admin || !field.admin) && (wanted.length === 0 || wanted.includes(name)),
  )
  return async (item) => {
    const shown: Record<string, unknown> = {}
    for (const [name, field] of chosen) shown[name] = load[name] ? await load[name](ctx, item) : shownValue(field, item)
    return shown
  }
}
