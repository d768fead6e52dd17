import { defineErrors } from '../../../platform/errors.ts'

/** Every refusal that concerns a segment range, besides those in core/platform/errors.ts. */
export const segmentRangeError = defineErrors({
  invalid_range: 'invalid',
  range_configured: 'invalid',
  ranges_overlap: 'conflict',
  range_in_use: 'conflict',
})
