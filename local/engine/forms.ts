import { compileExpressions, type Parsed, type Template } from './expressions.ts'
import { checkValues, type Item, isPlain } from './items.ts'
import { checkMembers, type Rules, type TableRequest, type Unchecked } from './requests.ts'

// Checking a request and parsing its expressions costs more than the write itself. But plain values can fail no check,
// so a request that has only such values is as good as an earlier one of the same shape.

const VALUE_MAPS = ['Key', 'Item', 'ExclusiveStartKey', 'ExpressionAttributeValues'] as const
const IS_VALUE_MAP = new Set<string>(VALUE_MAPS)

/** A request that has passed the checks, without its values. */
interface Form {
  members: TableRequest
  /** Missing if the parsed expressions in `members` serve every request. */
  expressions?: Template<Parsed>
}

/** A trie of shapes. Their parts are mostly constants, which are found much sooner than one string made of them all. */
interface Node {
  readonly next: Map<unknown, Node>
  form?: Form
}

const MOST_FORMS = 2000
let known: { root: Node; count: number } = { root: { next: new Map() }, count: 0 }

/** Checks a request down to its values, and parses its expressions. */
export function checkRequest(request: Unchecked, rules: Rules): TableRequest {
  const shape = plainShapeOf(request, rules)
  if (!shape) {
    const checked = checkFully(request, rules)
    return Object.assign(checked, compileExpressions(checked)(checked.ExpressionAttributeValues ?? {}))
  }
  const { members, expressions } = recall(shape) ?? remember(shape, formOf(request, rules))
  const checked = { ...members }
  if (members.Key) checked.Key = request.Key as Item
  if (members.Item) checked.Item = request.Item as Item
  if (members.ExclusiveStartKey) checked.ExclusiveStartKey = request.ExclusiveStartKey as Item
  if (members.ExpressionAttributeValues) checked.ExpressionAttributeValues = request.ExpressionAttributeValues as Item
  return expressions ? Object.assign(checked, expressions(checked.ExpressionAttributeValues ?? {})) : checked
}

function checkFully(request: Unchecked, { types }: Rules): TableRequest {
  // The rules' own last step is left out: it parses every expression anew and measures items in UTF-16.
  const checked = checkMembers<TableRequest>(request, { types })
  for (const member of VALUE_MAPS) checkValues(checked[member])
  return checked
}

function formOf(request: Unchecked, rules: Rules): Form {
  const checked = checkFully(request, rules)
  const expressions = compileExpressions(checked)
  // With a place for each member that is filled in later: V8 is slow to add one to a copy.
  const members = { ...checked, ...expressions(checked.ExpressionAttributeValues ?? {}) }
  for (const member of VALUE_MAPS) if (members[member]) members[member] = {}
  return members.ExpressionAttributeValues || members._updates ? { members, expressions } : { members }
}

/** All that a request's validity depends on, if its values are plain. */
function plainShapeOf(request: Unchecked, rules: Rules): unknown[] | undefined {
  const shape: unknown[] = [rules]
  for (const member in request) {
    const value = request[member]
    if (value === undefined) continue
    shape.push(member, typeof value)
    if (!IS_VALUE_MAP.has(member)) shape.push(typeof value === 'object' ? JSON.stringify(value) : value)
    else if (!(member in rules.types) || !isPlain(value)) return undefined
    else if (member === 'ExpressionAttributeValues') shape.push(typesOf(value))
  }
  // The parser also looks at the type name that attribute_type is given.
  const named =
    request.ExpressionAttributeValues &&
    shape.some((part) => typeof part === 'string' && part.includes('attribute_type'))
  return named ? undefined : shape
}

function typesOf(values: Item): string {
  let types = ''
  for (const name in values) types += `${name.length} ${name}${values[name]?.S === undefined ? 'N' : 'S'}`
  return types
}

function recall(shape: readonly unknown[]): Form | undefined {
  let node: Node | undefined = known.root
  for (const part of shape) node = node?.next.get(part)
  return node?.form
}

function remember(shape: readonly unknown[], form: Form): Form {
  if (++known.count > MOST_FORMS) known = { root: { next: new Map() }, count: 1 }
  let node = known.root
  for (const part of shape) {
    const next = node.next.get(part) ?? { next: new Map() }
    node.next.set(part, next)
    node = next
  }
  node.form = form
  return form
}
