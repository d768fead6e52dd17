import type { Findings } from '../findings.ts'
import { filledOf, type Line, passOver, type Sheet } from '../table.ts'
import { findMasked, isNetwork } from './cells.ts'
import { knownHeading, type Meaning, SCOPES } from './headings.ts'

/** What lines outside the table say about the rows below them, such as "10.0.1.0/24 - Printers" or "VRF: red". */
export interface Title {
  readonly where: string
  readonly facts: Facts
}

export type Facts = Partial<Record<Meaning | 'vlan', string>>

const SPACE: readonly Meaning[] = ['vrf', ...SCOPES]
const LABELS: readonly string[] = [...SPACE, 'prefix', 'prefix6', 'mask', 'gateway', 'tenant', 'description', 'held']
const CIDR = /(?<![\w.:])(\d{1,3}(\.\d{1,3}){3}|[\da-f]{0,4}(:[\da-f]{0,4}){2,7}) ?\/ ?\d{1,3}(?![\d.])/gi
const VLAN = /\(vlan: ([^)]*)\)/i
const GATEWAY = /\b(?:gateway|gw)\W{1,3}(\d{1,3}(?:\.\d{1,3}){3})/i
const LONGEST_TITLE = 500

/** Without a colon, "VRF red" could as well be "VRF overview". It counts in a sheet that has several such lines. */
const SPACE_CAPTION = /^(vrf|section|namespace) (\S+)$/i

function labelOf(text: string): keyof Facts | undefined {
  if (/^vlan( ?id)?\W*$/i.test(text)) return 'vlan'
  const field = knownHeading(text)?.field
  return LABELS.find((label): label is Meaning => label === field)
}

/** The subnets that a text names. */
export function prefixesIn(text: string): string[] {
  const found = text.slice(0, LONGEST_TITLE).match(CIDR) ?? []
  return found.filter((each) => {
    const masked = findMasked(each)
    return (
      masked && (isNetwork(masked) || (masked.block?.first === masked.address.value && text.startsWith(`${each} -`)))
    )
  })
}

/** Whether a line starts like "Subnet:", or like "Subnet" with its value in the next cell. */
export function isLabelled({ cells }: Line): boolean {
  const [first = '', ...rest] = cells.filter(Boolean)
  return first.endsWith(':') || (rest.length === 1 && labelOf(first) !== undefined)
}

/** What one line says. `captions` lets it name a VRF or section without a colon. */
export function factsOf({ cells }: Line, captions: boolean): Facts {
  const facts: Facts = {}
  const filled = cells.filter(Boolean)
  for (let n = 0; n < filled.length; n++) {
    const cell = filled[n]?.slice(0, LONGEST_TITLE) ?? ''
    const [, name = cell, own] = /^([^:=]+)[:=](.*)$/s.exec(cell) ?? (captions ? SPACE_CAPTION.exec(cell) : null) ?? []
    const label = labelOf(name)
    const value = label && (own?.trim() || filled[++n] || (own === undefined ? undefined : ''))
    const isPrefix = label === 'prefix' || label === 'prefix6'
    if (!label || value === undefined) Object.assign(facts, factsInText(cell))
    else if (isPrefix && !findMasked(value)) Object.assign(facts, factsInText(value))
    else if (label !== 'gateway' || /\d/.test(value)) facts[isPrefix && value.includes(':') ? 'prefix6' : label] = value
  }
  return facts
}

function factsInText(text: string): Facts {
  const prefixes = prefixesIn(text)
  const [v4, v6] = [prefixes.filter((it) => !it.includes(':')), prefixes.filter((it) => it.includes(':'))]
  if (prefixes.length === 0 || v4.length > 1 || v6.length > 1) return {}
  const rest = prefixes.reduce((left, each) => left.replace(`(${each})`, '').replace(each, ''), text.replace(VLAN, ''))
  const description = rest.replace(/^[\s:,–—-]+|[\s:,–—-]+$/g, '')
  const facts = {
    prefix: v4[0],
    prefix6: v6[0],
    description,
    vlan: VLAN.exec(text)?.[1],
    gateway: GATEWAY.exec(text)?.[1],
  }
  return Object.fromEntries(Object.entries(facts).filter(([, value]) => value))
}

export function namesPrefix({ prefix, prefix6 }: Facts): boolean {
  return Boolean(prefix ?? prefix6)
}

/** An address space holds until another is named. A subnet's facts end with its rows. */
function spaceOf(facts: Facts): Facts {
  return Object.fromEntries(Object.entries(facts).filter(([meaning]) => SPACE.some((each) => each === meaning)))
}

/** Joins title lines into titles. */
export class TitleReader {
  /** The title of the rows that come next. */
  current: Title
  private finished: Title[] = []
  private pending?: { where: string; facts: Facts }
  /** A line with no facts. phpIPAM puts a subnet's description on one, above its prefix. */
  private caption?: Line
  private readonly hasCaptions: boolean
  private readonly sheet: Sheet
  private readonly header: number
  private readonly findings: Findings

  constructor(sheet: Sheet, header: number, findings: Findings) {
    this.sheet = sheet
    this.header = header
    this.findings = findings
    this.hasCaptions = sheet.lines.filter((line) => SPACE_CAPTION.test(filledOf(line).join(' '))).length > 1
    // phpIPAM's export of everything has a sheet for each section, and no title but the subnet's own.
    const isSection = header === 1 && sheet.lines[1]?.cells[1]?.toLowerCase() === 'ip state'
    this.current = { where: sheet.where, facts: isSection && sheet.name ? { section: sheet.name } : {} }
  }

  add(line: Line, n: number): void {
    const facts = factsOf(line, this.hasCaptions)
    if (Object.keys(facts).length === 0) {
      const header = this.sheet.lines[this.header]
      if (header && n < this.header) passOver(line, header, this.findings)
      else this.findings.leaveOut(line.where, 'A caption with no address, and passed over')
      this.caption = n === 0 ? line : undefined
      return
    }
    if (Object.keys(facts).some((meaning) => this.pending?.facts[meaning as keyof Facts] !== undefined)) this.finish()
    const description = namesPrefix(facts) && this.caption && { description: filledOf(this.caption).join(' ') }
    const where = namesPrefix(facts) ? line.where : (this.pending?.where ?? line.where)
    this.pending = { where, facts: { ...description, ...this.pending?.facts, ...facts } }
    this.caption = undefined
  }

  /** The titles since the last header or row. */
  take(): Title[] {
    this.caption = undefined
    this.finish()
    return this.finished.splice(0)
  }

  private finish(): void {
    if (!this.pending) return
    this.current = { where: this.pending.where, facts: { ...spaceOf(this.current.facts), ...this.pending.facts } }
    this.finished.push(this.current)
    this.pending = undefined
  }
}
