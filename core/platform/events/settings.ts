import * as v from 'valibot'
import { defineSettings, integerSetting, listSetting } from '../config/settings.ts'

export const DAY_MS = 24 * 3600_000

export const eventSettings = defineSettings(
  'events',
  v.strictObject({
    feed_retention_days: v.optional(integerSetting(1, 3650), '7'),
    // The stream may deliver a day late, and a release must still be on record when its assignment arrives.
    history_retention_days: v.optional(integerSetting(2, 3650), '90'),
    utilization_thresholds: v.optional(
      v.pipe(
        listSetting,
        v.array(integerSetting(1, 100)),
        v.maxLength(10, 'must have at most 10 percentages'),
        v.transform((percents) => [...new Set(percents)].sort((a, b) => a - b)),
      ),
      '80, 95, 100',
    ),
  }),
)
