import * as v from 'valibot'
import { defineSettings, integerSetting } from '../../platform/config/settings.ts'
import type { Context } from '../../platform/context.ts'

export const allocationSettings = defineSettings(
  'allocation',
  v.strictObject({ rest_seconds: v.optional(integerSetting(0, 30 * 86_400), '300') }),
)

/** An address released at this time or before has rested. */
export async function restedBy(ctx: Context): Promise<number> {
  const { rest_seconds } = await allocationSettings.read(ctx)
  return Math.max(0, ctx.clock.now() - rest_seconds * 1000)
}
