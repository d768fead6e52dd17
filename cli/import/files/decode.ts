import { isUtf8 } from 'node:buffer'
import { readFileSync } from 'node:fs'
import { decode } from '../../text-file.ts'
import { BadRow } from '../findings.ts'

const CAUSES: Record<string, string> = {
  ENOENT: 'There is no such file.',
  EACCES: 'This user may not read it.',
  EISDIR: 'It is a folder. Name the files in it.',
}

/** The bytes of a file, or of standard input for `-`. */
export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path === '-' ? 0 : path)
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException
    throw new BadRow(CAUSES[code] ?? message)
  }
}

/** The text of a file, in whichever encoding a spreadsheet saved it. */
export function decodeSaved(bytes: Buffer): { text: string; guessed: boolean } {
  const start = bytes.toString('hex', 0, 4)
  if (start.startsWith('1f8b08')) throw new BadRow('It is compressed. Unpack it first.')
  // A header begins in ASCII, so UTF-16 without a byte order mark shows in its zero bytes.
  const utf16 = /^(fffe|..00..00)/.test(start) ? 'utf-16le' : /^(feff|00..00)/.test(start) ? 'utf-16be' : undefined
  const guessed = !utf16 && !isUtf8(bytes)
  const text = decode(bytes, guessed ? 'windows-1252' : utf16)
  // Bytes that are partly UTF-8 come from two files, and any one encoding would garble some.
  const mixed = guessed && /[^\0-\x7f\ufffd]/.test(bytes.toString().replace(/[\u0100-\u07ff]/g, ''))
  if (mixed || text === undefined) throw new BadRow('Its encoding is mixed or unknown. Save it as UTF-8.')
  if (text.includes('\0'))
    throw new BadRow('It holds NUL characters, so it is damaged or not text. Save it again as CSV.')
  return { text: text.endsWith('\x1a') ? text.slice(0, -1) : text, guessed }
}
