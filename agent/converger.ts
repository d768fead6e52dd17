import pLimit from 'p-limit'
import type { Logger } from 'pino'
import type { Blueprint } from './blueprint.ts'
import { converge } from './converge.ts'
import { needsTracking } from './design/ports/ports.ts'
import type { TrackingMode } from './design/ports/tracking.ts'
import type { Desired } from './desired.ts'
import type { Observed } from './observed.ts'
import { type AgentOptions, marksOf } from './options.ts'
import { observe } from './system/observe.ts'
import { TableReader } from './system/tables.ts'
import { findTrackingMode } from './system/tracking.ts'

export interface Outcome {
  /** From before the steps. */
  readonly observed: Observed
  readonly failures: Map<string, string>
}

/** What the passes of one agent share: their turns, and what they know of the kernel. */
export class Converger {
  /** A pass must also design within its turn, or it would undo what a later blueprint has made. */
  readonly inTurn = pLimit(1)
  private readonly options: AgentOptions
  private readonly log: Logger
  private readonly tables: TableReader
  private tracking: TrackingMode | undefined

  constructor(options: AgentOptions, log: Logger) {
    this.options = options
    this.log = log
    this.tables = new TableReader(marksOf(options.host))
  }

  /** How the kernel tracks connections. It is asked only for a stateful group, since asking loads modules. */
  async trackingFor(desired: Desired): Promise<TrackingMode | undefined> {
    this.tracking = needsTracking(desired) ? await findTrackingMode(this.tracking) : undefined
    return this.tracking
  }

  async apply(blueprint: Blueprint): Promise<Outcome> {
    const observed = await observe(blueprint, this.options, this.tables)
    const failures = await converge(blueprint, this.options, this.log, observed)
    this.tables.remember(blueprint.units.filter(({ name }) => !failures.has(name)))
    return { observed, failures }
  }
}
