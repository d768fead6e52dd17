import { expect, test } from 'vitest'
import { parseIni } from '../../../../core/platform/config/ini.ts'

const PLAIN = 'top = 1\n[one]\nlist = a,b\nurl = http://[::1]:80/#x\n'
const READ = { DEFAULT: { top: '1' }, one: { list: 'a,b', url: 'http://[::1]:80/#x' } }

test.each([
  ['as it is', PLAIN],
  ['with CRLF', PLAIN.replaceAll('\n', '\r\n')],
  ['with CR', PLAIN.replaceAll('\n', '\r')],
  ['with a byte-order mark', `\ufeff${PLAIN}`],
  ['without a last newline', PLAIN.trim()],
  ['with colons', PLAIN.replaceAll(' = ', ': ')],
  ['without spaces', PLAIN.replaceAll(' = ', '=')],
  ['indented, with tabs and no-break spaces', PLAIN.replaceAll('\n', ' \n\t').replaceAll(' = ', '\u00a0=\t')],
  ['with comments', `# one\n; two\n\n${PLAIN.replaceAll('\n', '  # why\n')}...\n`],
  ['with quotes', PLAIN.replace(/= (.*)/g, '= "$1" ; why')],
  ['with capitals and a spaced heading', `[default]\n${PLAIN.replace('top', 'TOP').replace('[one]', '[ one ]')}`],
  ['with a list over several lines', PLAIN.replace('a,b', '\n  a,\n  # none\n  b')],
  ['with a section in two parts', PLAIN.replace('url', '[DEFAULT]\n[one]\nurl')],
])('reads a file %s', (_, text) => {
  expect(parseIni(text)).toMatchObject({ sections: READ, faults: [] })
})

test('quotes keep what would be a comment', () => {
  expect(parseIni(`a = " x # y "\nb = it's\nc = #1`).sections.DEFAULT).toEqual({ a: ' x # y ', b: "it's", c: '' })
})

test('any name is only a name', () => {
  expect(JSON.stringify(parseIni('[__proto__]\n__proto__ = 1').sections)).toBe('{"__proto__":{"__proto__":"1"}}')
})

test.each([
  ['[one]\nhunter2', 'line 2: [one]: is neither'],
  ['[one\na = 1', 'line 1: [DEFAULT]: is neither'],
  ['[]', 'line 1'],
  ['= hunter2', 'line 1'],
  ['[one]\na = hunter2\n\nA = hunter2', 'line 4: [one] A: is already set on line 2'],
  ['a\0 = hunter2', 'not UTF-8'],
])('refuses %j by its line, without repeating a value', (text, cause) => {
  const { faults } = parseIni(text)
  expect(faults).toEqual([expect.stringContaining(cause)])
  expect(faults[0]).not.toContain('hunter2')
})
