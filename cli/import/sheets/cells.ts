import { type Address, BITS, formatAddress, parseAddress } from '../../../core/ip/address.ts'
import { parseMac } from '../../../core/ip/mac.ts'
import { formatPrefix, netmask, type Prefix, prefixAround } from '../../../core/ip/prefix.ts'
import { BadRow, quoted } from '../findings.ts'

/** An address, with its subnet if a mask said which. */
export interface Masked {
  readonly address: Address
  readonly block?: Prefix
}

export function readFlag(cell: string): boolean | undefined {
  if (/^(true|t|yes|y|on|x|1|✓|✔)$/i.test(cell)) return true
  return /^(false|f|no|n|off|0|✗|✘|)$/i.test(cell) ? false : undefined
}

/** Without the marks by which people keep a spreadsheet from reformatting a cell. */
function bare(cell: string): string {
  return cell.replace(/^="(.*)"$|^'([^']*)'?$/, '$1$2')
}

/** Dotted, IPv6, or the one decimal number that phpIPAM's database holds. */
function findAddress(cell: string): Address | undefined {
  const text = bare(cell)
  if (!/^[1-9]\d{7,38}$/.test(text)) return parseAddress(text)
  const value = BigInt(text)
  if (value >= 1n << 24n && value < 1n << 32n) return { family: 4, value }
  return value >= 1n << 112n && value < 1n << 128n ? { family: 6, value } : undefined
}

export function readAddress(cell: string): Address {
  const address = findAddress(cell)
  if (address) return address
  const advice = /^[\d.,]+e\+?\d+$/i.test(cell)
    ? 'A spreadsheet has rounded it: export it again, with the column as text.'
    : /(^|\.)0\d/.test(cell) && !cell.includes(':')
      ? 'Programs disagree about leading zeros: remove them.'
      : 'Write it like 192.0.2.10 or 2001:db8::10.'
  throw new BadRow(`${quoted(cell)} is not an IP address. ${advice}`)
}

/** `mask` is another cell's, for an address that has none of its own. */
export function readMasked(cell: string, mask = ''): Masked {
  const [, text = '', own] = /^(.*?)(?:\s*[/\s]\s*([\d.]+))?$/s.exec(bare(cell)) ?? []
  const address = findAddress(text) ?? readAddress(cell)
  const [length, other] = [own, mask].flatMap((each) => (each ? readLength(each, address) : []))
  if (other !== undefined && other !== length)
    throw new BadRow(`${quoted(cell)} and the mask ${quoted(mask)} disagree.`)
  return { address, block: length === undefined ? undefined : prefixAround(address, length) }
}

export function readPrefix(cell: string, mask: string): Prefix {
  const { address, block } = readMasked(cell, mask)
  if (!block) throw new BadRow(`The prefix ${quoted(cell)} has no mask. Write it like 192.0.2.0/24.`)
  if (block.first === address.value) return block
  throw new BadRow(`${formatAddress(address)}/${block.length} is an address. The prefix is ${formatPrefix(block)}.`)
}

function readLength(cell: string, { family }: Address): number {
  const text = bare(cell).replace(/^\//, '')
  if (/^\d{1,3}([.,]0+)?$/.test(text) && Number.parseInt(text, 10) <= BITS[family]) return Number.parseInt(text, 10)
  const dotted = parseAddress(text)
  for (let length = 0; dotted?.family === family && length <= BITS[family]; length++) {
    if (netmask(prefixAround(dotted, length)).value === dotted.value) return length
  }
  throw new BadRow(`${quoted(cell)} is not an IPv${family} mask. Write a length up to ${BITS[family]}, or a netmask.`)
}

export function readMac(cell: string): string {
  const text = bare(cell)
  const mac = parseMac(/^[0-9a-f]{12}$/i.test(text) ? text.replace(/(..)(?!$)/g, '$1:') : text)
  if (mac) return mac
  throw new BadRow(
    `${quoted(cell)} is not a machine's MAC address. Write it like 00:00:5e:00:53:01, or empty the cell.`,
  )
}
