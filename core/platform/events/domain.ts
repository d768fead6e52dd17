import type { Domain } from '../domain.ts'
import { eventSettings } from './settings.ts'

/** The task that delivers letters is not here: it is made with the consumers that it serves. See dispatch.ts. */
export const eventsDomain: Domain = { settings: [eventSettings] }
