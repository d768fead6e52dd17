import type { Logger } from 'pino'
import type { BerthClient } from '../client/client.ts'
import { STORAGE_TASK, type StorageOperation, type StorageResult, type StorageTask } from '../client/shares.ts'
import type { ClaimedTaskView } from '../client/tasks.ts'
import { forwarderUnitName, serverUnitName } from './design/storage.ts'
import type { Desired } from './desired.ts'
import { reasonOf } from './reason.ts'
import { folderUnitName } from './share-disk.ts'
import type { ShareStorage } from './share-storage.ts'
import { isOutOfSpace } from './volumes/space.ts'
import { Refusal } from './volumes/volumes.ts'

type Storage = NonNullable<Desired['storage']>

/** How a pass ended that went by storage which was read after the task began to wait. */
export interface Verdict {
  readonly storage: Storage
  readonly failures: ReadonlyMap<string, string>
  readonly outage?: string
}

/** A task that waits for the next pass. On stale or partial knowledge that pass gives no verdict. */
export interface Waiting {
  readonly payload: StorageTask
  resume(verdict: Verdict | undefined): void
}

/** The task is left to lapse, and Berth hands it out again. */
class NoVerdict extends Error {}

const MOST_TASKS = 10
const LONGEST_REASON = 500

/**
 * The tasks by which Berth has work done on shares, and learns that a server is as it asked. They alone delete data. Each
 * runs beside the passes, since copying or deleting a large share must hold up nothing else.
 */
export class StorageTasks {
  private readonly client: BerthClient
  private readonly host: string
  private readonly disk: ShareStorage
  private readonly log: Logger
  private readonly askForPass: () => void
  private readonly running = new Set<Promise<void>>()
  private waiting: Waiting[] = []
  private stopped = false

  constructor(client: BerthClient, host: string, disk: ShareStorage, log: Logger, askForPass: () => void) {
    this.client = client
    this.host = host
    this.disk = disk
    this.log = log
    this.askForPass = askForPass
  }

  get busy(): boolean {
    return this.running.size > 0
  }

  /** Starts the tasks that are due. Each then waits for a pass. */
  async claim(signal: AbortSignal): Promise<void> {
    for (const task of await this.client.tasks.claim(this.host, { limit: MOST_TASKS, types: [STORAGE_TASK], signal })) {
      // A lease that is lost shows when the outcome is reported.
      const renew = (): Promise<void> => this.client.tasks.renew(this.host, task).catch(() => {})
      const timer = setInterval(renew, (task.lease_seconds * 1000) / 3)
      const work = this.run(task)
        .catch((error: unknown) => this.log.error({ task: task.id }, reasonOf(error)))
        .finally(() => {
          clearInterval(timer)
          this.running.delete(work)
          this.askForPass()
        })
      this.running.add(work)
    }
  }

  /** For a pass that is about to read its storage. It must resume them all. */
  takeWaiting(): Waiting[] {
    return this.waiting.splice(0)
  }

  /** Waits for the work that is under way. What needs another pass is left to lapse. */
  async stop(): Promise<void> {
    this.stopped = true
    for (const { resume } of this.takeWaiting()) resume(undefined)
    await Promise.all(this.running)
  }

  private async run(task: ClaimedTaskView): Promise<void> {
    let result: StorageResult = { refusal: null }
    try {
      await this.carryOut(task.payload as StorageTask)
    } catch (error) {
      if (error instanceof NoVerdict) return
      const reason = `${isOutOfSpace(error) ? 'The disk of the storage host is full. ' : ''}${reasonOf(error)}`
      if (!(error instanceof Refusal))
        return void (await this.client.tasks.fail(this.host, task, reason.slice(0, LONGEST_REASON)))
      result = { refusal: reason }
    }
    await this.client.tasks.complete(this.host, task, result)
  }

  private async carryOut(payload: StorageTask): Promise<void> {
    const { operation, delete_share_id: doomed } = payload
    if (operation) await this.operate(payload, operation)
    // These leave the export as it is, so no fault of the server can undo them.
    if (operation && !['create', 'revert', 'convert'].includes(operation.action)) return
    const { storage, failures, outage } = await this.nextPass(payload)
    const failure = failureOf(payload, storage, failures, outage)
    if (failure) throw new Error(failure)
    if (doomed === null) return
    await this.disk.delete(doomed)
    this.log.info({ share: doomed }, 'data deleted')
  }

  private async operate(payload: StorageTask, operation: StorageOperation): Promise<void> {
    const { action, share_id: id } = operation
    const replacesData = action === 'revert' || (action === 'convert' && !this.disk.isVolume(id))
    if (replacesData) this.disk.paused.add(id)
    try {
      const { storage, failures, outage } = await this.nextPass(payload)
      const obstacle = outage ?? (replacesData ? failures.get(serverUnitName(payload.server_id)) : undefined)
      if (obstacle) throw new Refusal(obstacle)
      const listed = storage.servers.flatMap(({ exports }) => exports).find(({ share_id }) => share_id === id)
      if (action === 'create' && !listed?.is_new && !this.disk.has(id))
        throw new Refusal('Its data is missing from the storage host.')
      await this.disk.perform(operation)
      this.log.info({ share: id }, `${action} done`)
    } finally {
      if (replacesData) this.disk.paused.delete(id)
    }
  }

  private async nextPass(payload: StorageTask): Promise<Verdict> {
    const verdict = this.stopped
      ? undefined
      : await new Promise<Verdict | undefined>((resume) => {
          this.waiting.push({ payload, resume })
          this.askForPass()
        })
    if (!verdict) throw new NoVerdict()
    return verdict
  }
}

/** Why a task cannot be called done, after a pass on storage that was read once the task was claimed. */
export function failureOf(
  { server_id, delete_share_id, operation }: StorageTask,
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
  // If the export ids cannot be stored, that is why the server fails.
  const own = operation ? ['export ids', folderUnitName(operation.share_id)] : []
  const units = [...own, serverUnitName(server_id), ...routers.map(forwarderUnitName)]
  return units.map((unit) => failures.get(unit)).find(Boolean)
}
