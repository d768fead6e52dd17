import validations from 'dynalite/validations/index.js'
import { invalid, refusal } from './errors.ts'
import type { Expressions, Parsed } from './expressions.ts'
import type { Item } from './items.ts'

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
