import { isRefusal } from '../../../platform/errors.ts'

/**
 * Awaits a create or delete that an earlier or concurrent run may have done already. A refused create counts as done if
 * `exists` says so, whatever the error, since a duplicate can conflict in several ways. Without `exists` the step is a
 * delete, and "not found" counts as done.
 */
export async function unlessDone(step: Promise<unknown>, exists?: () => Promise<boolean>): Promise<void> {
  try {
    await step
  } catch (error) {
    if (!isRefusal(error) || error.code === 'lease_lost') throw error
    if (!(exists ? await exists() : error.kind === 'not_found')) throw error
  }
}
