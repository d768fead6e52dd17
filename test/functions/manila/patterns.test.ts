import fc from 'fast-check'
import { expect, it } from 'vitest'
import { compilePattern } from '../../../functions/manila/patterns.ts'

const ATOMS = String.raw`a b - . ^ $ \b \B \d \W \x61 \u0062 \x \u \. \( \\ [ab] [^a] [a-c\]] [] [^] [(|] { } ] {,2}`
const STRUCTURE = '( ( (?: (?<n> ) ) ) | * + ? *? {0} {2} {1,} {0,2} {1,2}?'

it('matches just what RegExp matches at the start, and refuses what it refuses', () => {
  const pieces = (list: string) => fc.constantFrom(...list.split(' '))
  const source = fc.string({ unit: fc.oneof(pieces(ATOMS), pieces('a b .'), pieces(STRUCTURE)), maxLength: 9 })
  const texts = fc.array(fc.string({ unit: pieces('a a a b b - 1 { ] ( \\ x'), maxLength: 5 }), { minLength: 8 })
  let matches = 0
  const agrees = fc.property(source, texts, (pattern, samples) => {
    let native: RegExp
    try {
      native = new RegExp(pattern, 'y')
    } catch {
      expect(() => compilePattern('host', pattern)).toThrow(/must be a plain/)
      return
    }
    const expected = samples.map((text) => text.search(native) === 0)
    matches += expected.filter(Boolean).length
    expect(samples.map(compilePattern('host', pattern))).toEqual(expected)
  })
  fc.assert(agrees, { seed: 1, numRuns: 10_000 })
  expect(matches).toBeGreaterThan(1000)
})

it.each([
  ['(ab|c){2,3}$', ['abc', 'ccab'], ['ab', 'cccc']],
  ['(a*)*b|(?:x|)+y', ['aab', 'b', 'xxy', 'y'], ['aa', 'xx']],
  [String.raw`rack\d{20}$`, [`rack${'1'.repeat(20)}`], [`rack${'1'.repeat(21)}`]],
])('follows the groups and counts of %s', (pattern, matching, others) => {
  expect([...matching, ...others].filter(compilePattern('host', pattern))).toEqual(matching)
})

it.each(['(?=a)', '(?<!a)b', String.raw`(?<n>a)\k<n>`, '((){999}){999}', 'a{99999999999999999999}'])(
  'refuses %s',
  (pattern) => expect(() => compilePattern('host', pattern)).toThrow(/must be a plain/),
)

it('leaves the flags of the JavaScript engine alone', () => {
  const linear = 'l'
  expect(() => new RegExp('a', linear)).toThrow(SyntaxError)
})
