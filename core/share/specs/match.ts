import type { Capabilities } from './model.ts'
import { type ExtraSpecs, parseFlag, SNAPSHOT_FLAGS } from './model.ts'

/** Specs that are for Berth, and ask nothing of a pool. */
const NOT_CAPABILITIES = ['availability_zones', 'default_share_network']

type Test = (have: string, want: string) => boolean

const numeric =
  (test: (have: number, want: number) => boolean): Test =>
  (have, want) =>
    want !== '' && test(have === 'infinite' ? Number.POSITIVE_INFINITY : Number(have), Number(want))

/** Manila's. `=` means "at least". */
const OPERATORS = new Map<string, Test>([
  ['=', numeric((have, want) => have >= want)],
  ['==', numeric((have, want) => have === want)],
  ['!=', numeric((have, want) => have < want || have > want)],
  ['>=', numeric((have, want) => have >= want)],
  ['<=', numeric((have, want) => have <= want)],
  ['s==', (have, want) => have === want],
  ['s!=', (have, want) => have !== want],
  ['s<', (have, want) => have < want],
  ['s<=', (have, want) => have <= want],
  ['s>', (have, want) => have > want],
  ['s>=', (have, want) => have >= want],
  ['<in>', (have, want) => have.includes(want)],
  ['<is>', (have, want) => parseFlag(have) !== undefined && parseFlag(have) === parseFlag(want)],
  ['<or>', (have, want) => want.split('<or>').some((choice) => choice.trim() === have)],
])

/**
 * The key of the first spec that a pool does not meet. It is shown to members, so it omits the value, which only admins
 * may see. Specs in a scope other than `capabilities:` are for drivers, and are ignored.
 */
export function unmetSpec(specs: ExtraSpecs, capabilities: Capabilities): string | undefined {
  const unmet = Object.entries(specs).find(([key, wanted]) => {
    const name = key.replace(/^capabilities:/, '')
    if (name.includes(':') || NOT_CAPABILITIES.includes(name)) return false
    // A type that does not promise a use of snapshots can do without it, on a pool that has it too.
    if (SNAPSHOT_FLAGS.some((flag) => flag === key) && parseFlag(wanted) === false) return false
    return !Object.hasOwn(capabilities, name) || !meets(capabilities[name] ?? null, wanted)
  })
  return unmet?.[0]
}

function meets(value: Capabilities[string], spec: string): boolean {
  if (value === null) return false
  const [have, want] = [String(value).toLowerCase(), spec.trim().toLowerCase()]
  const [word = ''] = want.split(/\s/, 1)
  const operator = OPERATORS.get(word)
  if (operator) return operator(have, want.slice(word.length).trim())
  return typeof value === 'boolean' ? parseFlag(want) === value : have === want
}
