import { BITS, type Family } from '../../../core/ip/address.ts'
import { parseMac } from '../../../core/ip/mac.ts'
import { endsOf, findMasked, isNetwork, itemsOf } from './cells.ts'

/** What most cells of a column hold. */
export type Content =
  | { readonly kind: 'addresses' | 'prefixes'; readonly family: Family }
  | { readonly kind: 'masks' | 'MACs' | 'ranges' | 'text' }

/** A cell that is filled, with the mask that its row gives. */
export interface Sample {
  readonly cell: string
  readonly mask?: string
}

export function isMask(cell: string): boolean {
  return /^(\/\d{1,3}|255(\.\d{1,3}){3})$/.test(cell)
}

export function isRange(cell: string): boolean {
  const [start = '', end, extra] = endsOf(cell)
  return end !== undefined && extra === undefined && (findMasked(start) !== undefined || /^\.\d{1,3}$/.test(start))
}

export function contentOf(samples: readonly Sample[]): Content {
  const cells = samples.map(({ cell }) => itemsOf(cell)[0] ?? cell)
  const isMost = (count: number): boolean => count > cells.length / 2
  if (isMost(cells.filter(isMask).length)) return { kind: 'masks' }
  if (isMost(cells.filter(isRange).length)) return { kind: 'ranges' }
  if (cells.length > 0 && cells.every((cell) => parseMac(cell))) return { kind: 'MACs' }
  // 0.0.0.255 is a wildcard mask.
  const found = cells.flatMap((cell, n) => (cell.startsWith('0.') ? [] : (findMasked(cell, samples[n]?.mask) ?? [])))
  if (found.length === 0 || found.length < cells.length / 2) return { kind: 'text' }
  const family = found.filter(({ address }) => address.family === 6).length > found.length / 2 ? 6 : 4
  // A /31 or /32 could be either, so it counts for neither.
  const hosts = found.filter((it) => !isNetwork(it) && (it.block?.length ?? 0) < BITS[it.address.family] - 1)
  return { kind: found.filter(isNetwork).length > hosts.length ? 'prefixes' : 'addresses', family }
}
