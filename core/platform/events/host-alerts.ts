import type { Resource } from '../store/resource.ts'

/** The kinds of item that are written when a host's health changes, and that the stream makes the events from. */
export const HOST_ALERTS = ['host_silent', 'host_returned', 'host_failing', 'host_recovered'] as const

export type HostAlertKind = (typeof HOST_ALERTS)[number]

/** Its id and revision are the host's. */
export interface HostAlert extends Resource {
  readonly name: string
  readonly reportedAt: number
  readonly problems: readonly { readonly unit: string; readonly reason: string; readonly beganAt: number }[]
}
