import type { Address } from './address.ts'
import type { Prefix } from './prefix.ts'

const SPELLINGS = [/^[0-9a-f]{2}([:-])(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}$/i, /^(?:[0-9a-f]{4}\.){2}[0-9a-f]{4}$/i]

/** Reads a MAC written with colons, hyphens or Cisco's dots, and answers it in lower case with colons. */
export function parseMac(text: string): string | undefined {
  if (!SPELLINGS.some((spelling) => spelling.test(text))) return undefined
  const digits = text.toLowerCase().replace(/[:.-]/g, '')
  return /^(0+|f+)$/.test(digits) ? undefined : withColons(digits)
}

/** A MAC from the locally administered block that OpenStack uses. */
export function randomMac(random: { below(bound: number): number }): string {
  const tail = random.below(2 ** 24)
  return withColons(`fa163e${tail.toString(16).padStart(6, '0')}`)
}

/** The address that a machine with this MAC gives itself in a /64 (modified EUI-64, RFC 4291). */
export function eui64(block: Prefix, mac: string): Address {
  const digits = mac.replaceAll(':', '')
  const identifier = BigInt(`0x${digits.slice(0, 6)}fffe${digits.slice(6)}`) ^ (1n << 57n)
  return { family: 6, value: block.first | identifier }
}

function withColons(digits: string): string {
  return digits.replace(/(..)(?!$)/g, '$1:')
}
