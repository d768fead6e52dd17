import updateItem from 'dynalite/actions/updateItem.js'
import db from 'dynalite/db/index.js'
import { invalid, raise } from './errors.ts'
import { isValue, type Operand, type Operation, type Parsed, type Section } from './expressions.ts'
import {
  checkValues,
  type Item,
  inBytes,
  isPlain,
  itemSize,
  MAX_ITEM_BYTES,
  sameValue,
  setMembers,
  type Value,
  valueSize,
} from './items.ts'
import type { Schema } from './tables.ts'

/**
 * Whether a condition holds for an item. dynalite compares scalars; it is wrong about maps, lists, missing attributes
 * and the order of text outside ASCII, so those are decided here.
 */
export function holds(condition: Operation, item: Item): boolean {
  const operator = condition.name ?? condition.type
  const inner = (operand: Operand): boolean => holds(operand as Operation, item)
  if (operator === 'and') return condition.args.every(inner)
  if (operator === 'or') return condition.args.some(inner)
  if (operator === 'not') return !condition.args.every(inner)

  const [subject, ...others] = condition.args.map((operand) => resolve(operand, item))
  if (operator === 'attribute_exists') return subject !== undefined
  if (operator === 'attribute_not_exists') return subject === undefined
  if (operator === '=' || operator === 'in') return others.some((other) => sameValue(subject, other))
  if (operator === '<>') return !sameValue(subject, others[0])
  if (!subject || others.includes(undefined)) return false
  if (operator === 'attribute_type') return db.compare(operator, subject, others)
  const elements = subject.L ?? setMembers(subject)
  if (operator === 'contains' && elements) return elements.some((element) => sameValue(element, others[0]))
  const scalar = operator === 'begins_with' ? (subject.S ?? subject.B) : (subject.S ?? subject.B ?? subject.N)
  return (
    scalar !== undefined &&
    Boolean(
      db.compare(
        operator,
        inBytes(subject),
        others.map((other) => other && inBytes(other)),
      ),
    )
  )
}

function resolve(operand: Operand | undefined, item: Item): Value | undefined {
  if (!operand || isValue(operand)) return operand
  if (Array.isArray(operand)) {
    const found = db.mapPath(operand, item)
    // A name such as `constructor` finds an inherited function.
    return found && typeof found === 'object' ? found : undefined
  }
  const sized = resolve(operand.args[0], item)
  if (!sized) return undefined
  const elements = sized.L ?? setMembers(sized) ?? (sized.M && Object.keys(sized.M))
  const size = sized.B === undefined ? (elements ?? sized.S)?.length : valueSize(sized)
  return size === undefined ? undefined : { N: String(size) }
}

/** The item that an update expression makes of `old`, or of the bare key when there is none. */
export function applyUpdate(schema: Schema, key: Item, old: Item | undefined, updates: Parsed['_updates']): Item {
  const sections = (updates?.sections ?? []).map(withoutSharing).sort((a, b) => removalRank(a) - removalRank(b))
  // dynalite's action calls back at once on a store that does; this one holds the single item and keeps nothing.
  type Done = (error: null, result?: unknown) => void
  const items = {
    lock: (_key: string, run: (release: (done: Done) => Done) => void): void => run((done) => done),
    get: (_key: string, done: Done): void => done(null, old ?? key),
    put: (_key: string, _item: Item, done: Done): void => done(null),
  }
  const store = {
    options: { maxItemSize: Number.POSITIVE_INFINITY },
    getTable: (_name: string, done: Done): void => done(null, schema),
    getItemDb: (): object => items,
  }
  const outcome: { error?: Error | null; item?: Item } = {}
  updateItem(store, { Key: key, _updates: { sections }, ReturnValues: 'ALL_NEW' }, (error, result) => {
    Object.assign(outcome, { error, item: result?.Attributes })
  })
  raise(outcome.error)
  if (!outcome.item) throw new Error('dynalite did not apply the update at once')
  if (!isPlain(outcome.item)) checkValues(outcome.item)
  if (itemSize(outcome.item) > MAX_ITEM_BYTES)
    throw invalid('Item size to update has exceeded the maximum allowed size')
  return outcome.item
}

/** dynalite adds in place, which would also change what `SET copy = counter` read in the same expression. */
function withoutSharing(section: Section): Section {
  const { type, path, val, attrType } = section
  if (type !== 'add' || attrType !== 'N' || !val) return section
  const current = { type: 'function', name: 'if_not_exists', args: [path, { N: '0' }] }
  return { type: 'set', path, val: { type: 'add', args: [current, val] } }
}

/** List positions mean the list as it was, so elements are removed last: deepest first, then from the far end. */
function removalRank({ type, path }: Section): number {
  const position = path.at(-1)
  return type === 'remove' && typeof position === 'number' ? 2 ** 50 - path.length * 2 ** 32 - position : 0
}

/** The part of an item that a projection expression asks for. */
export function project(item: Item, { _projection }: Parsed): Item {
  return _projection ? db.mapPaths(_projection.paths, item) : item
}
