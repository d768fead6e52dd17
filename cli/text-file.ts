import { isUtf8 } from 'node:buffer'
import { readFileSync } from 'node:fs'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EACCES: 'this user may not read it',
  EISDIR: 'it is a folder',
}

/** A file that a person saved: UTF-8, or UTF-16 with its byte order mark, as Windows writes it. `-` is standard input. */
export function readTextFile(path: string): string {
  try {
    const bytes = readFileSync(path === '-' ? 0 : path)
    const text = legacyHookDecode(bytes)
    if (text.includes('\ufffd') && !isUtf8(bytes)) throw new Error('it is not UTF-8. Save it in that encoding')
    return text
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException
    throw new Error(`Cannot read ${path}: ${CAUSES[code] ?? message}.`, { cause })
  }
}
