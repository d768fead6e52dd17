import type { HostAddress, Route } from './blueprint.ts'

export interface SeenLink {
  readonly kind?: string
  /** The agent made it. */
  readonly own: boolean
  readonly alias?: string
  readonly mac: string
  readonly mtu: number
  readonly up: boolean
  readonly master?: string
  /** With prefix lengths, and without those that the kernel gives every link. */
  readonly addresses: readonly string[]
  readonly floodTo: readonly string[]
}

export interface SeenNamespace {
  readonly links: ReadonlyMap<string, SeenLink>
  readonly routes: readonly Route[]
}

export interface SeenTable {
  readonly family: string
  readonly name: string
  /** By chain, the comment of each rule. */
  readonly chains: ReadonlyMap<string, readonly string[]>
  /** By set, its elements. */
  readonly sets: ReadonlyMap<string, ReadonlySet<string>>
}

/** Names one process for good: a pid alone is given out again. */
export interface ProcessId {
  readonly pid: number
  readonly boot: string
  readonly startedAt: string
}

/** What is stored of a daemon. The digests are of what it has taken, and are missing until it has said so. */
export interface DaemonRecord extends ProcessId {
  readonly started?: string
  readonly loaded?: string
}

export interface SeenDaemon extends DaemonRecord {
  readonly alive: boolean
  readonly logBytes: number
}

/** What there is on the host. Of namespaces, tables and daemons it has only the agent's own. */
export interface Observed {
  readonly links: ReadonlyMap<string, SeenLink>
  readonly sysctls: ReadonlyMap<string, string>
  /** By unit. `dead` is a name with no namespace behind it, and an error one that could not be read. */
  readonly namespaces: ReadonlyMap<string, SeenNamespace | 'dead' | Error>
  readonly tables: readonly SeenTable[] | Error
  /** By unit, then by name. */
  readonly daemons: ReadonlyMap<string, ReadonlyMap<string, SeenDaemon>>
  readonly folders: ReadonlySet<string>
  /** By path, the files that daemons' upkeep reads. */
  readonly files?: ReadonlyMap<string, string>
  /** The addresses that the agent has put on the host's links, which may be the operator's, and for which unit. */
  readonly placed: readonly PlacedAddress[]
}

export interface PlacedAddress extends HostAddress {
  readonly unit: string
}
