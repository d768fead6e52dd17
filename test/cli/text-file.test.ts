import { expect, test } from 'vitest'
import { readTextFile } from '../../cli/text-file.ts'
import { saved } from './import/fixtures.ts'

const read = (bytes: Buffer) => readTextFile(saved({ 'berth.conf': bytes })[0] ?? '')

test.each(['utf8', 'utf16le'] as const)('a replacement character that was saved in %s is text', (encoding) => {
  expect(read(Buffer.from('\ufeffname = \ufffd', encoding))).toBe('name = \ufffd')
})

test('bytes that are not UTF-8 are refused rather than garbled', () => {
  expect(() => read(Buffer.from('name = Café', 'latin1'))).toThrow('it is not UTF-8')
})
