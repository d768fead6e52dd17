import type { Metadata, Share, ShareNetwork, ShareServer } from './model.ts'
import type { Capabilities } from './specs/model.ts'

// What readers are given: stored resources with what is counted or joined for them, and what the configuration implies.

export type RulesStatus = 'active' | 'syncing' | 'error'

export interface ShareView extends Share {
  readonly accessRulesStatus: RulesStatus
}

export interface ShareNetworkView extends ShareNetwork {
  /** True when it is for all of its servers. */
  readonly updateSupport: boolean
  readonly hasServers: boolean
}

export interface ListedServer extends ShareServer {
  readonly shareNetworkName: string | null
}

export interface ShareServerView extends ListedServer {
  /** Its driver's details, and each of its security services. */
  readonly details: Metadata
}

export interface Pool {
  /** `host@backend#pool`. */
  readonly name: string
  readonly host: string
  readonly backend: string
  readonly pool: string
  readonly capabilities: Capabilities
}

export interface Service {
  readonly id: number
  readonly role: 'scheduler' | 'share'
  /** `host@backend` for a back end. */
  readonly host: string
  readonly zone: string
  readonly enabled: boolean
  readonly up: boolean
  readonly updatedAt: number
}

export interface Zone {
  readonly id: string
  readonly name: string
  /** Zones are not stored, so this is the start of the epoch. */
  readonly createdAt: number
}
