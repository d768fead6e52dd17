import { refusal } from '../../core/platform/errors.ts'

const QUOTED = String.raw`u?'(?:[^'\\]|\\.)*'|u?"(?:[^"\\]|\\.)*"`
const PAIR = new RegExp(String.raw`\s*(${QUOTED})\s*:\s*(${QUOTED}|[\w.-]+)\s*(?:,|$)`, 'gy')
const ESCAPE = /\\(x[\da-f]{2}|u[\da-fA-F]{4}|U00(?:0[\da-f]|10)[\da-f]{4}|.)/g
const CONTROLS: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' }

/** Reads a flat dictionary as Python prints it, which is how clients put one in a query. JSON is read too. */
export function parseDictionary(text: string): Record<string, string> {
  const inside = /^\{(.*)\}$/s.exec(text.trim())?.[1]?.trim()
  const pairs = [...(inside ?? '').matchAll(PAIR)]
  if (pairs.map(([whole]) => whole).join('') !== inside) {
    throw refusal('invalid', `${JSON.stringify(text)} is not a dictionary. Write it as {'key': 'value'}.`)
  }
  return Object.fromEntries(pairs.map(([, key = '', value = '']) => [unquote(key), unquote(value)]))
}

function unquote(literal: string): string {
  if (!/['"]$/.test(literal)) return literal
  return literal
    .replace(/^u/, '')
    .slice(1, -1)
    .replace(ESCAPE, (_, code: string) =>
      code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (CONTROLS[code] ?? code),
    )
}
