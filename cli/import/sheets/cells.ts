import { type Address, BITS, formatAddress, parseAddress } from '../../../core/ip/address.ts'
import { parseMac } from '../../../core/ip/mac.ts'
import { formatPrefix, netmask, type Prefix, prefixAround } from '../../../core/ip/prefix.ts'
import { BadRow, quoted } from '../findings.ts'

/** An address, with its subnet if a mask said which. */
export interface Masked {
  readonly address: Address
  readonly block?: Prefix
}

export interface Span extends Masked {
  readonly last: bigint
}

/** People fill a cell with these where a row has no address, mask or MAC. */
export function isPlaceholder(cell: string): boolean {
  return /^(n\/?a|none|null|[-–—]+|\[\])( \([^()\d]*(v[46][^()\d]*)?\))?$/i.test(cell)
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

/** What a cell holds if it is an address as people write them, with or without a mask. It throws nothing. */
export function findMasked(cell: string, mask = ''): Masked | undefined {
  if (cell.length > 100 || !/^[^a-z\d]*(\d+\.\d+\.\d+\.\d|[\da-f]*:[\da-f]*:)/i.test(cell)) return undefined
  try {
    return readMasked(cell, cell.includes('/') ? '' : mask)
  } catch (error) {
    if (error instanceof BadRow) return undefined
    throw error
  }
}

/** Whether an address is the first of a subnet in which no machine can have it. */
export function isNetwork({ address, block }: Masked): boolean {
  return block?.first === address.value && block.length < BITS[block.family] - 1
}

/** The items of a cell that lists several addresses or ranges, also as a script prints them: `['a', 'b']`. */
export function itemsOf(listed: string): string[] {
  const cell = /^\[.*\]$/s.test(listed) ? listed.slice(1, -1).replace(/['"]/g, '') : listed
  const items = cell.split(/[,;&\r\n]|\sand\s|\s\/\s(?!255\.|\d+$)|(?<=\d) (?=[1-9]\d*\.\d+\.\d+\.\d)(?!255\.)/)
  const filled = items.flatMap((item) => item.trim() || [])
  return filled.length > 1 && filled.some((item) => /\d\.\d+\.\d|:|^\.\d/.test(item)) ? filled : [cell]
}

/** An IPv4 address may be given by its last number, as `.1`, beside a whole one or in a subnet of at most 256. */
export function readShort(cell: string, near?: Prefix): Masked {
  const [, last] = /^\.?(\d{1,3})$/.exec(cell) ?? []
  if (last === undefined || Number(last) > 255 || near?.family !== 4 || near.length < 24) return readMasked(cell)
  return { address: { family: 4, value: (near.first & ~0xffn) | BigInt(last) } }
}

export function endsOf(cell: string): string[] {
  return cell.split(/[-–—~]|\sto\s|\.\.+/i).map((end) => end.trim())
}

/** `near` is the row's subnet, if it has one. */
export function readSpan([start, end, extra]: readonly (string | undefined)[], mask = '', near?: Prefix): Span {
  if (!start || !end || extra) throw new BadRow('A range needs one first and one last address.')
  const first = /^\.?\d{1,3}$/.test(start) ? readShort(start, near) : readMasked(start, mask)
  const { address: last } = readShort(end, prefixAround(first.address, 24))
  if (last.family !== first.address.family || last.value < first.address.value) {
    throw new BadRow(`The range cannot run from ${quoted(start)} to ${quoted(end)}. Its end must follow its start.`)
  }
  return { ...first, last: last.value }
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
  if (!block)
    throw new BadRow(`The prefix ${quoted(cell)} has no mask. Write it like 192.0.2.0/24, or give --prefix-length.`)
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
