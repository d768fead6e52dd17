import type { Sections } from './settings.ts'

/** A configuration file, read. */
export interface Ini {
  readonly sections: Sections
  /** Lines that could not be read. None repeats a value, which may be a secret. */
  readonly faults: readonly string[]
  /** Where a key stands, or else its section. */
  lineOf(section: string, key?: string): number | undefined
}

interface Entry {
  readonly line: number
  value: string
}

interface Section {
  readonly line: number
  readonly entries: Map<string, Entry>
}

/** `...` is how examples mark what they leave out. */
const IGNORED = /^([#;].*|\.\.\.|)$/s
const HEADING = /^\[([^[\]]*)\]\s*([#;].*)?$/s
const PAIR = /^([^\s=:[]+)\s*[=:](.*)$/s
const QUOTED = /^\s*(["'])(.*?)\1\s*(?:[#;].*)?$/s

/**
 * Reads INI text. Keys above the first heading belong to [DEFAULT], and the case of keys does not matter. A comment may
 * follow a value after a space, unless the value is quoted. A value that ends in a comma goes on in an indented line.
 */
export function parseIni(text: string): Ini {
  const found = new Map<string, Section>()
  const faults: string[] = []
  let name = 'DEFAULT'
  let last: Entry | undefined
  const section = (line: number): Section => {
    const current = found.get(name) ?? { line, entries: new Map<string, Entry>() }
    found.set(name, current)
    return current
  }

  for (const [index, raw] of text.split(/\r*\n|\r/).entries()) {
    const line = index + 1
    // This also takes off a byte-order mark.
    const content = raw.trim()
    if (IGNORED.test(content)) continue
    const heading = HEADING.exec(content)?.[1]?.trim()
    const [, key, value = ''] = PAIR.exec(content) ?? []
    if (/[\0\ufffd]/.test(content)) {
      faults.push(`line ${line}: is not UTF-8 text. Save the file as UTF-8.`)
      break
    }
    if (heading) {
      name = heading.toUpperCase() === 'DEFAULT' ? 'DEFAULT' : heading
      section(line)
      last = undefined
    } else if (last && /^\s/.test(raw) && /(^|,)$/.test(last.value) && !content.includes('=')) {
      last.value += valueIn(content)
    } else if (key) {
      const { entries } = section(line)
      const first = entries.get(key.toLowerCase())
      if (first) faults.push(`line ${line}: [${name}] ${key}: is already set on line ${first.line}. Keep one of them.`)
      last = { line, value: valueIn(value) }
      entries.set(key.toLowerCase(), first ?? last)
    } else {
      faults.push(`line ${line}: [${name}]: is neither "[section]", "key = value" nor a comment.`)
    }
  }

  const valuesOf = ({ entries }: Section): Record<string, string> =>
    Object.fromEntries([...entries].map(([key, { value }]) => [key, value]))
  return {
    sections: Object.fromEntries([...found].map(([heading, held]) => [heading, valuesOf(held)])),
    faults,
    lineOf: (heading, key = '') => (found.get(heading)?.entries.get(key) ?? found.get(heading))?.line,
  }
}

function valueIn(text: string): string {
  return QUOTED.exec(text)?.[2] ?? text.replace(/\s[#;].*$/s, '').trim()
}
