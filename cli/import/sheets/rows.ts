import type { Address } from '../../../core/ip/address.ts'
import type { Prefix } from '../../../core/ip/prefix.ts'
import type { Masked, Span } from './cells.ts'

// What the rows of a sheet say, whatever its layout. They have no ids yet, and know nothing of each other.

/** An address space. A part is empty for the global one, and missing if the table has no column for it. */
export interface Space {
  readonly vrf: string
  readonly section?: string
  readonly namespace?: string
  readonly rd?: string
}

interface Located {
  readonly where: string
  readonly space: Space
  /** The first is the default gateway. */
  readonly gateways: readonly Address[]
}

export interface Details {
  readonly name: string
  readonly description: string
  readonly tenant: string
  readonly tags: readonly string[]
}

export interface PrefixRow extends Located, Details {
  readonly kind: 'prefix'
  readonly block: Prefix
  readonly container: boolean
  /** Why its addresses are not Berth's to hand out. */
  readonly heldBack?: string
  /** It comes from a title, and gives way to a row for the same prefix. */
  readonly isTitle?: boolean
}

export interface RangeRow extends Located, Span {
  readonly kind: 'range'
  readonly heldBack?: string
}

export interface AddressRow extends Located, Details, Masked {
  readonly kind: 'address'
  readonly mac?: string
  readonly device: string
  /** Its role says that several machines answer at it, so it may be listed for each. */
  readonly shared: boolean
  /** Nobody holds it, so it only tells of its subnet. */
  readonly free: boolean
}

export type Row = PrefixRow | RangeRow | AddressRow
