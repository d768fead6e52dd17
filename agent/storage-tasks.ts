import { rm } from 'node:fs/promises'
import type { Logger } from 'pino'
import type { BerthClient } from '../client/client.ts'
import { STORAGE_TASK, type StorageTask } from '../client/shares.ts'
import type { ClaimedTaskView } from '../client/tasks.ts'
import { forwarderUnitName, serverUnitName, shareFolder } from './design/storage.ts'
import type { Desired } from './desired.ts'
import type { AgentOptions } from './options.ts'
import { reasonOf } from './reason.ts'

type Storage = NonNullable<Desired['storage']>

export interface LeasedTask extends ClaimedTaskView {
  readonly payload: StorageTask
  /** Stops renewing the lease. */
  readonly release: () => void
}

const MOST_TASKS = 10
const LONGEST_REASON = 500

/** The tasks by which Berth learns that a share server is as it asked. They alone delete a share's data. */
export class StorageTasks {
  private readonly client: BerthClient
  private readonly options: AgentOptions
  private readonly log: Logger
  private readonly finishing = new Set<Promise<void>>()

  constructor(client: BerthClient, options: AgentOptions, log: Logger) {
    this.client = client
    this.options = options
    this.log = log
  }

  /** Each task's lease is kept until it is released or finished. */
  async claim(signal: AbortSignal): Promise<LeasedTask[]> {
    const { host } = this.options
    const tasks = await this.client.tasks.claim(host, { limit: MOST_TASKS, types: [STORAGE_TASK], signal })
    return tasks.map((task) => {
      // A lease that is lost shows when the outcome is reported.
      const renew = (): Promise<void> => this.client.tasks.renew(host, task).catch(() => {})
      const timer = setInterval(renew, (task.lease_seconds * 1000) / 3)
      return { ...task, payload: task.payload as StorageTask, release: () => clearInterval(timer) }
    })
  }

  /** Reports the outcome in the background, since deleting a large share must not hold up the next pass. */
  finish(task: LeasedTask, failure: string | undefined): void {
    const work = this.reportOutcome(task, failure)
      .catch((error: unknown) => this.log.error({ task: task.id }, reasonOf(error)))
      .finally(() => {
        task.release()
        this.finishing.delete(work)
      })
    this.finishing.add(work)
  }

  async finished(): Promise<void> {
    await Promise.all(this.finishing)
  }

  private async reportOutcome(task: LeasedTask, failure: string | undefined): Promise<void> {
    const reason = failure ?? (await this.deleteData(task.payload.delete_share_id).catch(reasonOf))
    if (reason) await this.client.tasks.fail(this.options.host, task, reason.slice(0, LONGEST_REASON))
    else await this.client.tasks.complete(this.options.host, task)
  }

  private async deleteData(shareId: string | null): Promise<void> {
    if (shareId === null) return
    await rm(shareFolder(this.options, shareId), { recursive: true, force: true })
    this.log.info({ share: shareId }, 'data deleted')
  }
}

/** Why a task cannot be called done, after a pass on storage that was read once the task was claimed. */
export function failureOf(
  { server_id, delete_share_id }: StorageTask,
  { servers, forwarders }: Storage,
  failures: ReadonlyMap<string, string>,
  outage?: string,
): string | undefined {
  // Only taking a server down needs no disk.
  if (outage && (delete_share_id || servers.some(({ id }) => id === server_id))) return outage
  if (servers.some(({ exports }) => exports.some(({ share_id }) => share_id === delete_share_id))) {
    return `Share ${delete_share_id} is still exported, so its data was kept.`
  }
  const segments = servers.find(({ id }) => id === server_id)?.interfaces.map((nic) => nic.segment_id) ?? []
  const routers = forwarders.filter(({ service }) => segments.includes(service.segment_id))
  return [serverUnitName(server_id), ...routers.map(forwarderUnitName)].map((unit) => failures.get(unit)).find(Boolean)
}
