import type { Resource } from '../../platform/store/resource.ts'
import type { ShareWork } from '../model.ts'

export type MessageAction =
  | 'allocate_host'
  | 'create'
  | 'delete'
  | 'update_access'
  | 'add_subnet'
  | 'update_security_service'
  | ShareWork['action']

export type MessageCause =
  | 'unknown'
  | 'no_valid_host'
  | 'unexpected_network'
  | 'no_share_server'
  | 'no_zone'
  | 'no_capabilities'
  | 'no_capacity'
  | 'driver_failed'
  | 'driver_refused'

/** Tells a project why work that went on after its request failed. */
export interface UserMessage extends Resource {
  readonly projectId: string
  readonly resourceType: 'share' | 'snapshot' | 'share_network' | 'access_rule'
  readonly resourceId: string
  readonly action: MessageAction
  readonly cause: MessageCause
  readonly text: string
  /** The request that began the work. */
  readonly requestId: string
  readonly expiresAt: number
}
