import type { Concern, Status } from '../contract/native/status.ts'
import { Calls } from './calls.ts'

export type { Concern, Status }

export class StatusCalls extends Calls {
  /** What needs attention in the whole deployment. */
  get(): Promise<Status> {
    return this.call('GET /status', {})
  }
}
