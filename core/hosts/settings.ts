import * as v from 'valibot'
import { defineSettings, integerSetting, textSetting, urlSetting } from '../platform/config/settings.ts'

export const DEFAULT_AGENTS = '1'

export const dhcpSettings = defineSettings(
  'dhcp',
  v.strictObject({
    /** Zero leaves DHCP to servers that Berth does not know. */
    agents_per_segment: v.optional(integerSetting(0, 10), DEFAULT_AGENTS),
    silence_seconds: v.optional(integerSetting(1, 86_400), '75'),
    metadata_upstream: v.optional(urlSetting),
    metadata_shared_secret: v.optional(textSetting),
  }),
)
