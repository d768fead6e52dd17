import { badRequest } from '../../contract/neutron/error.ts'
import { readInteger } from '../../contract/neutron/values.ts'
import type { Context } from '../../core/platform/context.ts'
import { isRefusal } from '../../core/platform/errors.ts'
import { type Resource, requireRevision } from '../../core/platform/store/resource.ts'
import { backOff } from '../../core/platform/store/retry.ts'

/** The revision that an If-Match header asks for. Other entity tags are ignored. */
export function expectedRevision(header: string | undefined): number | undefined {
  const [, number] = /revision_number=([^,"]*)/.exec(header ?? '') ?? []
  if (number === undefined) return undefined
  const revision = readInteger(number)
  if (revision !== undefined) return revision
  throw badRequest(`If-Match must give revision_number as a whole number, not '${number}'.`, 'BadRequest')
}

/**
 * Makes a change that depends on what is stored. `write` must hold its update to the revision that it is given; if
 * another change came between, both steps are made again, so neither change is lost.
 */
export async function amend<T extends Resource, Result>(
  ctx: Context,
  expected: number | undefined,
  read: () => Promise<T>,
  write: (current: T) => Promise<Result>,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    const current = await read()
    requireRevision(current, expected)
    try {
      return await write(current)
    } catch (error) {
      if (!isRefusal(error, 'stale_revision')) throw error
      await backOff(ctx, attempt, error)
    }
  }
}
