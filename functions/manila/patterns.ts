import { type BerthError, refusal } from '../../core/platform/errors.ts'

// A user's regular expression cannot be given to RegExp whole: it may backtrack for ever, and V8 cannot interrupt some,
// such as sixty times `(|)`. So RegExp only checks the syntax and tests single characters and anchors. The structure
// becomes an automaton, all of whose paths are followed at once.

const MAX_LENGTH = 255
/** Counts are written out, so this bounds the automaton, and the work for each character of a text. */
const MAX_PARTS = 2000

const TOKEN =
  /\(\?(?::|<\w+>)?|\[(?:\\.|[^\\\]])*]|\\(?:x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|.)|(?:[*+?]|{\d+(?:,\d*)?})\??|./gs
const UNSUPPORTED = /^(\(\?|\\[\dck])$/
const QUANTIFIER = /^(?:([*+?])|{(\d+)(,?)(\d*)})/

/** A path goes on to each of `next`, if the atom matches or there is none. */
interface State {
  readonly atom?: RegExp
  readonly next: State[]
}

/** Builds the states of a part of the expression in front of those that follow it. */
type Part = (next: State) => State

/** Tests whether a text begins with a match of a user's regular expression, in time linear in the text. */
export function compilePattern(name: string, source: string): (text: string) => boolean {
  if (source.length > MAX_LENGTH) {
    throw refusal('invalid', `The ${name} filter has ${source.length} characters. Use at most ${MAX_LENGTH}.`)
  }
  const refuse = (cause: string): BerthError =>
    refusal('invalid', `The ${name} filter must be a plain regular expression. ${cause}.`)
  try {
    new RegExp(source)
  } catch (error) {
    throw refuse((error as Error).message)
  }
  const end: State = { next: [] }
  const start = parse(source.match(TOKEN) ?? [], refuse)(end)
  return (text) => reaches(start, end, text)
}

/** The tokens are those of a well-formed expression. */
function parse(tokens: string[], refuse: (cause: string) => BerthError): Part {
  let parts = 0
  const counted =
    (part: Part): Part =>
    (next) => {
      if (++parts > MAX_PARTS) throw refuse('Its counts repeat too much. Use * or smaller ones')
      return part(next)
    }

  function alternatives(): Part {
    let sequence: Part[] = []
    const sequences = [sequence]
    for (let token = tokens.shift(); token && token !== ')'; token = tokens.shift()) {
      if (UNSUPPORTED.test(token)) throw refuse(`Leave out ${token}: there are no back-references or look-arounds`)
      if (token === '|') {
        sequence = []
        sequences.push(sequence)
        continue
      }
      const part = counted(token.startsWith('(') ? alternatives() : atomOf(token))
      const bounds = boundsOf(tokens[0] ?? '')
      if (bounds) tokens.shift()
      sequence.push(bounds ? repeated(part, ...bounds) : part)
    }
    const choices = sequences.map((each) => counted((next) => each.reduceRight((rest, part) => part(rest), next)))
    return (next) => ({ next: choices.map((choice) => choice(next)) })
  }
  return alternatives()
}

function atomOf(token: string): Part {
  const atom = new RegExp(token, 'y')
  return (next) => ({ atom, next: [next] })
}

/** Whether a quantifier is lazy changes which match is found, but not whether one is. */
function boundsOf(token: string): [least: number, most: number] | undefined {
  const [quantifier, sign, least, comma, most] = QUANTIFIER.exec(token) ?? []
  if (!quantifier) return undefined
  if (sign) return [Number(sign === '+'), sign === '?' ? 1 : Number.POSITIVE_INFINITY]
  return [Number(least), comma ? Number(most || Number.POSITIVE_INFINITY) : Number(least)]
}

function repeated(part: Part, least: number, most: number): Part {
  return (next) => {
    let first: State = { next: [next] }
    if (most === Number.POSITIVE_INFINITY) first.next.push(part(first))
    else for (let n = least; n < most; n++) first = { next: [part(first), next] }
    for (let n = 0; n < least; n++) first = part(first)
    return first
  }
}

function reaches(start: State, end: State, text: string): boolean {
  let current = new Set([start])
  for (let at = 0; current.size > 0; at++) {
    const following = new Set<State>()
    // A set's iterator also visits what is added meanwhile, each state once.
    for (const { atom, next } of current) {
      if (atom) atom.lastIndex = at
      if (atom && !atom.test(text)) continue
      for (const state of next) (atom && atom.lastIndex > at ? following : current).add(state)
    }
    if (current.has(end)) return true
    current = following
  }
  return false
}
