import validations from 'dynalite/validations/index.js'
import { LRUCache } from 'lru-cache'
import { invalid, refusal } from './errors.ts'
import { compileExpressions, type Expressions, type Parsed, type Template } from './expressions.ts'
import { checkValues, type Item, isPlain } from './items.ts'

/** A JSON object whose members nothing has checked yet. */
export type Unchecked = Record<string, unknown>

/** The members of the requests that address one table. Each operation's rules let only its own through. */
export interface TableRequest extends Expressions, Parsed {
  TableName: string
  Key?: Item
  Item?: Item
  ConsistentRead?: boolean
  ReturnValues?: string
  ExclusiveStartKey?: Item
  Limit?: number
  ScanIndexForward?: boolean
  Select?: string
  Segment?: number
  TotalSegments?: number
}

/** dynalite's description of an operation's members. */
export interface Rules {
  types: object
  custom?: unknown
}

const LEGACY = 'is a legacy parameter that the embedded engine does not serve: use expressions'
const NO_INDEXES = 'cannot be served: the embedded engine has no secondary indexes. Query the table by its own keys'
const UNSERVED = Object.entries({
  AttributesToGet: LEGACY,
  AttributeUpdates: LEGACY,
  ConditionalOperator: LEGACY,
  Expected: LEGACY,
  KeyConditions: LEGACY,
  QueryFilter: LEGACY,
  ScanFilter: LEGACY,
  IndexName: NO_INDEXES,
  GlobalSecondaryIndexes: NO_INDEXES,
  LocalSecondaryIndexes: NO_INDEXES,
})

/** Reads the body of a call. */
export function parseBody(body: string): Unchecked {
  let request: unknown
  try {
    request = JSON.parse(body)
  } catch {
    throw refusal('SerializationException', 'The request body is not JSON')
  }
  // dynalite would drop such an attribute without a word. Inside a string the quotes are escaped, and do not match.
  if (/[{,:]"__proto__":/.test(body)) throw invalid('The embedded engine cannot store an attribute named __proto__')
  return structure(request, 'The request body')
}

/** Refuses what is not a JSON object. */
export function structure(value: unknown, what: string): Unchecked {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Unchecked
  throw refusal('SerializationException', `${what} must be a JSON object`)
}

/** Refuses what is not a list of 1 to `most` elements. */
export function boundedList(value: unknown, what: string, most: number): unknown[] {
  if (Array.isArray(value) && value.length >= 1 && value.length <= most) return value
  const found = Array.isArray(value) ? `has ${value.length} members` : 'is not a list'
  throw invalid(`${what} ${found}: Member must have length between 1 and ${most}`)
}

/** Checks the types and bounds of a request's members, and returns a copy that holds only the known ones. */
export function checkMembers<Request extends object>(request: Unchecked, { types, custom }: Rules): Request {
  for (const [member, why] of UNSERVED) if (request[member] != null) throw invalid(`${member} ${why}`)
  for (const [member, value] of Object.entries(request)) {
    if (Array.isArray(value) && value.includes(null)) throw invalid(`${member} must not hold null`)
  }
  // checkTypes deletes unknown members from what it is given.
  const checked = validations.checkTypes<Request>({ ...request }, types)
  validations.checkValidations(checked, types, custom)
  return checked
}

const VALUE_MAPS = ['Key', 'Item', 'ExclusiveStartKey', 'ExpressionAttributeValues'] as const

/** A request that has passed the checks, without its values. */
interface Form {
  members: TableRequest
  expressions: Template<Parsed>
}

const formsByRules = new WeakMap<Rules, LRUCache<string, Form>>()

/**
 * Checks a request down to its values, and parses its expressions. That costs more than the write itself. But plain
 * values can fail no check, so a request that has only such values is as good as an earlier one of the same shape.
 */
export function checkRequest(request: Unchecked, rules: Rules): TableRequest {
  const shape = plainShapeOf(request, rules)
  if (shape === undefined) {
    const checked = checkFully(request, rules)
    return Object.assign(checked, compileExpressions(checked)(checked.ExpressionAttributeValues ?? {}))
  }
  const { members, expressions } = formOf(shape, request, rules)
  const checked = { ...members }
  for (const member of VALUE_MAPS) if (request[member]) checked[member] = request[member] as Item
  return Object.assign(checked, expressions(checked.ExpressionAttributeValues ?? {}))
}

function checkFully(request: Unchecked, { types }: Rules): TableRequest {
  // The rules' own last step is left out: it parses every expression anew and measures items in UTF-16.
  const checked = checkMembers<TableRequest>(request, { types })
  for (const member of VALUE_MAPS) checkValues(checked[member])
  return checked
}

function formOf(shape: string, request: Unchecked, rules: Rules): Form {
  if (!formsByRules.has(rules)) formsByRules.set(rules, new LRUCache({ max: 500 }))
  const forms = formsByRules.get(rules)
  const known = forms?.get(shape)
  if (known) return known
  const checked = checkFully(request, rules)
  const expressions = compileExpressions(checked)
  // With a place for each member that is filled in later: V8 is slow to add one to a copy.
  const members = { ...checked, ...expressions(checked.ExpressionAttributeValues ?? {}) }
  for (const member of VALUE_MAPS) if (members[member]) members[member] = {}
  forms?.set(shape, { members, expressions })
  return { members, expressions }
}

/** All that a request's validity depends on, if its values are plain. */
function plainShapeOf(request: Unchecked, { types }: Rules): string | undefined {
  let shape = ''
  for (const member in request) {
    const value = request[member]
    if (value === undefined) continue
    shape += `\n${member} `
    if (!(VALUE_MAPS as readonly string[]).includes(member)) shape += JSON.stringify(value)
    else if (!(member in types) || !isPlain(value)) return undefined
    else if (member === 'ExpressionAttributeValues') {
      for (const name in value) shape += JSON.stringify(name) + (value[name]?.S === undefined ? 'N' : 'S')
    }
  }
  // The parser also looks at the type name that attribute_type is given.
  return shape.includes('attribute_type') ? undefined : shape
}
