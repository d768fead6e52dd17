import type { ClaimedTaskView, TaskOutcome, TaskView } from '../contract/native/tasks.ts'
import { Calls } from './calls.ts'

export type { ClaimedTaskView, TaskOutcome, TaskView }

export interface TaskQuery {
  readonly state?: TaskView['state']
  readonly type?: string
  readonly subject?: string
  readonly host?: string
}

type Lease = Pick<ClaimedTaskView, 'id' | 'lease_token'>

/** Background work. The calls that take a lease throw the code `lease_lost` once the task is no longer the caller's. */
export class TaskCalls extends Calls {
  list(filter: TaskQuery = {}): Promise<TaskView[]> {
    return this.all('tasks', 'GET /tasks', { query: filter })
  }

  async get(id: string): Promise<TaskView> {
    return (await this.call('GET /tasks/:id', { id })).task
  }

  async retry(id: string): Promise<TaskView> {
    return (await this.call('POST /tasks/:id/retry', { id })).task
  }

  /** Leases up to `limit` (1 unless given) of a host's due tasks, oldest first. It does not wait for any. */
  async claim(
    host: string,
    { signal, ...body }: { limit?: number; types?: readonly string[]; signal?: AbortSignal } = {},
  ): Promise<ClaimedTaskView[]> {
    return (await this.call('POST /hosts/:name/tasks/claim', { name: host, body, signal })).tasks
  }

  async renew(host: string, { id, lease_token }: Lease): Promise<void> {
    await this.call('POST /hosts/:name/tasks/:id/renew', { name: host, id, body: { lease_token } })
  }

  async complete(host: string, lease: Lease, result?: unknown): Promise<TaskOutcome> {
    const body = { lease_token: lease.lease_token, result }
    return (await this.call('POST /hosts/:name/tasks/:id/complete', { name: host, id: lease.id, body })).outcome
  }

  /** `final` says that trying again cannot help. */
  async fail(host: string, lease: Lease, reason: string, { final }: { final?: boolean } = {}): Promise<TaskOutcome> {
    const body = { lease_token: lease.lease_token, reason, final }
    return (await this.call('POST /hosts/:name/tasks/:id/fail', { name: host, id: lease.id, body })).outcome
  }
}
