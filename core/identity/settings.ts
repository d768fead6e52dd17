import * as v from 'valibot'
import { defineSettings, integerSetting } from '../platform/config/settings.ts'

/** An instance honours a token for at most this long after its user, role, project or credential was taken away. */
export const SESSION_CACHE_MS = 30_000

export const identitySettings = defineSettings(
  'identity',
  v.strictObject({ token_lifetime_seconds: v.optional(integerSetting(300, 7 * 86_400), '3600') }),
)
