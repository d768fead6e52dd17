import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import type { BerthClient } from '../client/client.ts'
import type { Blueprint } from './blueprint.ts'
import { converge, describePlan, stopOrphans } from './converge.ts'
import { design } from './design/design.ts'
import { type Desired, Feeds } from './desired.ts'
import { type ExportIds, NO_EXPORT_IDS, withExportIds, withoutExportId } from './export-ids.ts'
import type { AgentOptions } from './options.ts'
import { Problems } from './problems.ts'
import { reasonOf } from './reason.ts'
import { hasExistingShares, inspectShareDisk } from './share-disk.ts'
import { shareFolderWarning } from './share-folder.ts'
import { loadDesired, loadExportIds, lockHost, noteShareDirUsed, saveDesired, saveExportIds } from './state.ts'
import { failureOf, type LeasedTask, StorageTasks } from './storage-tasks.ts'

/** Well within the 75 s after which Berth takes a host for dead, unless it is configured otherwise. */
const MAX_HEARTBEAT_INTERVAL_MS = 20_000

/** One host's agent. It reads what Berth wants, makes the host so, and answers Berth's storage tasks. */
export class Agent {
  private readonly client: BerthClient
  private readonly options: AgentOptions
  private readonly log: Logger
  private readonly signal: AbortSignal
  private readonly feeds: Feeds
  private readonly tasks: StorageTasks
  private readonly warnings: Problems
  private desired: Desired = {}
  private orphansStopped = false
  private saved: Desired | undefined
  private exportIds: ExportIds = NO_EXPORT_IDS

  /** `signal` stops it, and leaves all that it made serving. */
  constructor(client: BerthClient, options: AgentOptions, log: Logger, signal: AbortSignal) {
    this.client = client
    this.options = options
    this.log = log
    this.signal = signal
    this.feeds = new Feeds(client, options, signal)
    this.tasks = new StorageTasks(client, options, log)
    this.warnings = new Problems(log)
  }

  /** Heartbeats have a loop of their own, so that a slow pass cannot make the host seem dead. */
  run(): Promise<void> {
    const { host, intervalMs } = this.options
    return this.withHostLock(async () => {
      this.log.info({ host }, 'started')
      // Berth answers no feed for a host that has never reported.
      await this.report()
      await Promise.all([
        this.repeat(() => this.report(), Math.min(intervalMs, MAX_HEARTBEAT_INTERVAL_MS)),
        this.repeat(() => this.pass(), intervalMs),
      ])
    })
  }

  /** One report and one pass. Answers what went wrong. */
  runOnce(): Promise<Map<string, string>> {
    return this.withHostLock(async () => new Map([...(await this.report()), ...(await this.pass())]))
  }

  /** What a pass would do. It changes nothing, on the host or in Berth. */
  async dryRun(): Promise<string[]> {
    await this.load()
    const { desired, failures } = await this.feeds.refresh(this.desired)
    const disk = inspectShareDisk(desired, !failures.has('storage'), this.options)
    const ids = withExportIds(this.exportIds, sharesOf(desired))
    const blueprint = design(disk.servable, ids, this.options, { diskMissing: Boolean(disk.outage) })
    return [
      ...[...failures].map(([feed, reason]) => `# Going by what was last known of ${feed}: ${reason}`),
      ...[...(await this.warningsOf(desired, blueprint)).values()].map((warning) => `# ${warning}`),
      ...[...disk.failures.values()].map((reason) => `# ${reason}`),
      ...(await describePlan(blueprint, this.options)),
    ]
  }

  private async withHostLock<T>(work: () => Promise<T>): Promise<T> {
    const unlock = await lockHost(this.options.host)
    try {
      await this.load()
      // Earlier releases left no such note, and Berth's next answer may no longer name their shares.
      if (hasExistingShares(this.desired)) await noteShareDirUsed(this.options)
      return await work()
    } finally {
      await this.tasks.finished()
      unlock()
    }
  }

  private async load(): Promise<void> {
    this.desired = await loadDesired(this.options)
    this.exportIds = await loadExportIds(this.options.shareDir)
  }

  private async repeat(work: () => Promise<Map<string, string>>, intervalMs: number): Promise<void> {
    const problems = new Problems(this.log)
    while (!this.signal.aborted) {
      const failures = await work().catch((error: unknown) => new Map([['host', reasonOf(error)]]))
      if (!this.signal.aborted) problems.update(failures)
      await sleep(intervalMs, undefined, { signal: this.signal }).catch(() => {})
    }
  }

  private async report(): Promise<Map<string, string>> {
    const { host, bridgeMappings, tunnelIp, dhcp, availabilityZone } = this.options
    const report = {
      bridge_mappings: Object.fromEntries(bridgeMappings),
      tunnel_types: tunnelIp ? ['vxlan'] : [],
      tunnel_ip: tunnelIp,
      dhcp: dhcp !== null,
      availability_zone: availabilityZone,
    }
    const failures = new Map<string, string>()
    await this.client.hosts.report(host, report, { signal: this.signal }).catch(recordIn(failures, 'report'))
    return failures
  }

  /** Tasks are claimed before the feeds are read, so that what is read includes what they ask for. */
  private async pass(): Promise<Map<string, string>> {
    const problems = new Map<string, string>()
    const claimed = (await this.tasks.claim(this.signal).catch(recordIn(problems, 'tasks'))) ?? []
    try {
      const { desired, failures: unread } = await this.feeds.refresh(this.desired)
      if (this.signal.aborted) return problems
      const disk = inspectShareDisk(desired, !unread.has('storage'), this.options)
      const diskMissing = Boolean(disk.outage)
      if (diskMissing) this.exportIds = NO_EXPORT_IDS
      else await this.numberShares(disk.servable).catch(recordIn(problems, 'export ids'))
      await this.adopt(desired).catch(recordIn(problems, 'state'))
      const blueprint = design(disk.servable, this.exportIds, this.options, { diskMissing })
      this.warnings.update(await this.warningsOf(desired, blueprint), 'warn')
      // Orphaned daemons may be all that is serving, until it is known what should run in their place.
      if (blueprint.complete && !this.orphansStopped) await stopOrphans(this.options)
      this.orphansStopped ||= blueprint.complete
      const failures = await converge(blueprint, this.options, this.log)
      // On stale or partial knowledge a task is left to lapse, and Berth hands it out again.
      const storage = blueprint.complete && !unread.has('storage') && desired.storage
      if (storage)
        for (const task of claimed.splice(0))
          await this.answer(task, failureOf(task.payload, storage, failures, disk.outage))
      return new Map([...problems, ...unread, ...disk.failures, ...failures])
    } finally {
      for (const task of claimed) task.release()
    }
  }

  private async warningsOf({ storage }: Desired, { units }: Blueprint): Promise<Map<string, string>> {
    const found = new Map(units.flatMap(({ name, warnings }) => (warnings?.length ? [[name, warnings.join(' ')]] : [])))
    const exposed = storage?.servers.length ? await shareFolderWarning(this.options.shareDir) : undefined
    return exposed ? found.set('share-dir', exposed) : found
  }

  /** An export id is used only once it is stored. A disk that has just been mounted brings its own. */
  private async numberShares(desired: Desired): Promise<void> {
    if (this.exportIds === NO_EXPORT_IDS) this.exportIds = await loadExportIds(this.options.shareDir)
    await this.keepExportIds(withExportIds(this.exportIds, sharesOf(desired)))
    if (this.exportIds.last > 0) await noteShareDirUsed(this.options)
  }

  private async adopt(desired: Desired): Promise<void> {
    this.desired = desired
    if (!isDeepStrictEqual(desired, this.saved)) await saveDesired(this.options, desired)
    this.saved = desired
  }

  private async keepExportIds(ids: ExportIds): Promise<void> {
    if (ids !== this.exportIds) await saveExportIds(this.options.shareDir, ids)
    this.exportIds = ids
  }

  private async answer(task: LeasedTask, obstacle: string | undefined): Promise<void> {
    const gone = !obstacle && task.payload.delete_share_id
    const unsaved = gone && (await this.keepExportIds(withoutExportId(this.exportIds, gone)).catch(reasonOf))
    this.tasks.finish(task, obstacle || unsaved || undefined)
  }
}

function sharesOf({ storage }: Desired): string[] {
  return storage?.servers.flatMap(({ exports }) => exports.map(({ share_id }) => share_id)) ?? []
}

function recordIn(problems: Map<string, string>, subject: string): (error: unknown) => undefined {
  return (error) => void problems.set(subject, reasonOf(error))
}
