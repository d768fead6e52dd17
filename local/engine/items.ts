import validations from 'dynalite/validations/index.js'
import { invalid, raise } from './errors.ts'

/** An attribute value as it travels: exactly one member is set, and binaries are base64. */
export interface Value {
  S?: string
  N?: string
  B?: string
  BOOL?: boolean
  NULL?: boolean
  SS?: string[]
  NS?: string[]
  BS?: string[]
  L?: Value[]
  M?: Item
}

export type Item = Record<string, Value>

export const KB = 1024
export const MB = 1024 * KB
export const MAX_ITEM_BYTES = 400 * KB
const MAX_DEPTH = 32

/** The size that DynamoDB limits and bills: names and strings count in UTF-8 bytes. No item has size 0. */
export function itemSize(item: Item | undefined): number {
  let size = 0
  for (const name in item) size += Buffer.byteLength(name) + valueSize(item[name] ?? {})
  return size
}

/** Whether items, given as JSON of this length, surely have no more than `bytes`. It saves measuring them. */
export function surelyWithin(bytes: number, jsonLength: number): boolean {
  return jsonLength * 3 <= bytes
}

/** One value's share of {@link itemSize}. */
export function valueSize(value: Value): number {
  if (value.S !== undefined) return Buffer.byteLength(value.S)
  if (value.N !== undefined) return 1 + Math.ceil(value.N.replace(/^[-0.]+|[0.]+$|\./g, '').length / 2)
  if (value.B !== undefined) return Buffer.byteLength(value.B, 'base64')
  if (value.M) return 3 + Object.keys(value.M).length + itemSize(value.M)
  if (value.L) return value.L.reduce((size, element) => size + 1 + valueSize(element), 3)
  return setMembers(value)?.reduce((size, member) => size + valueSize(member), 0) ?? 1
}

/** The members of a set as values of their own; undefined for what is no set. */
export function setMembers({ SS, NS, BS }: Value): Value[] | undefined {
  return SS?.map((S) => ({ S })) ?? NS?.map((N) => ({ N })) ?? BS?.map((B) => ({ B }))
}

/** Equality as DynamoDB has it: lists are ordered, sets and maps are not, and what is missing equals nothing. */
export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (!a || !b) return false
  if (a.L) return a.L.length === b.L?.length && a.L.every((element, i) => sameValue(element, b.L?.[i]))
  if (a.M) {
    const names = Object.keys(a.M)
    if (!b.M || names.length !== Object.keys(b.M).length) return false
    return names.every((name) => sameValue(a.M?.[name], b.M?.[name]))
  }
  for (const type of ['SS', 'NS', 'BS'] as const) {
    const members = a[type]
    if (members) return members.length === b[type]?.length && new Set([...members, ...b[type]]).size === members.length
  }
  return a.S === b.S && a.N === b.N && a.B === b.B && a.BOOL === b.BOOL && a.NULL === b.NULL
}

/** Refuses values that DynamoDB would not store, and rewrites numbers to their plain form. */
export function checkValues(values: Item | undefined): void {
  for (const name in values) {
    if (name === '') throw invalid('One or more parameter values were invalid: An attribute name must not be empty')
    const value = values[name]
    checkNesting(value, 1)
    raise(validations.validateAttributeValue(value))
  }
}

/** Whether every value of a map is a string, or a small integer in its plain form. */
export function isPlain(values: unknown): values is Item {
  if (typeof values !== 'object' || values === null || Array.isArray(values)) return false
  for (const name in values) if (name === '' || !isPlainValue((values as Item)[name])) return false
  return true
}

function isPlainValue(value: Value | null | undefined): boolean {
  let types = 0
  for (const _ in value) types++
  if (types !== 1) return false
  return typeof value?.S === 'string' || (typeof value?.N === 'string' && /^(0|-?[1-9]\d{0,15})$/.test(value.N))
}

function checkNesting(value: Value | undefined, depth: number): asserts value is Value {
  if (!value) throw invalid('Supplied AttributeValue is empty, must contain exactly one of the supported datatypes')
  if (depth > MAX_DEPTH) throw invalid(`Nesting Levels have exceeded supported limits: at most ${MAX_DEPTH}`)
  if ((value.SS ?? value.NS ?? value.BS)?.some((member) => member === null)) throw invalid('A set must not hold null')
  if (value.L || value.M) for (const inner of value.L ?? Object.values(value.M ?? {})) checkNesting(inner, depth + 1)
}

/** One character per UTF-8 byte, so that JavaScript and LevelDB both order it as DynamoDB orders the text. */
export function byteString(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1')
}

/** A value that dynalite, which orders text by UTF-16, will order as DynamoDB does. */
export function inBytes(value: Value): Value {
  return value.S === undefined ? value : { S: byteString(value.S) }
}

/** Reads an item as it is stored. */
export function decodeItem(stored: string | undefined): Item | undefined {
  return stored === undefined ? undefined : JSON.parse(stored)
}
