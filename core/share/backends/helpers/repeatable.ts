import { isRefusal } from '../../../platform/errors.ts'

/**
 * Awaits a step that an earlier run, or a rival, may already have taken. A refused create is done if `exists` says so,
 * whatever it was refused for: it may clash with itself in several ways. Without `exists` the step is a delete, which is
 * done if there was nothing to delete.
 */
export async function unlessDone(step: Promise<unknown>, exists?: () => Promise<boolean>): Promise<void> {
  try {
    await step
  } catch (error) {
    if (!isRefusal(error) || error.code === 'lease_lost') throw error
    if (!(exists ? await exists() : error.kind === 'not_found')) throw error
  }
}
