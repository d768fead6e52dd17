import { readFileSync } from 'node:fs'
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EACCES: 'this user may not read it',
  EISDIR: 'it is a folder',
}

/** Decodes by the byte order mark, or without one as `encoding`. Invalid bytes give `undefined`, never garbled text. */
export function decode(bytes: Uint8Array, encoding = 'utf-8'): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** A file that a person saved: UTF-8, or UTF-16 with its byte order mark, as Windows writes it. `-` is standard input. */
export function readTextFile(path: string): string {
  try {
    const text = decode(readFileSync(path === '-' ? 0 : path))
    if (text === undefined) throw new Error('it is not UTF-8. Save it in that encoding')
    return text
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException
    throw new Error(`Cannot read ${path}: ${CAUSES[code] ?? message}.`, { cause })
  }
}
