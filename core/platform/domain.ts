import type { Scan } from './check/scan.ts'
import type { Sections, Settings } from './config/settings.ts'
import type { Actor, Context, Runtime } from './context.ts'
import type { Registration } from './hooks.ts'
import type { Collection } from './store/collection.ts'
import type { Resource } from './store/resource.ts'
import type { Migration } from './tasks/migrations.ts'
import type { TaskType } from './tasks/task.ts'

/** One change of one resource. `before` is missing for a create and `after` for a delete. */
export interface Change<T extends Resource = Resource> {
  /** The same however often the change is delivered. */
  readonly id: string
  readonly kind: string
  readonly before?: T
  readonly after?: T
  readonly actor: Actor
  readonly at: number
}

/** Work that follows a change. Changes come at least once, and those of different resources in any order. */
export interface Reaction {
  /** Stored with dead letters, so never renamed. */
  readonly name: string
  readonly kinds: readonly string[]
  react(ctx: Context, change: Change): Promise<void>
}

/** Periodic work. The sweeper runs it about once a minute, and two runs may overlap. */
export interface Sweep {
  readonly name: string
  run(ctx: Context): Promise<void>
}

/** The part of a collection that does not depend on its resource type. */
export type AnyCollection = Pick<
  Collection<Resource, string>,
  'kind' | 'internal' | 'key' | 'get' | 'all' | 'indexKeys' | 'indexFamilies'
>

/** What one part of Berth registers with the platform. */
export interface Domain {
  readonly collections?: readonly AnyCollection[]
  readonly tasks?: readonly TaskType[]
  readonly migrations?: readonly Migration[]
  readonly settings?: readonly Settings<unknown>[]
  readonly reactions?: readonly Reaction[]
  readonly sweeps?: readonly Sweep[]
  /** The rules of `berth check`, by what they are about. */
  readonly checks?: Readonly<Record<string, (scan: Scan, berth: Pick<Runtime, 'domains'>) => void>>
  /** The families of rows that follow from its resources, besides indexes. A repair may write only these. */
  readonly derived?: readonly string[]
  readonly hooks?: readonly Registration[]
  /** Faults of a configuration that its sections' schemas cannot see, each naming section, key and cause. */
  checkConfig?(ctx: Context, next: Sections, current: Sections): Promise<string[]>
  /** Whether the domain owns a section with an operator-chosen name. */
  ownsSection?(sections: Sections, name: string): boolean
  /** Acts on a new configuration at once. It may fail, so one of the domain's sweeps must do the same. */
  configApplied?(ctx: Context): Promise<void>
}
