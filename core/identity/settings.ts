import * as v from 'valibot'
import { defineSettings, integerSetting } from '../platform/config/settings.ts'

export const identitySettings = defineSettings(
  'identity',
  v.strictObject({ token_lifetime_seconds: v.optional(integerSetting(300, 7 * 86_400), '3600') }),
)
