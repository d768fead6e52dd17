import db from 'dynalite/db/index.js'
import validations from 'dynalite/validations/index.js'
import { invalid, raise } from './errors.ts'
import { type Item, inBytes, KB, type Value } from './items.ts'

export type Path = (string | number)[]
export type Operand = Path | Value | Operation

/** An operator or, when `type` is `function`, the function `name`. */
export interface Operation {
  type: string
  name?: string
  args: Operand[]
}

/** One action of an update expression. */
export interface Section {
  type: 'set' | 'remove' | 'add' | 'delete'
  path: Path
  val?: Operand
  attrType?: string
}

/** A request's expressions, in dynalite's parsed form and under its names. */
export interface Parsed {
  _condition?: { expression: Operation }
  _keyCondition?: { expression: Operation }
  _filter?: { expression: Operation; nestedPaths: object; pathHeads: Record<string, boolean> }
  _projection?: { paths: Path[]; nestedPaths: object }
  _updates?: { sections: Section[]; paths: Path[] }
}

const TEXTS = [
  'ConditionExpression',
  'KeyConditionExpression',
  'FilterExpression',
  'ProjectionExpression',
  'UpdateExpression',
] as const

/** The members of a request that make up its expressions. */
export type Expressions = Partial<Record<(typeof TEXTS)[number], string>> & {
  ExpressionAttributeNames?: Record<string, string>
  ExpressionAttributeValues?: Item
}

/** Builds a fresh tree around the given values: dynalite changes the trees that it evaluates. */
export type Template<Tree = unknown> = (values: Item) => Tree

const MAX_EXPRESSION_BYTES = 4 * KB
const MAX_PLACEHOLDER_BYTES = 255
const MAX_IN_OPERANDS = 100

/** Parses and checks a request's expressions. The result also serves other values of the same names and types. */
export function compileExpressions(request: Expressions): Template<Parsed> {
  const values = request.ExpressionAttributeValues
  const samples = Object.entries(values ?? {}).map(([name, value]) => [name, inBytes(value)] as const)
  const parsed = parse({ ...request, ExpressionAttributeValues: values && Object.fromEntries(samples) })
  return compile(parsed, new Map(samples.map(([name, value]) => [value, name]))) as Template<Parsed>
}

function parse(request: Expressions): Parsed {
  for (const text of TEXTS) {
    const size = Buffer.byteLength(request[text] ?? '')
    if (size <= MAX_EXPRESSION_BYTES) continue
    throw invalid(`Invalid ${text}: Expression size has exceeded the maximum allowed size; expression size: ${size}`)
  }
  for (const name in { ...request.ExpressionAttributeNames, ...request.ExpressionAttributeValues }) {
    if (name.length > MAX_PLACEHOLDER_BYTES) throw invalid(`The placeholder ${name} is longer than 255 bytes`)
  }
  raise(validations.validateExpressionParams(request, [...TEXTS], []))
  const parsed: Expressions & Parsed = { ...request }
  raise(validations.validateExpressions(parsed))
  return Object.fromEntries(Object.entries(parsed).filter(([member]) => member.startsWith('_')))
}

function compile(node: unknown, placeholders: Map<unknown, string>): Template {
  const placeholder = placeholders.get(node)
  if (placeholder) return (values) => values[placeholder]
  if (typeof node !== 'object' || node === null) return () => node
  if (Array.isArray(node)) {
    const elements = node.map((element) => compile(element, placeholders))
    return (values) => elements.map((element) => element(values))
  }
  // Sets of attribute names are the only objects without a prototype, and nothing changes them.
  if (Object.getPrototypeOf(node) === null) return () => node
  const members = Object.entries(node).map(([name, member]) => [name, compile(member, placeholders)] as const)
  return (values) => {
    const copy: Partial<Operation> & Record<string, unknown> = {}
    for (const [name, member] of members) copy[name] = member(values)
    if (copy.args) checkOperands(copy.type, copy.args)
    return copy
  }
}

function checkOperands(operator: string | undefined, operands: Operand[]): void {
  if (operator === 'in' && operands.length - 1 > MAX_IN_OPERANDS) {
    throw invalid(`The IN operator is provided with too many operands; number of operands: ${operands.length - 1}`)
  }
  const [, low, high] = operands
  if (operator === 'between' && isValue(low) && isValue(high) && db.compare('GT', inBytes(low), [inBytes(high)])) {
    throw invalid('The BETWEEN operator requires upper bound to be greater than or equal to lower bound')
  }
}

/** Tells a literal value from a path or an operation. */
export function isValue(operand: Operand | undefined): operand is Value {
  return operand !== undefined && !Array.isArray(operand) && !('args' in operand)
}
