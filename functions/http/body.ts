import { type BerthError, refusal } from '../../core/platform/errors.ts'
import type { Exchange } from './env.ts'
import { receive } from './uploads.ts'

/** Lambda takes 6 MB, after base64 has added a third. */
export const LARGEST_BODY = 4 * 1024 * 1024
/** Without a token. The largest such body has two passwords of 4,096 characters, each escaped in six bytes. */
const LARGEST_ANONYMOUS_BODY = 64 * 1024
export const DEEPEST_JSON = 32

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** The body as text, bounded in size. It can be asked for again. Never read a body through `c.req`. */
export function readText(c: Exchange): Promise<string> {
  const text = c.get('text') ?? readBytes(c).then(decode)
  c.set('text', text)
  return text
}

/** The body as JSON, bounded in size and depth. Its text is all Unicode, so any client can print what is stored. */
export async function readJson(c: Exchange): Promise<unknown> {
  const text = await readText(c)
  if (text.trim() === '') throw refusal('invalid', 'This request needs a JSON body.')
  if (nestsTooDeep(text)) throw refusal('invalid', `The body nests deeper than ${DEEPEST_JSON} levels. Flatten it.`)
  const value = parseJson(text)
  // Valid UTF-8 can hold a surrogate only as an escape, and JSON.stringify escapes only those that have no partner.
  if (/\\ud[89a-f]/i.test(text) && /\\ud[89a-f]/.test(JSON.stringify(value).replaceAll('\\\\', ''))) {
    throw refusal('invalid', 'The body has half of a surrogate pair, which is no character. Remove it, or complete it.')
  }
  return value
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    // The parser's own message quotes the body, which may hold a password.
    const position = /at position \d+/.exec((error as Error).message)
    throw refusal('invalid', `The body is not valid JSON${position ? ` ${position[0]}` : ''}.`)
  }
}

async function readBytes(c: Exchange): Promise<Uint8Array> {
  const limit = c.get('session') ? LARGEST_BODY : LARGEST_ANONYMOUS_BODY
  if (Number(c.req.header('Content-Length')) > limit) throw tooLarge(limit)
  const bytes = await receive(c, limit)
  if (bytes.byteLength > limit) throw tooLarge(limit)
  return bytes
}

function tooLarge(limit: number): BerthError {
  const excess =
    limit === LARGEST_BODY
      ? `${limit / 2 ** 20} MiB. Split it into several requests.`
      : `${limit / 2 ** 10} KiB, the most that is taken without a token. Send only the fields that this route needs.`
  return refusal('too_large', `The body is larger than ${excess}`)
}

function decode(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw refusal('invalid', 'The body is not valid UTF-8. Send it in that encoding.')
  }
}

function nestsTooDeep(text: string): boolean {
  let depth = 0
  let quoted = false
  for (let at = 0; at < text.length && depth <= DEEPEST_JSON; at++) {
    const character = text[at]
    if (character === '"') quoted = !quoted
    else if (quoted) at += character === '\\' ? 1 : 0
    else if (character === '{' || character === '[') depth++
    else if (character === '}' || character === ']') depth--
  }
  return depth > DEEPEST_JSON
}
