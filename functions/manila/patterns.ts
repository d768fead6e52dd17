import { RE2JS } from 're2js'
import { refusal } from '../../core/platform/errors.ts'

const MAX_LENGTH = 255
/** Counts are written out in the compiled program, so this bounds the work for each character of a text. */
const MAX_INSTRUCTIONS = 4000
/** Escapes that are plain letters in JavaScript, and more in RE2. An escaped backslash is matched to step over it. */
const PLAIN_ESCAPE = /(\\\\)|\\([ACEPQapz]|[ux](?={))/g

/**
 * Tests whether a text begins with a match of a user's regular expression. RegExp only checks the syntax, because it may
 * backtrack for ever and V8 cannot always interrupt it. RE2 matches in time linear in the text.
 */
export function compilePattern(name: string, source: string): (text: string) => boolean {
  if (source.length > MAX_LENGTH) {
    throw refusal('invalid', `The ${name} filter has ${source.length} characters. Use at most ${MAX_LENGTH}.`)
  }
  try {
    new RegExp(source)
    const unsupported = source.match(/\\.|\(\?<?[=!]/gs)?.find((token) => /^(\(|\\[\dck])/.test(token))
    if (unsupported) throw new Error(`Leave out ${unsupported}: there are no back-references or look-arounds`)
    const pattern = RE2JS.compile(RE2JS.translateRegExp(source.replace(PLAIN_ESCAPE, '$1$2')))
    if (pattern.programSize() > MAX_INSTRUCTIONS) throw new Error('Its counts repeat too much. Use * or smaller ones')
    return (text) => pattern.matcher(text).lookingAt()
  } catch (error) {
    throw refusal('invalid', `The ${name} filter must be a plain regular expression. ${(error as Error).message}.`)
  }
}
