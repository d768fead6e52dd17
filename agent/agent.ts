import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import type { BerthClient } from '../client/client.ts'
import type { Blueprint } from './blueprint.ts'
import { describePlan, stopOrphans } from './converge.ts'
import { Converger, type Outcome } from './converger.ts'
import { design } from './design/design.ts'
import { type Desired, desiredOf } from './desired.ts'
import { NO_EXPORT_IDS, withExportIds } from './export-ids.ts'
import type { AgentOptions } from './options.ts'
import { Poller } from './poller.ts'
import { PortReports } from './port-reports.ts'
import { Probes } from './probes.ts'
import { Problems } from './problems.ts'
import { reasonOf } from './reason.ts'
import { hasExistingShares, type ShareDisk } from './share-disk.ts'
import { ShareStorage, sharesOf } from './share-storage.ts'
import { loadDesired, lockHost, noteShareDirUsed, saveDesired } from './state.ts'
import { StorageTasks, type Verdict, type Waiting } from './storage-tasks.ts'
import { TapWatcher } from './tap-watcher.ts'
import { Timer } from './timer.ts'

interface Applied extends Outcome {
  readonly desired: Desired
  /** Whether the storage in it is as Berth has it now. */
  readonly current: boolean
  readonly disk: ShareDisk
  readonly blueprint: Blueprint
}

/** One host's agent. It reads what Berth wants, makes the host so, and answers Berth's storage tasks. */
export class Agent {
  private readonly client: BerthClient
  private readonly options: AgentOptions
  private readonly log: Logger
  private readonly signal: AbortSignal
  private readonly passTimer: Timer
  private readonly probes = new Probes()
  private readonly converger: Converger
  private readonly portReports: PortReports
  private readonly shares: ShareStorage
  private readonly tasks: StorageTasks
  private readonly warnings: Problems
  private desired: Desired = {}
  private orphansStopped = false
  private saved: Desired | undefined

  /** `signal` stops it, and leaves all that it made serving. */
  constructor(client: BerthClient, options: AgentOptions, log: Logger, signal: AbortSignal) {
    this.client = client
    this.options = options
    this.log = log
    this.signal = signal
    this.passTimer = new Timer(signal)
    this.converger = new Converger(options, log)
    this.portReports = new PortReports(client, options.host, signal)
    this.shares = new ShareStorage(options)
    this.tasks = new StorageTasks(client, options.host, this.shares, log, () => this.passTimer.wake())
    this.warnings = new Problems(log)
  }

  /** Requests have a loop of their own, so that a slow pass cannot make the host seem dead. */
  run(): Promise<void> {
    const poller = new Poller(this.client, this.options, this.signal, true)
    return this.withHostLock(async () => {
      this.log.info({ host: this.options.host }, 'started')
      await poller.sync({ heartbeat: true })
      const taps = this.options.plugPorts ? new TapWatcher(poller, this.options, this.signal) : undefined
      await Promise.all([
        this.keepPolling(poller),
        this.keepConverging(poller, taps),
        taps?.run(() => this.plugTaps(poller)),
      ])
    })
  }

  /** One pass, or as many as its tasks need, between a report and another that says how it went. Answers what went wrong. */
  runOnce(): Promise<Map<string, string>> {
    const poller = new Poller(this.client, this.options, this.signal, false)
    return this.withHostLock(async () => {
      await poller.sync({ heartbeat: true })
      const { failure } = poller
      let last = await this.pass(poller)
      while (this.tasks.busy) last = await this.passTimer.pause(this.options.intervalMs).then(() => this.pass(poller))
      const { failures, findings } = last
      await this.portReports.send()
      if (this.portReports.failure) failures.set('port reports', this.portReports.failure)
      poller.setProblems(new Map([...findings, ...failures]))
      if (failure) return new Map([['report', failure], ...failures])
      await poller.sync({ heartbeat: true })
      return failures
    })
  }

  /** What a pass would do. It changes nothing on the host, and does not report. */
  async dryRun(): Promise<string[]> {
    await this.load()
    const poller = new Poller(this.client, this.options, this.signal, false)
    await poller.sync({ heartbeat: false })
    const desired = desiredOf(poller.follower, this.desired, this.options)
    const failures = poller.failure ? [['this host', poller.failure]] : poller.follower.failures()
    const disk = await this.shares.inspect(desired, this.storageIsCurrent(poller, desired))
    const ids = withExportIds(this.shares.exportIds, sharesOf(desired))
    const tracking = await this.converger.trackingFor(desired)
    const blueprint = design(disk.servable, ids, this.options, { diskMissing: Boolean(disk.outage), tracking })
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
      await this.tasks.stop()
      unlock()
    }
  }

  private async load(): Promise<void> {
    this.desired = await loadDesired(this.options)
    await this.shares.load()
  }

  private async keepPolling(poller: Poller): Promise<void> {
    const problems = new Problems(this.log)
    for (let seen = poller.follower.version; !this.signal.aborted; ) {
      problems.update(new Map(poller.failure ? [['report', poller.failure]] : []))
      await poller.pause()
      if (!this.signal.aborted) await poller.sync({ heartbeat: true })
      if (poller.hasTasks || seen !== poller.follower.version) this.passTimer.wake()
      seen = poller.follower.version
    }
  }

  private async keepConverging(poller: Poller, taps: TapWatcher | undefined): Promise<void> {
    const problems = new Problems(this.log)
    while (!this.signal.aborted) {
      const current = await this.pass(poller).then(
        ({ failures, findings }) => new Map([...findings, ...failures]),
        (error: unknown) => new Map([['host', reasonOf(error)]]),
      )
      if (this.signal.aborted) return
      if (taps?.failure) current.set('link monitor', taps.failure)
      if (this.portReports.failure) current.set('port reports', this.portReports.failure)
      problems.update(current)
      poller.setProblems(current)
      await this.passTimer.pause(this.options.intervalMs)
    }
  }

  /** It asks Berth only for tasks, and for what they need. `findings` are those of the probes. */
  private async pass(poller: Poller): Promise<Record<'failures' | 'findings', Map<string, string>>> {
    const problems = new Map<string, string>()
    const claiming = poller.hasTasks ? this.tasks.claim(this.signal).catch(recordIn(problems, 'tasks')) : undefined
    poller.hasTasks = false
    await claiming
    const waiting = this.tasks.takeWaiting()
    let verdict: Verdict | undefined
    try {
      await this.rereadStorage(poller, waiting)
      if (this.signal.aborted) return { failures: problems, findings: new Map() }
      const { desired, current, disk, blueprint, observed, ...applied } = await this.converger.inTurn(() =>
        this.applyAll(poller, problems),
      )
      const { outage } = disk
      const storage = blueprint.complete && current ? desired.storage : undefined
      if (storage && !outage) await this.tendDisk(poller, desired).catch(recordIn(problems, 'volumes'))
      const failures = new Map([...problems, ...poller.follower.failures(), ...disk.failures, ...applied.failures])
      verdict = storage && { storage, failures, outage }
      return { failures, findings: await this.probes.run(blueprint, observed, this.options) }
    } finally {
      for (const { resume } of waiting) resume(verdict)
    }
  }

  private async tendDisk(poller: Poller, desired: Desired): Promise<void> {
    if (poller.servesShares()) poller.setDisk(await this.shares.report())
    await this.shares.unmountOthers(desired)
  }

  private async applyAll(poller: Poller, problems: Map<string, string>): Promise<Applied> {
    const desired = desiredOf(poller.follower, this.desired, this.options)
    const current = this.storageIsCurrent(poller, desired)
    const disk = await this.shares.prepare(desired, current)
    const diskMissing = Boolean(disk.outage)
    if (!diskMissing) await this.shares.number(disk.servable).catch(recordIn(problems, 'export ids'))
    await this.adopt(desired).catch(recordIn(problems, 'state'))
    const tracking = await this.converger.trackingFor(desired)
    const blueprint = design(disk.servable, this.shares.exportIds, this.options, { diskMissing, tracking })
    this.warnings.update(await this.warningsOf(desired, blueprint), 'warn')
    // Orphaned daemons may be all that is serving, until it is known what should run in their place.
    if (blueprint.complete && !this.orphansStopped) await stopOrphans(this.options)
    this.orphansStopped ||= blueprint.complete
    return { desired, current, disk, blueprint, ...(await this.apply(poller, blueprint)) }
  }

  /** A pass for the taps alone. It looks at no namespace and removes nothing, so it is short on any host. */
  private async plugTaps(poller: Poller): Promise<void> {
    const pass = async (): Promise<boolean> => {
      const { plumbing, ports, security, peers } = desiredOf(poller.follower, this.desired, this.options)
      const desired = { plumbing, ports, security, peers }
      await this.adopt({ ...this.desired, ...desired }).catch(() => {})
      const tracking = await this.converger.trackingFor(desired)
      const { failures } = await this.apply(poller, design(desired, NO_EXPORT_IDS, this.options, { tracking }))
      return failures.size === 0
    }
    // It is the full pass that logs and reports what fails.
    if (!(await this.converger.inTurn(pass).catch(() => false))) this.passTimer.wake()
  }

  /** No pass waits for its reports, since Berth may be slow or away. */
  private async apply(poller: Poller, blueprint: Blueprint): Promise<Outcome> {
    const outcome = await this.converger.apply(blueprint)
    if (blueprint.closed) this.portReports.note(this.desired.ports ?? [], outcome.observed.links, outcome.failures)
    if (!poller.failure) void this.portReports.send()
    return outcome
  }

  /**
   * Word of a change comes by way of Berth's stream, a moment late. A task must be judged by what was read after it was
   * claimed, and a folder made only for a share that is still new.
   */
  private async rereadStorage(poller: Poller, claimed: readonly Waiting[]): Promise<void> {
    const { follower } = poller
    const root = `storage/${this.options.host}`
    if (claimed.length > 0) follower.reread(root)
    for (const { payload } of claimed) follower.reread(`exports/${payload.server_id}`)
    let unsure = claimed.length > 0
    for (const { id } of follower.values('storage', this.options.host)?.flatMap(({ servers }) => servers) ?? []) {
      const fresh = follower.values('exports', id)?.flatMap(({ is_new, share_id }) => (is_new ? share_id : [])) ?? []
      follower.reread(`exports/${id}`, fresh)
      unsure ||= fresh.length > 0
    }
    if (unsure && (claimed.length > 0 || !poller.failure)) await poller.sync({ heartbeat: false })
  }

  private storageIsCurrent({ follower, failure }: Poller, { storage }: Desired): boolean {
    const topics = [`storage/${this.options.host}`, ...(storage?.servers.map(({ id }) => `exports/${id}`) ?? [])]
    return !failure && follower.complete(topics[0] ?? '') && topics.every((name) => follower.isCurrent(name))
  }

  private async warningsOf(desired: Desired, { units }: Blueprint): Promise<Map<string, string>> {
    const found = new Map(units.flatMap(({ name, warnings }) => (warnings?.length ? [[name, warnings.join(' ')]] : [])))
    const exposed = await this.shares.warning(desired)
    return exposed ? found.set('share-dir', exposed) : found
  }

  private async adopt(desired: Desired): Promise<void> {
    this.desired = desired
    if (!isDeepStrictEqual(desired, this.saved)) await saveDesired(this.options, desired)
    this.saved = desired
  }
}

function recordIn(problems: Map<string, string>, subject: string): (error: unknown) => undefined {
  return (error) => void problems.set(subject, reasonOf(error))
}
