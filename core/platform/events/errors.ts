import { defineErrors } from '../errors.ts'

export const eventError = defineErrors({ cursor_invalid: 'invalid', cursor_expired: 'conflict' })
