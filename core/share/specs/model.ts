import { refusal } from '../../platform/errors.ts'

/** What a share type asks of a back end. Values are text, as the admin wrote them. */
export type ExtraSpecs = Readonly<Record<string, string>>

/** The one spec that every type has: whether its shares need a share server. */
export const HANDLES_SERVERS = 'driver_handles_share_servers'

/** What a share of the type can do. A flag that is not set is false. */
export const SNAPSHOT_FLAGS = [
  'snapshot_support',
  'create_share_from_snapshot_support',
  'revert_to_snapshot_support',
  'mount_snapshot_support',
] as const

const MAX_SPECS = 200
const MAX_LENGTH = 255

interface Rule {
  readonly expected: string
  accepts(value: string): boolean
}

const flag: Rule = { expected: 'true or false', accepts: (value) => parseFlag(value) !== undefined }
const size: Rule = { expected: 'a whole number of GiB, at least 1', accepts: (value) => /^0*[1-9]\d*$/.test(value) }

/** The specs that mean something to a user. Only an admin sees any other. */
const STANDARD = new Map<string, Rule>([
  [HANDLES_SERVERS, flag],
  ...SNAPSHOT_FLAGS.map((key) => [key, flag] as const),
  ['replication_type', { expected: 'writable, readable or dr', accepts: (v) => /^(writable|readable|dr)$/.test(v) }],
  ['availability_zones', { expected: 'zone names between commas', accepts: (v) => !zonesIn(v).includes('') }],
  ['provisioning:min_share_size', size],
  ['provisioning:max_share_size', size],
])

/** Reads `True`, `no`, `1`, `<is> False` and the like. Anything else is `undefined`. */
export function parseFlag(text: string): boolean | undefined {
  const word = text.trim().replace(/^<is>\s*/i, '')
  if (/^(true|t|yes|y|on|1)$/i.test(word)) return true
  return /^(false|f|no|n|off|0)$/i.test(word) ? false : undefined
}

export function specFlag(specs: ExtraSpecs, key: string): boolean {
  return parseFlag(specs[key] ?? '') ?? false
}

/** The zones to which a type is confined; `undefined` if it is not. */
export function specZones(specs: ExtraSpecs): string[] | undefined {
  return specs.availability_zones === undefined ? undefined : zonesIn(specs.availability_zones)
}

function zonesIn(list: string): string[] {
  return list.split(',').map((zone) => zone.trim())
}

export function standardSpecs(specs: ExtraSpecs): ExtraSpecs {
  return Object.fromEntries(Object.entries(specs).filter(([key]) => STANDARD.has(key)))
}

/** Checks the whole of a type's specs, and returns them as they are stored. */
export function checkedSpecs(specs: ExtraSpecs): ExtraSpecs {
  const entries = Object.entries(specs)
  if (entries.length > MAX_SPECS) {
    throw refusal('invalid', `A share type takes at most ${MAX_SPECS} extra specs, not ${entries.length}.`)
  }
  for (const [key, value] of entries) checkSpec(key, value)
  if (specs[HANDLES_SERVERS] === undefined) {
    throw refusal('invalid', `A share type needs the extra spec ${HANDLES_SERVERS}. Set it to true or false.`)
  }
  const zones = specZones(specs)
  return zones ? { ...specs, availability_zones: zones.join(',') } : specs
}

function checkSpec(key: string, value: string): void {
  if (key.length > MAX_LENGTH || !/^[\p{L}\p{N}_.:-]+$/u.test(key)) {
    const shown = JSON.stringify(key.slice(0, MAX_LENGTH))
    throw refusal('invalid', `Extra spec key ${shown} must be 1 to ${MAX_LENGTH} letters, digits or any of _ . : -`)
  }
  if (value === '' || value.length > MAX_LENGTH) {
    throw refusal('invalid', `Extra spec ${key} must have 1 to ${MAX_LENGTH} characters, not ${value.length}.`)
  }
  const rule = STANDARD.get(key)
  if (rule && !rule.accepts(value)) {
    throw refusal('invalid', `Extra spec ${key} must be ${rule.expected}, not ${JSON.stringify(value)}.`)
  }
}

export type Capabilities = Readonly<Record<string, string | number | boolean | null>>
