import type { Resource } from '../store/resource.ts'

/** The kind of the item that is written when a subnet crosses a threshold, and that the stream makes the event from. */
export const CROSSING = 'subnet_crossing'

/** Its id is the subnet's, and its revision counts the subnet's crossings. */
export interface Crossing extends Resource {
  readonly projectId: string
  readonly networkId: string
  readonly name: string
  readonly cidr: string
  readonly threshold: number
  readonly direction: 'up' | 'down'
  /** Addresses of the pools, in decimal: an IPv6 pool outgrows a number. */
  readonly used: string
  readonly total: string
}
