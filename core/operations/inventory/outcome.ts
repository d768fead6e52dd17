import { isRefusal } from '../../platform/errors.ts'
import type { Outcome } from './model.ts'

/** Turns the refusal of one entry into its outcome, so that the others go on. Anything else ends the request. */
export function outcomeOfError(error: unknown): Outcome {
  if (isRefusal(error, 'overloaded')) return { outcome: 'unfinished' }
  if (isRefusal(error) && error.kind !== 'unavailable') return { outcome: 'refused', detail: error.message }
  throw error
}
